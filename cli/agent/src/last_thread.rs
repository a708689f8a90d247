//! A program whose `main` calls `pthread_exit` ends with its last thread. Ours must not hold it up.

use std::sync::Once;
use std::{fs, thread};

/// Does what the C library would have done without the threads of the agent and the library.
pub fn exit_if_only_ours_are_left() {
    static EXIT: Once = Once::new();
    // This link goes with the main thread, and reading it takes no descriptor from the program.
    if fs::read_link("/proc/self/exe").is_err() && only_ours_are_left() == Some(true) {
        // The exit handlers wait for the caller's thread, so another runs them.
        // SAFETY: the program has no thread that could be exiting too.
        EXIT.call_once(|| _ = thread::spawn(|| unsafe { libc::exit(0) }));
    }
}

fn only_ours_are_left() -> Option<bool> {
    let name_of = |id: &str| fs::read(format!("/proc/self/task/{id}/comm")).ok();
    let (main, mut count) = (std::process::id().to_string(), 0);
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
