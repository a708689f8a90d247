//! The facts about a process on Linux.

use std::ffi::CStr;

/// The file names of the PTI library, and of its 0.x front.
pub const LIBRARY: &str = "libpti_view.so.1";
pub const OLD_LIBRARY: &str = "libpti_view.so.0";
/// The file name of XPTI's dispatcher.
pub const DISPATCHER: &str = "libxptifw.so";

/// The clock of the device's ground truth.
pub extern "C" fn raw_clock() -> u64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the output is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut now) };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

pub fn thread_id() -> u32 {
    // SAFETY: it has no preconditions.
    unsafe { libc::gettid() as u32 }
}

pub fn resident_bytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("Linux has this file");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).expect("and this line");
    line.trim_end_matches("kB").trim().parse::<u64>().expect("in kilobytes") * 1024
}

/// What `malloc` has handed out and not got back.
pub fn heap_bytes() -> u64 {
    // SAFETY: it has no preconditions.
    let heap = unsafe { libc::mallinfo2() };
    (heap.uordblks + heap.hblkhd) as u64
}

/// Ends the process as a return from C's `main` does.
pub fn exit(status: i32) -> ! {
    std::process::exit(status)
}

/// Ends the process, and runs no exit handler or destructor.
pub fn exit_at_once(status: i32) -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(status) }
}

/// Whether the PTI library has a frame on this thread's stack.
pub fn is_inside_library() -> bool {
    let mut frames = [std::ptr::null_mut(); 64];
    // SAFETY: each output has its room.
    unsafe {
        let depth = libc::backtrace(frames.as_mut_ptr(), frames.len() as _) as usize;
        frames[..depth].iter().any(|&frame| {
            let mut info: libc::Dl_info = std::mem::zeroed();
            libc::dladdr(frame, &mut info) != 0
                && CStr::from_ptr(info.dli_fname).to_string_lossy().contains("libpti_view")
        })
    }
}

/// Runs `child` in a forked process, which must then exit with 0.
pub fn in_forked_child(child: impl FnOnce()) {
    // SAFETY: the child makes only the calls under test, and never returns from here.
    unsafe {
        let id = libc::fork();
        if id == 0 {
            // A child that hangs must not outlive the case, whose thread is its parent.
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(child));
            libc::_exit(i32::from(result.is_err()));
        }
        let mut status = -1;
        assert_eq!((libc::waitpid(id, &mut status, 0), status), (id, 0));
    }
}
