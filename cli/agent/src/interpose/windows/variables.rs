//! The calls that change the environment. One variable pauses the recording, and another holds the
//! list of SYCL's subscribers.

use super::hook::Hook;
use crate::control::{self, VARIABLE};
use crate::{panics::guarded, session};
use pti_abi::pti_view_kind::PTI_VIEW_RUNTIME_API;
use std::env;
use std::ffi::{OsStr, c_int};
use windows_sys::core::BOOL;

const SUBSCRIBERS: &str = "XPTI_SUBSCRIBERS";

/// Each C runtime passes its changes on to one of these.
pub static HOOKS: [Hook; 2] = [
    Hook::of_system(c"SetEnvironmentVariableA", set_variable::<u8, 0> as _),
    Hook::of_system(c"SetEnvironmentVariableW", set_variable::<u16, 1> as _),
];

/// Only PTI libraries get these.
pub static OF_TRACERS: [Hook; 2] = [
    Hook::of_c_runtime(c"_putenv", put_variable::<0> as _),
    Hook::of_c_runtime(c"_putenv_s", put_variable::<1> as _),
];

unsafe extern "system" fn set_variable<Unit: Copy + Into<u16>, const HOOK: usize>(
    name: *const Unit,
    value: *const Unit,
) -> BOOL {
    type Function<Unit> = unsafe extern "system" fn(*const Unit, *const Unit) -> BOOL;
    // SAFETY: that is its type, and these are the program's arguments: strings, or null.
    unsafe {
        let result = HOOKS[HOOK].real::<Function<Unit>>()(name, value);
        if result != 0 && is(name, VARIABLE) {
            guarded(|| control::variable_changes(if is(value, "1") { b"1" } else { b"" }));
        }
        result
    }
}

/// Whether a string is `expected`, in any case.
///
/// # Safety
/// The string must have a terminator, or be null.
unsafe fn is<Unit: Copy + Into<u16>>(text: *const Unit, expected: &str) -> bool {
    // SAFETY: the caller's duty. A terminator matches no earlier letter, so nothing is read past it.
    let letter = |index| u8::try_from(unsafe { *text.add(index) }.into());
    let matches =
        |(index, expected)| letter(index).is_ok_and(|it| it.eq_ignore_ascii_case(&expected));
    !text.is_null() && expected.bytes().chain([0]).enumerate().all(matches)
}

unsafe extern "C" fn put_variable<const HOOK: usize>(first: usize, second: usize) -> c_int {
    type Function = unsafe extern "C" fn(usize, usize) -> c_int;
    // SAFETY: these are the caller's arguments. `_putenv` has only one, and ignores the other.
    let result = unsafe { OF_TRACERS[HOOK].real::<Function>()(first, second) };
    guarded(keep_our_library);
    result
}

/// Keeps our library among SYCL's subscribers. Intel's takes its place as it is loaded, even in a
/// program that never profiles itself, such as any on PyTorch.
pub fn keep_our_library() -> Option<()> {
    let request =
        session::request().filter(|it| it.views.contains(&(PTI_VIEW_RUNTIME_API as u32)))?;
    let (list, ours) = (env::var_os(SUBSCRIBERS)?, request.library.as_os_str());
    let mut entries = list.as_encoded_bytes().split(|&byte| byte == b',');
    (!entries.any(|entry| entry == ours.as_encoded_bytes())).then_some(())?;
    // Our library switches XPTI off while it has no use for it, unless something that is no PTI
    // library is listed. The agent stands for the program's profiler there; XPTI passes it over.
    let agent = pti_os::own_path()?;
    let all = [&list, ours, agent.file_name()?].join(OsStr::new(","));
    pti_os::set_variables(&[(SUBSCRIBERS, all)]);
    Some(())
}
