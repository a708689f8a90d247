//! The names of the host, of folders and of files.

use std::ffi::OsString;
use std::path::PathBuf;
use windows_sys::Win32::System::SystemInformation::{ComputerNameDnsHostname, GetComputerNameExW};

/// The folder of an installation that holds the library.
pub const LIBRARY_FOLDER: &str = "bin";

/// The variable that names the folder for temporary files.
pub const TEMPORARY_VARIABLE: &str = "TMP";

/// How to reach a run that has another such folder.
pub const FINDING_ANOTHER_RUN: &str = "set the same one here";

/// The reverse of `OsStr::as_encoded_bytes`, which gives UTF-8.
pub fn string_of(bytes: Vec<u8>) -> OsString {
    String::from_utf8_lossy(&bytes).into_owned().into()
}

pub fn host_name() -> String {
    let mut host = [0; 256];
    let mut length = host.len() as u32;
    // SAFETY: the buffer is that long.
    match unsafe { GetComputerNameExW(ComputerNameDnsHostname, host.as_mut_ptr(), &mut length) } {
        0 => String::new(),
        _ => String::from_utf16_lossy(&host[..length as usize]),
    }
}

/// Another process's folder for temporary files, which Windows does not tell.
pub fn temporary_folder_of(_pid: u32) -> Option<PathBuf> {
    None
}
