//! The calls that change the environment. One variable pauses the recording, and another holds the
//! list of SYCL's subscribers.

use super::trampoline::{Call, trampoline};
use crate::control::{self, VARIABLE};
use crate::system::linker::{self, Real};
use crate::{panics::guarded, session};
use pti_abi::pti_view_kind::PTI_VIEW_RUNTIME_API;
use std::ffi::{CStr, CString, c_char};
use std::os::unix::ffi::OsStrExt;

static SETENV: Real = Real::new(c"setenv");
static PUTENV: Real = Real::new(c"putenv");
static UNSETENV: Real = Real::new(c"unsetenv");

trampoline!(#[unsafe(no_mangle)] setenv => |call| {
    // SAFETY: these two arguments are C strings, or null.
    let (name, value) = unsafe { (text(call.arguments[0]), text(call.arguments[1])) };
    guarded(|| match name? {
        b"XPTI_SUBSCRIBERS" => add_our_library(call, value?),
        name if name == VARIABLE.as_bytes() => {
            let may_overwrite = call.arguments[2] as i32 != 0;
            let value = value?;
            (may_overwrite || std::env::var_os(VARIABLE).is_none())
                .then(|| control::variable_changes(value))
        }
        _ => None,
    });
    SETENV.address()
});

trampoline!(#[unsafe(no_mangle)] putenv => |call| {
    // SAFETY: the argument is a C string, or null.
    let entry = unsafe { text(call.arguments[0]) };
    guarded(|| match entry?.strip_prefix(VARIABLE.as_bytes())? {
        // A name alone removes the variable.
        value @ [] | [b'=', value @ ..] => {
            control::variable_changes(value);
            Some(())
        }
        _ => None,
    });
    PUTENV.address()
});

trampoline!(#[unsafe(no_mangle)] unsetenv => |call| {
    // SAFETY: the argument is a C string, or null.
    if unsafe { text(call.arguments[0]) } == Some(VARIABLE.as_bytes()) {
        guarded(|| control::variable_changes(b""));
    }
    UNSETENV.address()
});

/// # Safety
/// The argument must be null, or a C string that outlives the result.
unsafe fn text<'a>(argument: usize) -> Option<&'a [u8]> {
    // SAFETY: the caller's duty.
    (argument != 0).then(|| unsafe { CStr::from_ptr(argument as *const c_char) }.to_bytes())
}

/// Keeps our library among SYCL's subscribers. Intel's takes its place as it is loaded, even in a
/// program that never profiles itself, such as any on PyTorch.
fn add_our_library(call: &mut Call, list: &[u8]) -> Option<()> {
    linker::is_in(call.caller, &["libpti"]).then_some(())?;
    let request =
        session::request().filter(|it| it.views.contains(&(PTI_VIEW_RUNTIME_API as u32)))?;
    // Our library switches XPTI off while it has no use for it, unless something that is no PTI
    // library is listed. The agent stands for the program's profiler there; XPTI passes it over.
    let agent = pti_os::own_path()?;
    let [ours, agent] = [&request.library, &agent].map(|path| path.as_os_str().as_bytes());
    let all = [list, ours, agent];
    // Never freed, since the call does not return through here.
    call.arguments[1] = CString::new(all.join(&b',')).ok()?.into_raw() as usize;
    Some(())
}
