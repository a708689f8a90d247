//! The ways by which a call reaches its hook: through a wrapper, or through a tracer's callbacks.
//! All of them look the hook up in one table, so a change of coverage is one store for each call.

use super::arguments::{Returned, Traced};
use super::entry::Entry;
use super::{by_name, thread_end};
use crate::abi::api_tables::LEVEL_ZERO_APIS;
use crate::driver::TracerCallback;
use crate::driver::metrics::activation;
use level_zero_sys::{ZE_RESULT_ERROR_UNKNOWN, ze_result_t};
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::*};

/// The length of a table that is indexed by API id.
pub const CALLS: usize = LEVEL_ZERO_APIS.len();

static HOOKS: [AtomicPtr<Entry>; CALLS] = [const { AtomicPtr::new(ptr::null_mut()) }; CALLS];

/// A call in progress ends with the hook that it began with.
pub fn set_hook(api: usize, hook: Option<&'static Entry>) {
    HOOKS[api].store(hook.map_or(ptr::null(), ptr::from_ref).cast_mut(), Relaxed);
}

#[inline(always)]
pub fn hook(api: u32) -> Option<&'static Entry> {
    // SAFETY: `set_hook` stores only null and references to constants.
    unsafe { HOOKS[api as usize].load(Relaxed).as_ref() }
}

/// Where a wrapper stands. Each place has a wrapper of its own for each call.
pub type Route = usize;
/// In a slot of the loader's plain table.
pub const DIRECT: Route = 0;
/// In a slot that leads into the tracing layer. It takes only the calls that the layer will not trace.
pub const LAYERED: Route = 1;
/// In place of a function that the driver hands out under its standard name.
pub const STANDARD_NAME: Route = 2;
/// The same, under a name of the driver's own.
pub const PRIVATE_NAME: Route = 3;

static NEXT: [[AtomicUsize; CALLS]; 4] = [const { [const { AtomicUsize::new(0) }; CALLS] }; 4];

/// The function that a wrapper calls. It is set before the wrapper is handed to anyone.
#[inline(always)]
pub fn next(route: Route, api: u32) -> &'static AtomicUsize {
    &NEXT[route][api as usize]
}

/// Runs the first step of the call's hook. If that takes the call, [`exit`] must follow.
#[inline(always)]
fn enter<A: Traced>(arguments: &A) -> Option<&'static Entry> {
    let arguments = ptr::from_ref(arguments).cast();
    // SAFETY: the hook of an id takes the arguments of that id's call.
    let hook = hook(A::API).filter(|hook| unsafe { (hook.enter)(A::API, arguments) })?;
    if activation::submits(A::API) {
        activation::begin_submission();
    }
    Some(hook)
}

/// # Safety
/// [`enter`] must have given this hook for these arguments.
#[inline(always)]
unsafe fn exit<A: Traced>(hook: &Entry, arguments: &A, result: ze_result_t) {
    if activation::submits(A::API) {
        activation::end_submission();
    }
    // SAFETY: the caller's duty.
    unsafe { (hook.exit)(ptr::from_ref(arguments).cast(), result) };
}

/// A call that a hook has taken. It is ended also if the driver throws or the thread is cancelled.
struct Taken<'a, A: Traced> {
    hook: &'static Entry,
    arguments: &'a A,
    result: ze_result_t,
}

impl<A: Traced> Drop for Taken<'_, A> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: the hook was entered with these arguments.
        unsafe { exit(self.hook, self.arguments, self.result) };
    }
}

/// Makes a call between the steps of its hook.
#[inline(always)]
pub fn hooked<A: Traced>(arguments: &A, call: impl FnOnce() -> A::Result) -> A::Result {
    let hook = enter(arguments);
    let mut taken = hook.map(|hook| Taken { hook, arguments, result: ZE_RESULT_ERROR_UNKNOWN });
    let result = call();
    if let Some(taken) = &mut taken {
        taken.result = result.code();
    }
    result
}

/// The body of every wrapper. `call` calls a function with the arguments as they are by then.
#[inline(always)]
pub fn wrap<A: Traced, const ROUTE: Route>(
    arguments: &A,
    call: impl FnOnce(usize) -> A::Result,
) -> A::Result {
    let next = next(ROUTE, A::API).load(Acquire);
    if ROUTE == LAYERED && !thread_end::has_begun() {
        return call(next);
    }
    let result = hooked(arguments, || call(next));
    by_name::after(arguments, result);
    result
}

/// A tracer's prologue and epilogue for a call. `taken` is the layer's word for this call and tracer.
pub fn callbacks<A: Traced>() -> (TracerCallback, TracerCallback) {
    extern "C" fn prologue<A: Traced>(
        arguments: &A,
        _: A::Result,
        _: *mut c_void,
        taken: &mut Option<&'static Entry>,
    ) {
        thread_end::watch();
        *taken = enter(arguments);
    }
    extern "C" fn epilogue<A: Traced>(
        arguments: &A,
        result: A::Result,
        _: *mut c_void,
        taken: &mut Option<&'static Entry>,
    ) {
        if let Some(hook) = taken {
            // SAFETY: the prologue entered it with these arguments.
            unsafe { exit(hook, arguments, result.code()) };
        }
        by_name::after(arguments, result);
    }
    (TracerCallback(prologue::<A> as *const ()), TracerCallback(epilogue::<A> as *const ()))
}
