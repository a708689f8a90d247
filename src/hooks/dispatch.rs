//! The table of the hooks that are in place, and running a call between the steps of its hook.
//! Every route looks the hook up here, so a change of coverage is one store for each call.

use super::arguments::{CALLS, Returned, Traced};
use crate::driver::activation;
use level_zero_sys::{ZE_RESULT_ERROR_UNKNOWN, ze_result_t};
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// The prologue and epilogue of one hook, which take a pointer to its arguments.
pub struct HookFunctions {
    /// Says whether the hook takes the call. If so, `exit` must follow on this thread.
    pub enter: unsafe fn(u32, *const c_void) -> bool,
    pub exit: unsafe fn(*const c_void, ze_result_t),
}

static HOOKS: [AtomicPtr<HookFunctions>; CALLS] =
    [const { AtomicPtr::new(ptr::null_mut()) }; CALLS];

/// Sets or removes the hook of a call. A call in progress ends with the hook that it began with.
///
/// # Safety
/// The hook must take the arguments of that call, or none.
pub unsafe fn set_hook(api: usize, hook: Option<&'static HookFunctions>) {
    HOOKS[api].store(hook.map_or(ptr::null(), ptr::from_ref).cast_mut(), Relaxed);
}

#[inline(always)]
pub fn hook(api: u32) -> Option<&'static HookFunctions> {
    // SAFETY: `set_hook` stores only null and references to constants.
    unsafe { HOOKS[api as usize].load(Relaxed).as_ref() }
}

/// Runs the first step of the call's hook. If that takes the call, [`exit`] must follow.
#[inline(always)]
pub fn enter<A: Traced>(arguments: &A) -> Option<&'static HookFunctions> {
    let arguments = ptr::from_ref(arguments).cast();
    // SAFETY: the hook of an id takes the arguments of that id's call.
    let hook = hook(A::API).filter(|hook| unsafe { (hook.enter)(A::API, arguments) })?;
    if activation::submits(A::API) {
        activation::begin_submission();
    }
    Some(hook)
}

/// Runs the last step of the call's hook.
///
/// # Safety
/// [`enter`] must have given this hook for these arguments.
#[inline(always)]
pub unsafe fn exit<A: Traced>(hook: &HookFunctions, arguments: &A, result: ze_result_t) {
    if activation::submits(A::API) {
        activation::end_submission();
    }
    // SAFETY: the caller's duty.
    unsafe { (hook.exit)(ptr::from_ref(arguments).cast(), result) };
}

/// A call that a hook has taken. It is ended also if the driver throws or the thread is cancelled.
struct ExitGuard<'a, A: Traced> {
    hook: &'static HookFunctions,
    arguments: &'a A,
    result: ze_result_t,
}

impl<A: Traced> Drop for ExitGuard<'_, A> {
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
    let mut guard = hook.map(|hook| ExitGuard { hook, arguments, result: ZE_RESULT_ERROR_UNKNOWN });
    let result = call();
    if let Some(guard) = &mut guard {
        guard.result = result.code();
    }
    result
}
