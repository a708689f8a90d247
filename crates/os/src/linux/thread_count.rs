//! Tells whether the program has a thread left, by counting the process's threads and ours.

use super::elf;
use crate::in_forked_child;
use once_cell::race::OnceRef;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::{fs, io};

/// Exports the count of running `Background` threads, so that every copy of this crate in the
/// process uses this one. It is for a shared object that is loaded before the others start any.
#[macro_export]
macro_rules! export_thread_count {
    () => {
        #[unsafe(export_name = "pti_background_threads")]
        static BACKGROUND_THREADS: std::sync::atomic::AtomicUsize =
            std::sync::atomic::AtomicUsize::new(0);
    };
}

/// The count of running `Background` threads: the exported one, or else this copy's own.
fn running_count() -> &'static AtomicUsize {
    static OWN: AtomicUsize = AtomicUsize::new(0);
    static IN_USE: OnceRef<AtomicUsize> = OnceRef::new();
    extern "C" fn forked() {
        IN_USE.get().inspect(|count| count.store(0, SeqCst));
    }
    IN_USE.get_or_init(|| {
        in_forked_child(forked);
        let exported = elf::find(|object| object.export(c"pti_background_threads"));
        // SAFETY: it is the static of `export_thread_count!`, which is never unloaded.
        exported.map_or(&OWN, |address| unsafe { &*(address as *const AtomicUsize) })
    })
}

/// Notes that one of our threads has started, or is about to end.
pub fn count_ours(is_running: bool) {
    running_count().fetch_add(if is_running { 1 } else { usize::MAX }, SeqCst);
}

/// Whether a thread can end without running its destructors.
pub const CAN_KILL_THREADS: bool = false;

pub fn only_ours_are_left() -> bool {
    // Ours are counted twice, so that one which starts or ends cannot stand in for the program's.
    let ours = running_count().load(SeqCst);
    threads_after_main() == Some(ours) && running_count().load(SeqCst) == ours
}

/// How many threads are left, once `main` has called `pthread_exit`. It needs no descriptor.
fn threads_after_main() -> Option<usize> {
    // This link goes with the main thread.
    fs::read_link("/proc/self/exe")
        .err()
        .filter(|error| error.kind() == io::ErrorKind::NotFound)?;
    // The folder has two links of its own, and one for each thread, the dead main thread too.
    (fs::metadata("/proc/self/task").ok()?.nlink() as usize).checked_sub(3)
}
