//! Reading the warnings, texts and values that the calls for counters give.

use crate::driver::calls::*;
use crate::names;
use crate::names::Name;
use level_zero_sys::*;
use std::ffi::{CString, c_char};

/// Notes the warning that data was dropped, and takes it for success.
pub(super) fn noting_loss(dropped: &mut bool, answer: Result<()>) -> Result<()> {
    let warned = answer.is_err_and(|error| error.code == ZE_RESULT_WARNING_DROPPED_DATA);
    *dropped |= warned;
    if warned { Ok(()) } else { answer }
}

/// The text in a field of a fixed size, which need not end in a zero.
pub(super) fn text(field: &[c_char]) -> Name {
    let bytes: Vec<_> =
        field.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect();
    names::intern(&CString::new(bytes).unwrap_or_default())
}

/// A value as the bits of a `pti_value_t`, with zeros beyond its type.
pub(super) fn cell(value: zet_value_t, value_type: zet_value_type_t) -> u64 {
    // SAFETY: all values start out zeroed, and any bits are a valid integer.
    let bits = unsafe { value.ui64 };
    match value_type {
        ZET_VALUE_TYPE_UINT64 | ZET_VALUE_TYPE_FLOAT64 => bits,
        ZET_VALUE_TYPE_UINT32 | ZET_VALUE_TYPE_FLOAT32 => bits & 0xffff_ffff,
        ZET_VALUE_TYPE_UINT16 => bits & 0xffff,
        ZET_VALUE_TYPE_UINT8 => bits & 0xff,
        ZET_VALUE_TYPE_BOOL8 => (bits & 0xff != 0).into(),
        _ => 0,
    }
}
