//! Owns everything: starts Level Zero, and keeps the hooks and the drain in step with the views.

mod base;
mod counters;
mod process;
mod subscriptions;
mod watch;

pub use counters::with_metrics;
pub use subscriptions::{change_subscriber, subscribe};
pub use watch::sycl_platform_found;

use crate::abi::pti_view_kind::{self, *};
use crate::client::{self, Callbacks, Clock, Layout};
use crate::driver;
use crate::error::{Error, Result};
use crate::filter::{DRIVER_CALLS, RUNTIME_CALLS, Views};
use crate::gpu::release::{self, Remainder};
use crate::gpu::{Gpu, collect};
use crate::hooks::{self, Coverage, Rest, Switch};
use crate::os::Pause;
use crate::pipeline::{drain, worker};
use crate::settings::{Mode, SETTINGS};
use crate::subscribers::{completions, internal};
use crate::{itt, loss, os, sycl};
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// How often operations that nobody waits for are looked at, and how old they must be.
const HOUSEKEEPING: Duration = Duration::from_millis(250);

struct Runtime {
    gpu: &'static Gpu,
    mode: Mode,
    can_start_late: bool,
    switch: &'static Mutex<Switch>,
}

static RUNTIME: OnceCell<Runtime> = OnceCell::new();

/// After a start that fails, the next call tries again.
fn started() -> Result<&'static Runtime> {
    process::unless_forked(|| RUNTIME.get_or_try_init(Runtime::start))
}

fn if_started() -> Result<Option<&'static Runtime>> {
    if process::is_forked() { Err(Error::Forked) } else { Ok(RUNTIME.get()) }
}

impl Runtime {
    fn start() -> Result<Self> {
        let base::Base { gpu, switch } = base::started()?;
        if SETTINGS.start_sysman {
            switch.lock().start_sysman();
        }
        start_thread()?;
        process::watch_exit();
        let has_introspection = || gpu.driver.has_introspection().unwrap_or(false);
        let can_start_late = gpu.driver.can_switch_layer() && driver::muted(has_introspection);
        let mode = SETTINGS.mode.filter(|_| can_start_late).unwrap_or(if can_start_late {
            Mode::Local
        } else {
            Mode::Full
        });
        log::info!("started in {mode:?} mode");
        let runtime = Self { gpu, mode, can_start_late, switch };
        // Without the tracing layer, the first view that needs it reports that.
        let _ = runtime.adjust(&mut runtime.switch.lock(), Views::NONE);
        Ok(runtime)
    }

    /// Runs work that calls the driver from outside a hook, unless the loader is gone.
    fn with_driver<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        (!process::is_exiting() || !self.gpu.driver.is_torn_down()).then(|| driver::muted(work))
    }

    /// Puts the hooks in the state that these views need.
    fn adjust(&self, switch: &mut Switch, views: Views) -> Result<()> {
        let adjust = || {
            let tracing = views.meets(Views::HOOKED);
            if !tracing && self.mode != Mode::Full {
                self.gpu.set_timing(false);
                if self.mode == Mode::Local && switch.is_on() && !switch.is_busy() {
                    return Ok(());
                }
                switch.repair();
                let objects = SETTINGS.watch && switch.can_watch();
                let left = switch.is_on().then(|| release::release_if_idle(self.gpu, objects));
                if self.mode == Mode::Local && left != Some(Remainder::Work) {
                    let times = left == Some(Remainder::Times);
                    return switch.rest(Rest { objects, times });
                }
            }
            let every_call = tracing && views.meets(Views::EVERY_CALL);
            switch.cover(if every_call { Coverage::EveryCall } else { Coverage::GpuWork })?;
            self.gpu.set_timing(tracing || self.mode == Mode::Full);
            Ok(())
        };
        self.with_driver(adjust).unwrap_or(Ok(()))
    }

    fn enable(&self, switch: &mut Switch, views: Views) -> Result<()> {
        if views.meets(Views::HOOKED.union(Views::EVERY_CALL)) {
            let before = Views::enabled();
            if !before.meets(Views::HOOKED) || (views == Views::GEOMETRY && !before.meets(views)) {
                self.gpu.resources.group_sizes.clear();
            }
            self.adjust(switch, before.union(views))?;
        }
        let was_idle = !Views::ANY.is_on();
        switch_views(views, true);
        if was_idle {
            worker::wake();
        }
        Ok(())
    }

    fn disable(&self, switch: &mut Switch, views: Views) {
        if views.is_on() {
            if views.meets(Views::HOOKED) {
                self.with_driver(|| collect::all(self.gpu));
            }
            switch_views(views, false);
            // Hooks that cannot be narrowed still serve.
            let _ = self.adjust(switch, Views::enabled());
        }
    }

    /// Says whether there is more to look after, once all views are off.
    fn poll_stale(&self, now: u64) -> bool {
        let Some(mut switch) = self.switch.try_lock() else { return true };
        if !switch.is_busy() || process::is_exiting() {
            return false;
        }
        self.with_driver(|| {
            switch.repair();
            collect::older_than(self.gpu, now.saturating_sub(HOUSEKEEPING.as_nanos() as u64))
        });
        if !Views::HOOKED.is_on() {
            let _ = self.adjust(&mut switch, Views::enabled());
        }
        let has_queries = self.with_driver(counters::free_leftover_queries) == Some(true);
        has_queries || collect::has_pending_work(self.gpu)
    }

    fn report_deferred(&self) {
        // The lock keeps the exit waiting while this calls the driver.
        if let Some(_switch) = self.switch.try_lock().filter(|_| !process::is_exiting()) {
            self.with_driver(collect::report_deferred);
        }
    }

    /// Fails if, since the last check, work was lost on a list that the loader or driver is too old
    /// to describe. Until such a list is used, nothing tells that there is one.
    fn check_lists_were_known(&self) -> Result<()> {
        static LOST_BEFORE: AtomicU64 = AtomicU64::new(0);
        let lost = loss::total(loss::Reason::PTIX_LOSS_ALL);
        let has_lost = LOST_BEFORE.swap(lost, Relaxed) != lost;
        if self.gpu.driver.has_met_unknown_list() && has_lost && !self.can_start_late {
            return Err(Error::ListOlderThanTracing);
        }
        Ok(())
    }

    /// Whether the hooks are on, and will go once nothing needs them.
    fn may_release_later(&self) -> bool {
        self.mode == Mode::Local && self.switch.try_lock().is_none_or(|switch| switch.is_busy())
    }
}

