//! Lists the threads of a process.

use std::io;
use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use windows_sys::Win32::System::Diagnostics::ToolHelp::*;

/// The ids of a process's threads, in the system's order. It is slow, since Windows lists those of
/// every process.
pub fn thread_ids(pid: u32) -> io::Result<Vec<u32>> {
    let mut entry =
        THREADENTRY32 { dwSize: size_of::<THREADENTRY32>() as u32, ..Default::default() };
    let mut ids = Vec::new();
    // SAFETY: the snapshot is ours to close, and the entry states its size.
    unsafe {
        let all = HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
        let all = OwnedHandle::try_from(all).map_err(|_| io::Error::last_os_error())?;
        let mut has_entry = Thread32First(all.as_raw_handle(), &mut entry);
        while has_entry != 0 {
            ids.extend((entry.th32OwnerProcessID == pid).then_some(entry.th32ThreadID));
            has_entry = Thread32Next(all.as_raw_handle(), &mut entry);
        }
    }
    Ok(ids)
}
