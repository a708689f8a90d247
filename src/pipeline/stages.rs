//! The stages of one client's pipeline, and the calls that drive them. Clients share none of it, so
//! one whose callbacks are slow holds up no other.

use super::catch_up::CatchUp;
use super::client_time::ClientClock;
use super::drain::{Drain, Sources};
use super::encode::Encoder;
use super::event::{DeviceEvent, HostEvent};
use super::outbox::Outbox;
use super::ring::{Backlog, Channel};
use super::status::Status;
use crate::callbacks::{self, BufferCallbacks, Clock};
use crate::demand::{ClientSet, Views};
use crate::error::{Error, Result};
use crate::loss::{self, Losses};
use crate::os::Background;
use parking_lot::{Mutex, MutexGuard};
use std::sync::atomic::{AtomicBool, Ordering::*};
use std::time::{Duration, Instant};

/// Above this backlog, threads give the drain time to catch up.
const COMFORTABLE_BACKLOG: usize = 2 << 20;
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// The longest wait for the drain's lock, where a blocked callback must not block the caller.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Pipeline {
    pub(super) host: Channel<HostEvent>,
    pub(super) device: Channel<DeviceEvent>,
    pub(super) backlog: Backlog,
    pub clock: ClientClock,
    /// The thread that sweeps it.
    pub thread: Background,
    /// The client's callbacks run under this lock.
    drain: Mutex<Drain>,
    has_callbacks: AtomicBool,
    catch_up: CatchUp,
    status: Status,
}

/// Whether some pipeline may have so much backlog that writers should pause.
#[inline]
pub fn may_be_behind() -> bool {
    Backlog::of_all() > COMFORTABLE_BACKLOG
}

impl Pipeline {
    pub const fn new(client: ClientSet) -> Self {
        Self {
            host: Channel::new(),
            device: Channel::new(),
            backlog: Backlog::new(),
            clock: ClientClock::new(),
            thread: Background::new("pti-drain"),
            drain: Mutex::new(Drain::new()),
            has_callbacks: AtomicBool::new(false),
            catch_up: CatchUp::new(),
            status: Status::new(client),
        }
    }

    pub fn losses(&self) -> &Losses {
        &self.status.losses
    }

    pub fn has_callbacks(&self) -> bool {
        self.has_callbacks.load(Acquire)
    }

