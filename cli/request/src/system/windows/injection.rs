//! Gets the agent into a new process. The launcher does so for the command, and each agent for the
//! children of its process.
//!
//! The process is created suspended, and a call of `LoadLibraryW` is queued for its main thread.
//! Windows makes that call once the program's own DLLs have started, and before its entry point. If
//! the call fails, the program runs all the same.
//!
//! Nothing returns the result of that call. So a *notice* among the captures says that the process
//! is not traced, until the agent arrives there and removes it.

use super::event::Event;
use super::names::host_name;
use super::result::checked;
use crate::Request;
use pti_os::wide;
use std::os::windows::io::{AsRawHandle, BorrowedHandle};
use std::path::{Path, PathBuf};
use std::{fs, io, mem, process, ptr};
use windows_sys::Win32::Foundation::{HANDLE, PAPCFUNC};
use windows_sys::Win32::System::ApplicationInstallationAndServicing::*;
use windows_sys::Win32::System::Diagnostics::Debug::WriteProcessMemory;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::SystemServices::MEM_TOP_DOWN;
use windows_sys::Win32::System::Threading::*;
use windows_sys::w;

const NOT_ARRIVED: &str = "the agent did not start in it. It may have been given an environment \
    without the variables of pti-trace, or it may refuse foreign DLLs, or it ended before its \
    entry point";

/// Makes a process load the agent when its main thread, which has not yet run, is resumed.
pub fn inject(process: BorrowedHandle, thread: BorrowedHandle, agent: &Path, request: &Request) {
    let (process, thread) = (process.as_raw_handle(), thread.as_raw_handle());
    Event::create(&presence(request)).inspect(|event| event.keep_for(process));
    let reason = match queue_load(process, thread, agent) {
        Ok(()) => NOT_ARRIVED.into(),
        Err(error) => format!("the agent cannot be loaded into it: {error}"),
    };
    // SAFETY: it takes no pointers.
    let pid = unsafe { GetProcessId(process) };
    let text = format!("{} (pid {pid}) is not traced, because {reason}", program_of(process));
    let _ = fs::write(notice(request, pid), text);
}

/// Whether a process that has been through [`inject`] is still running, in whichever job.
pub fn is_any_running(request: &Request) -> bool {
    Event::open(&presence(request)).is_some()
}

/// The name of an event that each process of the run keeps in existence.
fn presence(request: &Request) -> String {
    format!("{}.running", request.run)
}

/// Removes the notice of this process.
pub fn confirm_arrival(request: &Request) {
    let _ = fs::remove_file(notice(request, process::id()));
}

/// Takes the notices of a run away, and gives a sentence for each process that is not traced.
pub fn take_notices(request: &Request) -> Vec<String> {
    let files = fs::read_dir(&request.folder).into_iter().flatten().flatten();
    let suffix = suffix(request);
    let notices = files.filter(|file| file.file_name().to_string_lossy().ends_with(&suffix));
    let take =
        |path: PathBuf| fs::read_to_string(&path).inspect(|_| _ = fs::remove_file(path)).ok();
    notices.filter_map(|file| take(file.path())).collect()
}

fn notice(request: &Request, pid: u32) -> PathBuf {
    request.folder.join(format!("{}-{pid}{}", host_name(), suffix(request)))
}

fn suffix(request: &Request) -> String {
    format!(".{}.untraced", request.run)
}

fn queue_load(process: HANDLE, thread: HANDLE, agent: &Path) -> io::Result<()> {
    let (path, mut is_32_bit) = (wide(agent), 0);
    let bytes = size_of_val(&path[..]);
    // SAFETY: the outputs are writable, and the other process's memory is new. `kernel32.dll` has
    // one address in all 64-bit processes, and `LoadLibraryW` takes one word as an APC does.
    unsafe {
        checked(IsWow64Process(process, &mut is_32_bit))?;
        if is_32_bit != 0 {
            return Err(io::Error::other("it is a 32-bit program"));
        }
        // Some programs count on the low addresses being free.
        let kind = MEM_COMMIT | MEM_RESERVE | MEM_TOP_DOWN;
        let copy = checked(VirtualAllocEx(process, ptr::null(), bytes, kind, PAGE_READWRITE))?;
        checked(WriteProcessMemory(process, copy, path.as_ptr().cast(), bytes, ptr::null_mut()))?;
        let load =
            GetProcAddress(GetModuleHandleW(w!("kernel32")), c"LoadLibraryW".as_ptr().cast());
        let load = load.map(|load| mem::transmute::<_, unsafe extern "system" fn(usize)>(load));
        queue_call(load, thread, copy as usize)
    }
}

/// Queues a call without this thread's activation context, which means nothing in another process.
///
/// # Safety
/// The thread must be able to make the call.
unsafe fn queue_call(function: PAPCFUNC, thread: HANDLE, argument: usize) -> io::Result<()> {
    let mut cookie = 0;
    // SAFETY: the caller's duty. Null is the default context, and the cookie is writable.
    unsafe {
        checked(ActivateActCtx(ptr::null_mut(), &mut cookie))?;
        let result = checked(QueueUserAPC(function, thread, argument));
        DeactivateActCtx(0, cookie);
        result.map(drop)
    }
}

fn program_of(process: HANDLE) -> String {
    let mut path = vec![0; 1 << 15];
    let mut length = path.len() as u32;
    // SAFETY: the buffer is that long.
    match unsafe { QueryFullProcessImageNameW(process, 0, path.as_mut_ptr(), &mut length) } {
        0 => "a process".into(),
        _ => String::from_utf16_lossy(&path[..length as usize]),
    }
}
