//! The reading side: rings into the client's buffers, on whichever thread holds the lock.

use super::encode::Encoder;
use super::event::{DeviceEvent, HostEvent};
use super::ring::Reader;
use super::{catch_up, publish, worker};
use crate::client::{self, Callbacks, Clock};
use crate::error::{Error, Result};
use crate::filter::Views;
use once_cell::sync::Lazy;
use parking_lot::{Mutex, MutexGuard};
use std::sync::atomic::{AtomicBool, Ordering::*};
use std::time::Duration;

struct Drain {
    host: Reader<HostEvent>,
    device: Reader<DeviceEvent>,
    encoder: Encoder,
    /// Records were written since the last flush.
    unflushed: bool,
}

static DRAIN: Lazy<Mutex<Drain>> = Lazy::new(|| {
    let (host, device) = (Reader::new(&publish::HOST), Reader::new(&publish::DEVICE));
    Mutex::new(Drain { host, device, encoder: Encoder::new(), unflushed: false })
});
static HAS_CALLBACKS: AtomicBool = AtomicBool::new(false);

impl Drain {
    /// Marks the device rings first and reads them last. An operation may be collected by another
    /// thread than the one that appended it, and still never precedes that call's records.
    fn sweep(&mut self, proceed: impl Fn() -> bool) {
        let marked = self.device.mark() + self.host.mark();
        if marked > 0 {
            self.encoder.time.compare_clocks();
            self.unflushed = true;
        }
        let proceed = || {
            worker::advance();
            proceed()
        };
        self.host.read(proceed, |event| self.encoder.host(event));
        self.device.read(proceed, |event| self.encoder.device(event));
    }

    /// Whether the events that are waiting could fill the buffer, or need one.
    fn is_behind(&mut self) -> bool {
        /// More than the records of any one event take, with their external ids.
        const MOST_BYTES: usize = 2_048;
        let (waiting, outbox) = (self.device.mark() + self.host.mark(), &self.encoder.outbox);
        waiting * MOST_BYTES > outbox.room() || outbox.is_full()
    }
}

/// Callbacks run under the lock, so a call from inside one must not ask for it.
fn lock() -> Result<MutexGuard<'static, Drain>> {
    if client::is_inside_callback() { Err(Error::InsideCallback) } else { Ok(DRAIN.lock()) }
}

pub fn has_callbacks() -> bool {
    HAS_CALLBACKS.load(Acquire)
}

pub fn set_callbacks(callbacks: Callbacks) -> Result<()> {
    let mut drain = lock()?;
    // Earlier records belong in the earlier buffer.
    drain.sweep(|| true);
    drain.encoder.outbox.set_callbacks(callbacks)?;
    drain.encoder.time.compare_clocks();
    HAS_CALLBACKS.store(true, Release);
    catch_up::resume();
    Ok(())
}

/// Records made so far keep the old clock.
pub fn set_clock(clock: Clock) -> Result<()> {
    let mut drain = lock()?;
    drain.sweep(|| true);
    drain.encoder.time.change_clock(clock);
    Ok(())
}

/// Delivers everything published so far and returns the buffer, on the caller's thread.
pub fn flush() {
    if let Ok(mut drain) = lock() {
        drain.sweep(|| true);
        drain.encoder.outbox.hand_back();
        drain.unflushed = false;
        if !Views::EXTERNAL.is_on() {
            drain.encoder.externals.forget();
        }
        catch_up::resume();
    }
}

/// The background thread's round. With all views off the client expects no calls after its disable
/// has returned, so late records wait for its next flush.
pub fn sweep() {
    catch_up::serve(|is_awaited| {
        if is_awaited || Views::ANY.is_on() {
            let running = || !worker::is_stopped();
            let mut drain = DRAIN.lock();
            if running() {
                drain.sweep(running);
                drain.encoder.outbox.deliver_if_full();
            }
            // A waiting flush goes next, however busy the rings are.
            MutexGuard::unlock_fair(drain);
        }
    });
}

/// For the end of a disable: hands over every full buffer. That also leaves a buffer out if records
/// are waiting, and PyTorch flushes only then. `start_thread` says whether the drain's thread runs.
pub fn deliver_full_buffers(start_thread: impl FnOnce() -> bool) {
    if client::is_inside_callback() || DRAIN.try_lock().is_some_and(|mut it| !it.is_behind()) {
        return;
    }
    if catch_up::can_wait() && start_thread() {
        catch_up::wait();
    } else if let Some(mut drain) = DRAIN.try_lock_for(Duration::from_secs(1)) {
        drain.sweep(|| true);
        drain.encoder.outbox.deliver_if_full();
    }
}

/// At exit the client's state may be gone, so from now on only its own calls reach it.
pub fn stop() {
    worker::stop();
    if !client::is_inside_callback()
        && let Some(mut drain) = DRAIN.try_lock_for(Duration::from_secs(1))
        && (drain.unflushed || drain.host.mark() + drain.device.mark() > 0)
    {
        log::warn!(
            "the program is exiting with unflushed records: call ptiFlushAllViews before it exits"
        );
    }
}
