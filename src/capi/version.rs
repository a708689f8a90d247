use crate::abi::*;
use std::ffi::c_char;

/// The version of Intel's ABI that this library implements, as text. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptiVersionString() -> *const c_char {
    c"1.2.0".as_ptr()
}

/// The version of Intel's ABI that this library implements. From 1.0, device records have their
/// `_v2` layouts.
#[unsafe(no_mangle)]
pub extern "C" fn ptiVersion() -> pti_version {
    pti_version { _major: PTI_VERSION_MAJOR, _minor: PTI_VERSION_MINOR, _patch: PTI_VERSION_PATCH }
}
