//! Keeps our library among SYCL's subscribers. Intel's takes its place as it is loaded, even in a
//! program that never profiles itself, such as any on PyTorch.

use super::trampoline::{Call, trampoline};
use crate::linker::{self, Real};
use crate::{panics::guarded, session};
use pti_abi::pti_view_kind::PTI_VIEW_RUNTIME_API;
use std::ffi::{CStr, CString, c_char};
use std::os::unix::ffi::OsStrExt;

static SETENV: Real = Real::new(c"setenv");

trampoline!(#[unsafe(no_mangle)] setenv => |call| {
    guarded(|| add_our_library(call));
    SETENV.address()
});

fn add_our_library(call: &mut Call) -> Option<()> {
    // SAFETY: the first two arguments of `setenv` are C strings, or null.
    let text =
        |argument| (argument != 0).then(|| unsafe { CStr::from_ptr(argument as *const c_char) });
    if text(call.arguments[0])? != c"XPTI_SUBSCRIBERS" || !linker::is_in(call.caller, &["libpti"]) {
        return None;
    }
    let request =
        session::request().filter(|it| it.views.contains(&(PTI_VIEW_RUNTIME_API as u32)))?;
    // Our library switches XPTI off while it has no use for it, unless something that is no PTI
    // library is listed. The agent stands for the program's profiler there; XPTI passes it over.
    let agent = pti_os::own_path()?;
    let [ours, agent] = [&request.library, &agent].map(|path| path.as_os_str().as_bytes());
    let all = [text(call.arguments[1])?.to_bytes(), ours, agent];
    // Never freed, since the call does not return through here.
    call.arguments[1] = CString::new(all.join(&b',')).ok()?.into_raw() as usize;
    Some(())
}
