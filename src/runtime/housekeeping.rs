//! The round of a client's thread. Beside sweeping its own pipeline, each does the work that all
//! clients share, so that work goes on while another's callback blocks.

use super::process;
use super::state::{RUNTIME, Runtime, is_tracing};
use crate::clients::{Client, wake};
use crate::demand::Views;
use crate::error::{Error, Result};
use crate::gpu::collect;
use crate::metrics::Metrics;
use crate::os::{self, Pause};
use crate::settings::{Mode, SETTINGS};
use crate::subscribers::{completions, internal};
use crate::{hooks, sycl};
use std::time::Duration;

/// How often operations that nobody waits for are looked at, and how old they must be.
const PERIOD: Duration = Duration::from_millis(250);

/// Starts the client's thread, which may have ended while it was idle. Call it before a view is
/// enabled, with no lock held.
pub fn start_thread(client: &'static Client) -> Result<()> {
    hooks::watch_thread_end();
    let mut poll_due = 0;
    client.pipeline.thread.start(move || tick(client, &mut poll_due)).map_err(Error::NoThread)?;
    wake::set_housekeeper(client);
    Ok(())
}

fn tick(client: &Client, poll_due: &mut u64) -> Pause {
    let Some(runtime) = RUNTIME.get().filter(|_| !process::is_exiting()) else {
        return Pause::UntilStarted;
    };
    let now = os::now();
    let mut pause = Some(PERIOD);
    if now >= *poll_due || !is_tracing() {
        *poll_due = now + PERIOD.as_nanos() as u64;
        pause = pause.filter(|_| poll_stale(runtime, now));
    }
    // The lock keeps the exit waiting while this calls the driver.
    if let Some(_switch) = runtime.switch.try_lock().filter(|_| !process::is_exiting()) {
        runtime.with_driver(collect::report_deferred);
    }
    runtime.metrics.get().into_iter().for_each(Metrics::release_hooks);
    sycl::xpti::look_for_other_subscribers();
    completions::leave_for_others();
    client.pipeline.sweep();
    if client.has_on(Views::RECORDS) {
        pause = Some(Duration::from_nanos(SETTINGS.sweep_period).min(PERIOD));
    }
    if client.is_default() {
        internal::report_losses();
        internal::thread_is_working(pause.is_some());
    }
    // Hooks that are on will go once nothing needs them, and whatever ends that need wakes us.
    let may_release_later =
        || runtime.mode == Mode::Local && runtime.switch.try_lock().is_none_or(|it| it.is_busy());
    match pause {
        Some(time) => Pause::For(time),
        None if may_release_later() => Pause::UntilWoken,
        None => Pause::UntilStarted,
    }
}

/// Collects what nobody has waited for, and says whether there is more to look after.
fn poll_stale(runtime: &Runtime, now: u64) -> bool {
    let Some(mut switch) = runtime.switch.try_lock() else { return true };
    if !switch.is_busy() || process::is_exiting() {
        return false;
    }
    runtime.with_driver(|| {
        switch.repair();
        collect::older_than(runtime.gpu, now.saturating_sub(PERIOD.as_nanos() as u64))
    });
    if !is_tracing() {
        runtime.narrow_hooks(&mut switch);
    }
    let free_queries = || runtime.metrics.get().is_some_and(|it| it.scopes.free_leftovers());
    runtime.with_driver(free_queries) == Some(true) || collect::has_pending_work(runtime.gpu)
}
