//! The facts about a process on Windows.

use crate::require_linux;
use std::{ffi::CString, ptr::null_mut};
use windows_sys::Win32::System::Diagnostics::Debug::RtlCaptureStackBackTrace;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
    GetModuleHandleA, GetModuleHandleExA,
};
use windows_sys::Win32::System::Memory::{
    GetProcessHeap, HeapLock, HeapUnlock, HeapWalk, PROCESS_HEAP_ENTRY,
};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetCurrentThreadId, TerminateProcess,
};

/// The file names of the PTI library, and of its 0.x front.
pub const LIBRARY: &str = "pti_view-1.dll";
pub const OLD_LIBRARY: &str = "pti_view-0.dll";
/// The file name of XPTI's dispatcher.
pub const DISPATCHER: &str = "xptifw.dll";

/// The clock of the device's ground truth.
pub extern "C" fn raw_clock() -> u64 {
    let (mut ticks, mut per_second) = (0, 0);
    // SAFETY: both outputs are valid.
    unsafe { (QueryPerformanceCounter(&mut ticks), QueryPerformanceFrequency(&mut per_second)) };
    (ticks as u128 * 1_000_000_000 / per_second as u128) as u64
}

pub fn thread_id() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { GetCurrentThreadId() }
}

pub fn resident_bytes() -> u64 {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the output has that size.
    unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) };
    assert_ne!(counters.WorkingSetSize, 0, "the system tells the size of the working set");
    counters.WorkingSetSize as u64
}

/// What the process's heap, which serves both `malloc` and Rust, has handed out and not got back.
pub fn heap_bytes() -> u64 {
    const PROCESS_HEAP_ENTRY_BUSY: u16 = 4;
    let (mut entry, mut bytes) = (PROCESS_HEAP_ENTRY::default(), 0);
    // SAFETY: the walk starts from a blank entry, and nothing changes the heap while it is locked.
    unsafe {
        let heap = GetProcessHeap();
        HeapLock(heap);
        while HeapWalk(heap, &mut entry) != 0 {
            if entry.wFlags & PROCESS_HEAP_ENTRY_BUSY != 0 {
                bytes += u64::from(entry.cbData);
            }
        }
        HeapUnlock(heap);
    }
    assert_ne!(bytes, 0, "the heap can be walked");
    bytes
}

/// Ends the process as a return from C's `main` does. Rust's own `exit` would skip the exit handlers.
pub fn exit(status: i32) -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::exit(status) }
}

/// Ends the process, and runs no exit handler or destructor.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: it only ends the process.
    unsafe { TerminateProcess(GetCurrentProcess(), status as u32) };
    unreachable!("the process has ended")
}

/// Whether the PTI library has a frame on this thread's stack.
pub fn is_inside_library() -> bool {
    let (mut frames, file) = ([null_mut(); 64], CString::new(LIBRARY).expect("it has no NUL"));
    // SAFETY: each output has its room, and with these flags an address is not read.
    unsafe {
        let library = GetModuleHandleA(file.as_ptr().cast());
        let depth = RtlCaptureStackBackTrace(0, frames.len() as _, frames.as_mut_ptr(), null_mut());
        frames[..depth.into()].iter().any(|frame| {
            let mut module = null_mut();
            let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS
                | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
            GetModuleHandleExA(flags, frame.cast(), &mut module) != 0 && module == library
        })
    }
}

pub fn in_forked_child(_child: impl FnOnce()) {
    require_linux("it forks");
}
