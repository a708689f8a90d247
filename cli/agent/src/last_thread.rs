//! A program whose `main` calls `pthread_exit` ends with its last thread. Ours must not hold it up.

use std::ffi::c_void;
use std::sync::Once;
use std::{fs, ptr};

/// Does what the C library would have done without the threads of the agent and the library.
pub fn exit_if_only_ours_are_left() {
    static EXIT: Once = Once::new();
    // This link goes with the main thread, and reading it takes no descriptor from the program.
    if fs::read_link("/proc/self/exe").is_err() && only_ours_are_left() == Some(true) {
        // The exit handlers wait for the caller's thread, so another runs them.
        // SAFETY: the function never returns, so its thread needs no join.
        EXIT.call_once(|| unsafe {
            libc::pthread_create(&mut 0, ptr::null(), exit, ptr::null_mut());
        });
    }
}

/// Not on a Rust thread, whose stack is smaller than the program's exit handlers may expect.
extern "C" fn exit(_: *mut c_void) -> *mut c_void {
    // SAFETY: the program has no thread that could be exiting too.
    unsafe { libc::exit(0) }
}

fn only_ours_are_left() -> Option<bool> {
    let name_of = |id: &str| fs::read(format!("/proc/self/task/{id}/comm")).ok();
    // `/proc` may belong to an outer namespace, where the process has another id.
    let main = fs::read_link("/proc/self").ok()?.into_os_string().into_string().ok()?;
    let mut count = 0;
    for entry in fs::read_dir("/proc/self/task").ok()? {
        let id = entry.ok()?.file_name().into_string().ok()?;
        let name = name_of(&id)?;
        if id != main && (!name.starts_with(b"pti-") || name == name_of(&main)?) {
            return Some(false);
        }
        count += 1;
    }
    // A listing can miss threads while others come and go.
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some(status.contains("\nState:\tZ") && status.contains(&format!("\nThreads:\t{count}\n")))
}
