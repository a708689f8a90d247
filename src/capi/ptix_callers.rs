use super::guard::guard;
use super::ptix_client::open_client;
use crate::abi::*;
use crate::callbacks::{ControlCallback, RangeCallback, TagCallback};
use crate::clients::control;
use crate::clients::ranges::{self, Key, Title};
use crate::error::Error::BadArgument;
use crate::error::Result;
use crate::labels::Label;
use crate::{itt, runtime};
use std::ffi::{CStr, c_char, c_void};

/// Begins a range on this thread. `domain` names the library or program, and may be null. The strings
/// are copied. It needs no client, and starts nothing.
///
/// # Safety
/// Each string must be null or end in a NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixRangePush(domain: *const c_char, name: *const c_char) -> pti_result {
    // SAFETY: the caller's duty.
    unsafe { with_title(domain, name, |title| ranges::begin(Key::Pushed, title, None)) }
}

/// Ends the innermost range of `ptixRangePush` on this thread. If there is none, it does nothing.
#[unsafe(no_mangle)]
pub extern "C" fn ptixRangePop() -> pti_result {
    if_followed(|| ranges::end(Key::Pushed, None))
}

/// Marks a moment on this thread, with the arguments of `ptixRangePush`.
///
/// # Safety
/// As for `ptixRangePush`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixRangeMark(domain: *const c_char, name: *const c_char) -> pti_result {
    // SAFETY: the caller's duty.
    unsafe { with_title(domain, name, |title| ranges::mark(title, None)) }
}

/// Has `callback` hear of the beginnings, ends and markers that no client gets, such as those before
/// Level Zero has started. It needs no client, and starts nothing. A process can have only one, for good.
///
/// # Safety
/// The callback must stay callable from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixRangeSetFallback(callback: ptix_fptr_range) -> pti_result {
    guard(|| {
        let function = callback.ok_or(BadArgument("callback is null"))?;
        // SAFETY: the caller's duty.
        let is_set = ranges::set_fallback(unsafe { RangeCallback::new(function as usize) });
        itt::follow_ranges();
        is_set.then_some(()).ok_or(BadArgument("another callback has been set"))
    })
}

/// Has `callback` hear of the program's pauses, and of each beginning and end of a range called
/// `range_name`, which may be null. It needs no client, and does not start Level Zero.
///
/// The callback may open clients, switch their views and flush them. The library pauses nothing itself.
///
/// # Safety
/// `range_name` must be null or end in a NUL. The callback must stay callable from any thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixControlSubscribe(
    callback: ptix_fptr_control,
    range_name: *const c_char,
    user_data: *mut c_void,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let (callback, name) =
            unsafe { (control_callback(callback, user_data)?, text(range_name)) };
        itt::follow_ranges();
        control::subscribe(callback, name.map(Label::exempt));
        Ok(())
    })
}

/// Ends the subscriptions with this callback and `user_data`. It does not wait for a call of the
/// callback that another thread has begun.
#[unsafe(no_mangle)]
pub extern "C" fn ptixControlUnsubscribe(
    callback: ptix_fptr_control,
    user_data: *mut c_void,
) -> pti_result {
    guard(|| {
        // SAFETY: it is only compared.
        let was_there = control::unsubscribe(unsafe { control_callback(callback, user_data) }?);
        was_there.then_some(()).ok_or(BadArgument("that callback is not subscribed"))
    })
}

/// Has `callback` give a tag for each append of an operation, execution, replay, wait, allocation,
/// free, and creation of a module or kernel that the library hooks. The tag comes back in the client's
/// `ptix_view_record_caller`. A null callback ends that. Only one client at a time can have one.
///
/// The callback runs on the program's thread before the driver does, and must not call this library.
///
/// # Safety
/// The callback must stay callable from any thread until it is replaced or the client is closed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixClientSetTagCallback(
    client: ptix_client_handle,
    callback: ptix_fptr_get_tag,
    user_data: *mut c_void,
) -> pti_result {
    let data = user_data.expose_provenance();
    // SAFETY: the caller's duty.
    let callback = callback.map(|function| unsafe { TagCallback::new(function as usize, data) });
    guard(|| runtime::set_tag_callback(open_client(client)?, callback))
}

#[inline]
fn if_followed(work: impl FnOnce()) -> pti_result {
    if !ranges::are_followed() {
        return pti_result::PTI_SUCCESS;
    }
    guard(|| {
        work();
        Ok(())
    })
}

/// # Safety
/// As for [`text`].
#[inline]
unsafe fn with_title(
    domain: *const c_char,
    name: *const c_char,
    work: impl FnOnce(&dyn Fn() -> Title),
) -> pti_result {
    if name.is_null() {
        return guard(|| Err(BadArgument("name is null")));
    }
    // SAFETY: the caller's duty.
    let label = |pointer| Label::of(unsafe { text(pointer) }.unwrap_or_default());
    if_followed(|| work(&|| Title { domain: label(domain), name: label(name) }))
}

/// # Safety
/// `pointer` must be null, or a C string that outlives the result.
unsafe fn text<'a>(pointer: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's duty.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) })
}

/// # Safety
/// As for [`ControlCallback::new`].
unsafe fn control_callback(
    callback: ptix_fptr_control,
    user_data: *mut c_void,
) -> Result<ControlCallback> {
    let function = callback.ok_or(BadArgument("callback is null"))?;
    // SAFETY: the caller's duty.
    Ok(unsafe { ControlCallback::new(function as usize, user_data.expose_provenance()) })
}
