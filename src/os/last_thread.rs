//! A program whose `main` calls `pthread_exit` ends with its last thread. Ours must not hold it up.
//!
//! The agent of `pti-trace` compiles this file too.

use std::fs;

/// Whether the main thread has ended, and every other has a name that `is_ours`.
pub fn has_left_only(is_ours: impl Fn(&[u8]) -> bool) -> bool {
    // This link goes with the main thread, and reading it takes no descriptor from the program.
    fs::read_link("/proc/self/exe").is_err() && all_others_are(is_ours) == Some(true)
}

fn all_others_are(is_ours: impl Fn(&[u8]) -> bool) -> Option<bool> {
    let name_of = |id: &str| fs::read(format!("/proc/self/task/{id}/comm")).ok();
    let (main, mut count) = (std::process::id().to_string(), 0);
    for entry in fs::read_dir("/proc/self/task").ok()? {
        let id = entry.ok()?.file_name().into_string().ok()?;
        let name = name_of(&id)?;
        if id != main && (!is_ours(name.trim_ascii_end()) || name == name_of(&main)?) {
            return Some(false);
        }
        count += 1;
    }
    // A listing can miss threads while others come and go.
    let status = fs::read_to_string("/proc/self/status").ok()?;
    Some(status.contains("\nState:\tZ") && status.contains(&format!("\nThreads:\t{count}\n")))
}
