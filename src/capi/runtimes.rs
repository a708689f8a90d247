//! The exports that the XPTI dispatcher looks up. No header declares them.

use crate::clients::publish;
use crate::sycl::xpti;
use crate::{logging, runtime};
use std::ffi::{CStr, c_char, c_uint};

/// # Safety
/// `stream` must be null or a C string.
unsafe fn with_stream(stream: *const c_char, work: impl FnOnce(&CStr)) {
    logging::start();
    if !stream.is_null() {
        // SAFETY: the caller's duty.
        publish::guarded(|| work(unsafe { CStr::from_ptr(stream) }));
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn xptiTraceInit(
    _major: c_uint,
    _minor: c_uint,
    _version: *const c_char,
    stream: *const c_char,
) {
    // SAFETY: the dispatcher passes the stream's name.
    unsafe { with_stream(stream, |name| xpti::stream_opens(name, runtime::sycl_platform_found)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn xptiTraceFinish(stream: *const c_char) {
    // SAFETY: the dispatcher passes the stream's name.
    unsafe { with_stream(stream, xpti::stream_closes) }
}

/// The dispatcher takes the highest level that any subscriber asks for.
#[unsafe(no_mangle)]
unsafe extern "C" fn xptiQuerySubscriberStreamDetailLevel(
    stream: *const c_char,
    level: Option<&mut u8>,
) -> bool {
    const BASIC: u8 = 1;
    const NORMAL: u8 = 2;
    // SAFETY: the dispatcher passes null or the stream's name.
    let is_sycl = !stream.is_null() && unsafe { CStr::from_ptr(stream) } == c"sycl";
    level.map(|level| *level = if is_sycl { BASIC } else { NORMAL }).is_some()
}
