//! Fork and exit.

use crate::error::{Error, Result};
use crate::filter::Views;
use crate::pipeline::drain;
use crate::{hooks, metrics, os};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static FORKED: AtomicBool = AtomicBool::new(false);
static EXITING: AtomicBool = AtomicBool::new(false);

/// Call before taking any lock. A child has none of its parent's threads, so a lock that one of
/// them held would never be released: there, everything that needs one is refused.
pub fn check_not_forked() -> Result<()> {
    static WATCHING: AtomicBool = AtomicBool::new(false);
    extern "C" fn forked() {
        FORKED.store(true, SeqCst);
        hooks::deafen();
        Views::RUNTIME_API.union(Views::COMMUNICATION).switch(false);
    }
    // Two threads may both register, which is harmless; neither goes on before one has.
    if !WATCHING.load(SeqCst) {
        os::in_forked_child(forked);
        WATCHING.store(true, SeqCst);
    }
    if FORKED.load(SeqCst) { Err(Error::Forked) } else { Ok(()) }
}

/// Call after the loader has started, so that this runs before the loader's own clean-up.
pub fn watch_exit() {
    extern "C" fn exiting() {
        // A thread that ended now would run thread-local destructors of a client that is going.
        os::keep_threads();
        if !EXITING.swap(true, SeqCst) && !FORKED.load(SeqCst) {
            let _ = std::panic::catch_unwind(|| {
                drain::stop();
                metrics::stop_sampling();
                super::finish_housekeeping();
            });
        }
    }
    os::at_exit(exiting);
}

pub fn is_forked() -> bool {
    FORKED.load(SeqCst)
}

pub fn is_exiting() -> bool {
    EXITING.load(SeqCst)
}
