//! The paths by which the command finds our files.

use crate::run::captures::Captures;
use crate::terminal::say;
use anyhow::Result;
use pti_trace_request::system::wide;
use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::ptr;
use windows_sys::Win32::Globalization::*;
use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;

/// The agent can be loaded from any path.
pub fn agent_path(file: PathBuf, _: &mut Captures) -> Result<PathBuf> {
    Ok(file)
}

/// A path to the library that can stand in `XPTI_SUBSCRIBERS`. That list has no quoting, and is read
/// in the system's code page.
pub fn library_path(file: PathBuf, _: &mut Captures) -> Result<PathBuf> {
    let listable = [Some(file.clone()), with_short_folder(&file)]
        .into_iter()
        .flatten()
        .find(|it| is_listable(it));
    Ok(listable.unwrap_or_else(|| {
        say(format_args!(
            "warning: SYCL's calls are not recorded, because {} has a comma or a \
             letter outside the system's code page; install pti-rs in another folder",
            file.display()
        ));
        file
    }))
}

fn is_listable(path: &Path) -> bool {
    let (text, mut is_lossy) = (wide(path), 0);
    let mut narrow = vec![0; 4 * text.len()];
    let (output, room, flags) = (narrow.as_mut_ptr(), narrow.len() as i32, WC_NO_BEST_FIT_CHARS);
    // SAFETY: the text has a terminator, and the outputs are writable. If the code page is UTF-8,
    // which has every letter, the call refuses these arguments and leaves the flag alone.
    unsafe {
        WideCharToMultiByte(
            CP_ACP,
            flags,
            text.as_ptr(),
            -1,
            output,
            room,
            ptr::null(),
            &mut is_lossy,
        )
    };
    is_lossy == 0 && !text.contains(&b','.into())
}

/// The path with the 8.3 names of its folders, if the volume keeps those. The file's own name stays,
/// since programs know a loaded DLL by it.
fn with_short_folder(file: &Path) -> Option<PathBuf> {
    let (folder, mut short) = (wide(file.parent()?), vec![0; 1 << 15]);
    // SAFETY: the folder has a terminator, and the buffer is that long.
    let length =
        unsafe { GetShortPathNameW(folder.as_ptr(), short.as_mut_ptr(), short.len() as u32) };
    let short = short.get(..length as usize).filter(|short| !short.is_empty())?;
    Some(PathBuf::from(OsString::from_wide(short)).join(file.file_name()?))
}
