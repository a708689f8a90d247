//! Chooses the copy of our library that the agent traces with.

use pti_abi::LIBRARY_NAME;
use pti_trace_request::Request;
use std::ffi::OsStr;

/// The copy that the process already has, since SYCL reports to that one, or else the launcher's.
pub fn ours(request: &Request) -> &OsStr {
    let loaded = LIBRARY_NAME.as_ref();
    if export(loaded, b"ptixClientOpen").is_some() { loaded } else { request.library.as_ref() }
}

/// Whether calls to this PTI library reach the same tracer as the agent's.
pub fn leads_to_ours(library: &OsStr, request: &Request) -> bool {
    // `libpti_view.so.0` and the wheel's `libpti_view.so` leave this one to the library behind them.
    let tracer = |library| export(library, b"xptiTraceInit");
    tracer(library).is_some_and(|theirs| Some(theirs) == tracer(ours(request)))
}

/// The address of a symbol in a loaded library, or in one that it needs.
fn export(library: &OsStr, name: &[u8]) -> Option<usize> {
    let library = pti_os::loaded_library(library)?;
    // SAFETY: the address is only compared.
    unsafe { library.get::<usize>(name) }.ok().map(|address| *address)
}
