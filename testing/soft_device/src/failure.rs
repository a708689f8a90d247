//! How calls fail: with a result code, or, for what real hardware would not survive, loudly.

use level_zero_sys::*;

/// The error is any result but success, so `ZE_RESULT_NOT_READY` is one too.
pub type Outcome<T = ()> = Result<T, ze_result_t>;

pub fn require(condition: bool, otherwise: ze_result_t) -> Outcome {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// The code with which Intel's driver refuses most things.
pub fn valid(condition: bool) -> Outcome {
    require(condition, ZE_RESULT_ERROR_INVALID_ARGUMENT)
}

pub fn supported(condition: bool) -> Outcome {
    require(condition, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)
}

#[cold]
pub fn misuse(what: impl std::fmt::Display) -> ! {
    let call = crate::calls::current().map(|call| format!(" (in {})", call.name()));
    eprintln!("{} {what}{}", soft_device_control::MISUSE, call.unwrap_or_default());
    std::process::abort()
}
