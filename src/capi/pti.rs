use crate::abi::*;
use std::ffi::c_char;

/// The name of a result code, or `INVALID`. The string is static.
#[unsafe(no_mangle)]
pub extern "C" fn ptiResultTypeToString(result_value: raw_pti_result) -> *const c_char {
    pti_result::try_from(result_value).map_or(c"INVALID", pti_result::name).as_ptr()
}