fn switch_views(views: Views, on: bool) {
    let changes = views.is_on() != on;
    views.switch(on);
    match views {
        Views::RUNTIME_API if changes => sycl::follow_view(),
        Views::COMMUNICATION if changes => itt::follow_view(),
        _ => {}
    }
}

/// Call before a view is enabled, with no lock held: the thread may have ended while it was idle.
fn start_thread() -> Result<()> {
    hooks::watch_thread_end();
    let mut housekeeping_due = 0;
    crate::pipeline::worker::DRAIN_THREAD
        .start(move || tick(&mut housekeeping_due))
        .map_err(Error::NoThread)
}

/// One round of the background thread.
fn tick(housekeeping_due: &mut u64) -> Pause {
    let Some(runtime) = RUNTIME.get().filter(|_| !process::is_exiting()) else {
        return Pause::UntilStarted;
    };
    let now = os::now();
    let mut pause = Some(HOUSEKEEPING);
    if now >= *housekeeping_due || !Views::HOOKED.is_on() {
        *housekeeping_due = now + HOUSEKEEPING.as_nanos() as u64;
        pause = pause.filter(|_| runtime.poll_stale(now));
    }
    runtime.report_deferred();
    counters::release_hooks();
    sycl::xpti::look_for_other_subscribers();
    completions::leave_for_others();
    drain::sweep();
    if Views::ANY.is_on() {
        pause = Some(Duration::from_nanos(SETTINGS.sweep_period).min(HOUSEKEEPING));
    }
    internal::report_losses();
    internal::thread_is_working(pause.is_some());
    match pause {
        Some(time) => Pause::For(time),
        None if runtime.may_release_later() => Pause::UntilWoken,
        None => Pause::UntilStarted,
    }
}

/// After a collection outside the hooks.
fn tell_subscribers() {
    if !client::is_inside_callback() {
        completions::announce(0);
        internal::report_losses();
    }
}

/// Waits for the background thread to leave the driver, which is about to be torn down.
fn finish_housekeeping() {
    if let Some(runtime) = RUNTIME.get() {
        drop(runtime.switch.try_lock_for(Duration::from_secs(1)));
    }
}

pub fn set_callbacks(callbacks: Callbacks) -> Result<()> {
    started()?;
    let callbacks = callbacks.for_their_reader();
    drain::set_callbacks(callbacks)?;
    Views::HYBRID.switch(callbacks.layout != Layout::Current);
    Ok(())
}

pub fn set_clock(clock: Clock) -> Result<()> {
    process::unless_forked(|| {
        if let Some(runtime) = RUNTIME.get() {
            runtime.with_driver(|| collect::all(runtime.gpu));
            tell_subscribers();
        }
        drain::set_clock(clock)
    })
}

pub fn check_can_start_late() -> Result<()> {
    if started()?.can_start_late { Ok(()) } else { Err(Error::NoLocalTracing) }
}

pub fn enable(kind: pti_view_kind) -> Result<()> {
    let runtime = started()?;
    match kind {
        _ if !drain::has_callbacks() => return Err(Error::NoCallbacks),
        PTI_VIEW_DEVICE_CPU_KERNEL => return Err(Error::NotImplemented("Tracing CPU kernels")),
        PTI_VIEW_RESERVED => return Err(Error::BadArgument("that view kind is reserved")),
        // Clients set their filters after each enable, and count on starting from all calls.
        PTI_VIEW_DRIVER_API => DRIVER_CALLS.pass_all(),
        PTI_VIEW_RUNTIME_API if !Views::RUNTIME_API.is_on() => RUNTIME_CALLS.pass_all(),
        _ => {}
    }
    start_thread()?;
    runtime.enable(&mut runtime.switch.lock(), Views::of(kind))
}

pub fn disable(kind: pti_view_kind) -> Result<()> {
    if let Some(runtime) = if_started()? {
        runtime.disable(&mut runtime.switch.lock(), Views::of(kind));
        drain::deliver_full_buffers(|| start_thread().is_ok());
        tell_subscribers();
    }
    Ok(())
}

pub fn set_launch_geometry(on: bool) -> Result<()> {
    let runtime = started()?;
    if on {
        start_thread()?;
        return runtime.enable(&mut runtime.switch.lock(), Views::GEOMETRY);
    }
    runtime.disable(&mut runtime.switch.lock(), Views::GEOMETRY);
    Ok(())
}

pub fn unfinished() -> Result<u64> {
    Ok(if_started()?.map_or(0, |runtime| collect::unfinished(runtime.gpu) as u64))
}

/// A forked child has nothing of its own to deliver.
pub fn flush() -> Result<()> {
    if let Ok(Some(runtime)) = if_started()
        && !client::is_inside_callback()
    {
        os::prepare_to_wait();
        runtime.with_driver(|| runtime.switch.try_lock().map(|mut switch| switch.repair()));
        runtime.with_driver(|| collect::all(runtime.gpu));
        drain::flush();
        tell_subscribers();
        runtime.check_lists_were_known()?;
    }
    Ok(())
}
