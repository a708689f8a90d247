use super::guard::guard;
use crate::abi::*;
use crate::callbacks::Listener;
use crate::error::Error::{self, BadArgument};
use crate::runtime;
use crate::subscribers::{Domain, Phases};
use std::ffi::{c_char, c_void};

/// Adds a subscriber, with no domains yet. No view needs to be enabled.
///
/// Callbacks run on the thread that makes the Level Zero call, newest subscriber first at enter and
/// last at exit. They may call any PTI function; their own Level Zero calls are not traced.
///
/// # Safety
/// `subscriber` must be null or writable, and `callback` callable from any thread until it is unsubscribed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptiCallbackSubscribe(
    subscriber: *mut pti_callback_subscriber_handle,
    callback: pti_callback_function,
    user_data: *mut c_void,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let (subscriber, listener) =
            unsafe { (subscriber.as_mut(), Listener::new(callback, user_data)) };
        let (subscriber, listener) =
            subscriber.zip(listener).ok_or(BadArgument("subscriber or callback is null"))?;
        *subscriber = std::ptr::without_provenance_mut(runtime::subscribe(listener)?);
        Ok(())
    })
}

/// Removes a subscriber, and waits for its callbacks on other threads. None starts afterwards.
#[unsafe(no_mangle)]
pub extern "C" fn ptiCallbackUnsubscribe(subscriber: pti_callback_subscriber_handle) -> pti_result {
    guard(|| runtime::change_subscriber(subscriber.addr(), |it| it.leave()))
}

/// Chooses the phases in which a subscriber hears of a domain. A thread's start counts as enter and
/// its end as exit; an internal event counts as both.
#[unsafe(no_mangle)]
pub extern "C" fn ptiCallbackEnableDomain(
    subscriber: pti_callback_subscriber_handle,
    domain: raw_pti_callback_domain,
    enter_cb: u32,
    exit_cb: u32,
) -> pti_result {
    guard(|| {
        runtime::change_subscriber(subscriber.addr(), |it| {
            let domain =
                Domain::from_raw(domain).ok_or(Error::NotImplemented("That callback domain"))?;
            it.enable(domain, Phases { enter: enter_cb != 0, exit: exit_cb != 0 })
        })
    })
}

/// Stops one domain. A call whose enter was reported still gets its exit.
#[unsafe(no_mangle)]
pub extern "C" fn ptiCallbackDisableDomain(
    subscriber: pti_callback_subscriber_handle,
    domain: raw_pti_callback_domain,
) -> pti_result {
    guard(|| {
        let domain = Domain::from_raw(domain).ok_or(BadArgument("unknown callback domain"))?;
        runtime::change_subscriber(subscriber.addr(), |it| it.disable(domain))
    })
}

/// Stops all of a subscriber's domains, as `ptiCallbackDisableDomain` does.
#[unsafe(no_mangle)]
pub extern "C" fn ptiCallbackDisableAllDomains(
    subscriber: pti_callback_subscriber_handle,
) -> pti_result {
    guard(|| runtime::change_subscriber(subscriber.addr(), |it| it.disable_all()))
}

/// The name of a domain. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptiCallbackDomainTypeToString(domain: raw_pti_callback_domain) -> *const c_char {
    pti_callback_domain::try_from(domain).map_or(c"INVALID", pti_callback_domain::name).as_ptr()
}

/// The name of a phase. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptiCallbackPhaseTypeToString(phase: raw_pti_callback_phase) -> *const c_char {
    pti_callback_phase::try_from(phase).map_or(c"INVALID", pti_callback_phase::name).as_ptr()
}
