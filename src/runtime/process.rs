//! Fork, exit, and the shutdown that follows the exit on some systems.

use super::base;
use crate::clients::Client;
use crate::demand::{self, ClientSet, Views};
use crate::error::{Error, Result};
use crate::gpu::collect;
use crate::{callbacks, driver, hooks, metrics, os};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

static FORKED: AtomicBool = AtomicBool::new(false);
static EXITING: AtomicBool = AtomicBool::new(false);

/// Runs work that takes locks, and may come before the start.
///
/// A child has none of its parent's threads, so a lock that one of them held would never be
/// released. A child that is forked during such work, or after the start, is therefore refused
/// everything that needs a lock. Any other child can trace.
pub fn with_locks<R>(work: impl FnOnce() -> Result<R>) -> Result<R> {
    static WATCHING: AtomicBool = AtomicBool::new(false);
    static WORKING: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn forked() {
        if WORKING.load(SeqCst) > 0 || base::if_started().is_some() {
            FORKED.store(true, SeqCst);
            hooks::disable_hooks();
            demand::switch_views(
                ClientSet::ALL,
                Views::RUNTIME_API.union(Views::COMMUNICATION).union(Views::CALLERS),
                false,
            );
            Client::all().for_each(Client::forget_ranges);
        }
    }
    // Two threads may both register, which is harmless; neither goes on before one has.
    if !WATCHING.load(SeqCst) {
        os::in_forked_child(forked);
        WATCHING.store(true, SeqCst);
    }
    may_lock()?;
    WORKING.fetch_add(1, SeqCst);
    let result = work();
    WORKING.fetch_sub(1, SeqCst);
    result
}

/// Call after the loader has started, so that this runs before the loader's own clean-up.
pub fn watch_exit() {
    extern "C" fn exiting() {
        // A thread that ended now would run thread-local destructors of a client that is going.
        os::keep_background_threads();
        if !EXITING.swap(true, SeqCst) && !FORKED.load(SeqCst) {
            let _ = std::panic::catch_unwind(|| {
                Client::all().for_each(|client| client.pipeline.stop());
                collect_for_shutdown();
                Client::all().for_each(|client| client.pipeline.finish());
                metrics::stop_sampling();
                // Our threads hold this lock while they are in the driver, which is about to go.
                base::if_started()
                    .map(|base| drop(base.switch.try_lock_for(Duration::from_secs(1))))
            });
        }
    }
    os::at_exit(exiting);
}

/// Collects what has finished, for a client that flushes in the shutdown, when the driver is gone.
fn collect_for_shutdown() {
    if os::HAS_SHUTDOWN
        && !callbacks::is_inside_callback()
        && !hooks::is_own_call()
        && let Some(base) = base::if_started().filter(|base| !base.gpu.driver.is_torn_down())
    {
        driver::muted(|| collect::all(base.gpu));
    }
}

/// Fails where a thread may have vanished with a lock: in a forked child, and in the shutdown.
pub fn may_lock() -> Result<()> {
    match (FORKED.load(SeqCst), os::is_shutting_down()) {
        (true, _) => Err(Error::Forked),
        (_, true) => Err(Error::LoaderGone),
        _ => Ok(()),
    }
}

pub fn is_exiting() -> bool {
    EXITING.load(SeqCst)
}