    fn sources(&self) -> Sources<'_> {
        let Self { host, device, backlog, clock, status, .. } = self;
        Sources { host, device, backlog, clock, status }
    }

    /// Locks the drain, and encodes all events so far. A callback may hold this or another
    /// client's lock, so a call from inside one is refused.
    fn swept(&self) -> Result<MutexGuard<'_, Drain>> {
        if callbacks::is_inside_callback() {
            return Err(Error::InsideCallback);
        }
        let mut drain = self.drain.lock();
        drain.sweep(&self.sources(), || true);
        Ok(drain)
    }

    /// Earlier records go into the earlier buffer, and that goes back to the earlier callbacks.
    pub fn set_callbacks(&'static self, callbacks: BufferCallbacks) -> Result<()> {
        let mut drain = self.swept()?;
        match &mut drain.encoder {
            Some(encoder) => encoder.outbox.set_callbacks(callbacks)?,
            none => {
                let outbox = Outbox::new(callbacks, &self.status)?;
                *none = Some(Box::new(Encoder::new(self.status.client, outbox)));
            }
        }
        // So that the first records lie between two comparisons.
        self.clock.compare();
        self.has_callbacks.store(true, Release);
        self.catch_up.resume();
        Ok(())
    }

    /// Records made so far keep the old clock.
    pub fn set_clock(&self, clock: Clock) -> Result<()> {
        let _drain = self.swept()?;
        self.clock.replace(clock);
        self.clock.compare();
        Ok(())
    }

    /// Readies it for another client: returns the buffer, and forgets the callbacks and the losses.
    pub fn reset(&self, clock: Clock) -> Result<()> {
        let mut drain = self.swept()?;
        self.has_callbacks.store(false, Release);
        drain.encoder.take().into_iter().for_each(|encoder| encoder.outbox.close());
        drain.is_unflushed = false;
        self.clock.replace(clock);
        self.status.losses.clear();
        Ok(())
    }

    /// Delivers everything published so far and returns the buffer, on the caller's thread.
    pub fn flush(&self) -> Result<()> {
        let mut drain = self.swept()?;
        drain.is_unflushed = false;
        if let Some(encoder) = &mut drain.encoder {
            encoder.outbox.hand_back();
            if !Views::EXTERNAL.clients().meets(self.status.client) {
                encoder.externals.forget();
            }
        }
        self.catch_up.resume();
        Ok(())
    }

    /// The same for a thread that must not take the dynamic linker's lock, as the first wait for the
    /// drain's would.
    pub fn deliver(&self) -> Result<()> {
        if callbacks::is_inside_callback() {
            return Err(Error::InsideCallback);
        }
        let mut drain = loop {
            match self.drain.try_lock() {
                Some(drain) => break drain,
                None => std::thread::sleep(Duration::from_micros(200)),
            }
        };
        drain.sweep(&self.sources(), || true);
        drain.encoder.iter_mut().for_each(|encoder| encoder.outbox.hand_back());
        Ok(())
    }

    /// The same once all other threads have been killed. It never waits, and fails if one of them
    /// was at work on this pipeline.
    pub fn deliver_in_shutdown(&self) -> Result<()> {
        let is_whole = !self.drain.is_locked()
            && !self.clock.is_locked()
            && !self.host.is_in_use()
            && !self.device.is_in_use();
        if !is_whole || Views::RECORDS.clients().meets(self.status.client) {
            self.losses().count(loss::PROCESS_ENDED, 1);
        }
        if is_whole || callbacks::is_inside_callback() {
            self.deliver()
        } else {
            Err(Error::ThreadKilled)
        }
    }

    /// The round of its thread. With all views off the client expects no calls after its disable
    /// has returned, so late records wait for its next flush.
    pub fn sweep(&self) {
        self.catch_up.serve(|is_awaited| {
            let is_on = Views::RECORDS.clients().meets(self.status.client);
            if is_awaited || is_on || !self.has_callbacks() {
                let running = || !self.status.is_stopped();
                let mut drain = self.drain.lock();
                if running() && (is_awaited || is_on || drain.encoder.is_none()) {
                    drain.deliver(&self.sources(), running);
                }
                // A waiting flush goes next, however busy the rings are.
                MutexGuard::unlock_fair(drain);
            }
        });
    }

    /// Waits for a whole sweep by its thread. Gives false if the calling thread must not wait.
    pub fn catch_up(&self) -> bool {
        self.catch_up.wait(&self.status, &self.thread)
    }

    /// For the end of a disable: hands over every full buffer. That also leaves a buffer out if
    /// records are waiting, and PyTorch flushes only then. `start_thread` says whether its thread runs.
    pub fn deliver_full_buffers(&self, start_thread: impl FnOnce() -> bool) {
        let is_up_to_date = |mut drain: MutexGuard<Drain>| !drain.is_behind(&self.sources());
        if callbacks::is_inside_callback() || self.drain.try_lock().is_some_and(is_up_to_date) {
            return;
        }
        if !(CatchUp::can_wait(&self.status) && start_thread() && self.catch_up())
            && let Some(mut drain) = self.drain.try_lock_for(PATIENCE)
        {
            drain.deliver(&self.sources(), || true);
        }
    }

    /// Pauses a writer while the backlog is large, but only until the drain is seen to be stuck: a
    /// stalled client costs memory, and then its own records, but never stops the program.
    pub fn wait_for_drain(&self) {
        if callbacks::is_inside_callback() || self.status.is_stalled() {
            return;
        }
        let (began, progress) = (Instant::now(), self.status.progress());
        while self.backlog.bytes() > COMFORTABLE_BACKLOG {
            if began.elapsed() > LONGEST_PAUSE {
                return self.status.stalled_at(progress);
            }
            std::thread::sleep(Duration::from_micros(100));
        }
    }

    /// Ends the sweeps of its thread. At exit the client's state may be gone, so from now on only
    /// its own calls reach it.
    pub fn stop(&self) {
        self.status.stop();
    }

    /// Waits for a sweep that began before [`Self::stop`], and logs what was never flushed.
    pub fn finish(&self) {
        if self.has_callbacks()
            && !callbacks::is_inside_callback()
            && let Some(mut drain) = self.drain.try_lock_for(PATIENCE)
            && (drain.is_unflushed || drain.mark(&self.sources()) > 0)
        {
            log::warn!(
                "the program is exiting with unflushed records: call {} before it exits",
                if !self.status.is_reusable() { "ptiFlushAllViews" } else { "ptixClientClose" }
            );
        }
    }
}
