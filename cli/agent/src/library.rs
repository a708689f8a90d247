//! Chooses the copy of our library that the agent traces with.

use crate::system::tracer_of;
use pti_abi::{LIBRARY_NAME, Pti};
use pti_trace_request::Request;
use std::error::Error;
use std::ffi::OsStr;
use std::sync::OnceLock;

/// Loads the library, once for all recordings of the process.
pub fn load(request: &Request) -> Result<&'static Pti, Box<dyn Error>> {
    static LOADED: OnceLock<Pti> = OnceLock::new();
    if let Some(pti) = LOADED.get() {
        return Ok(pti);
    }
    // SAFETY: it is our library, which changes the environment in a way that threads survive.
    let pti = unsafe { Pti::open(ours(request)) }?;
    Ok(LOADED.get_or_init(|| pti))
}

/// The copy that the process already has, since SYCL reports to that one, or else the launcher's.
fn ours(request: &Request) -> &OsStr {
    let loaded = LIBRARY_NAME.as_ref();
    // SAFETY: the symbol is not used.
    let is_ours = pti_os::loaded_library(loaded)
        .is_some_and(|it| unsafe { it.get::<usize>(b"ptixClientOpen") }.is_ok());
    if is_ours { loaded } else { request.library.as_ref() }
}

/// Whether calls to this PTI library reach the same tracer as the agent's.
pub fn leads_to_ours(library: &OsStr, request: &Request) -> bool {
    tracer_of(library).is_some_and(|theirs| Some(theirs) == tracer_of(ours(request)))
}
