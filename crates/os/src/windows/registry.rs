//! Reads texts from the registry.

use super::wide;
use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::ptr;
use windows_sys::Win32::System::Registry::{HKEY, HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegGetValueW};

/// The text in a buffer that one of Windows' functions has filled.
pub fn unwide(buffer: &[u16]) -> OsString {
    OsString::from_wide(buffer.split(|&unit| unit == 0).next().unwrap_or_default())
}

/// A value under `HKEY_LOCAL_MACHINE`.
pub fn machine_text(path: &str, name: &str) -> Option<OsString> {
    // SAFETY: that key is always open.
    unsafe { text(HKEY_LOCAL_MACHINE, path, name) }
}

/// A value under `key`, unless it is missing or empty.
///
/// # Safety
/// The key must be open.
pub unsafe fn text(key: HKEY, path: &str, name: &str) -> Option<OsString> {
    let (path, name, mut buffer) = (wide(path), wide(name), vec![0_u16; 32_768]);
    let (mut size, data) = (size_of_val(&buffer[..]) as u32, buffer.as_mut_ptr().cast());
    // SAFETY: the names are terminated, and the buffer has the stated size.
    let status = unsafe {
        RegGetValueW(
            key,
            path.as_ptr(),
            name.as_ptr(),
            RRF_RT_REG_SZ,
            ptr::null_mut(),
            data,
            &mut size,
        )
    };
    (status == 0).then(|| unwide(&buffer)).filter(|text| !text.is_empty())
}
