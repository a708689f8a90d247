//! The work of the thread that empties the driver's buffers.

use crate::driver;
use crate::error::{Error, Result};
use crate::os::{Background, Pause};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::time::Duration;

pub trait SampleSource: Send {
    /// Reads what is waiting. Gives the pause before the next read, or `None` once it is closed.
    fn poll(&mut self) -> Option<Duration>;
}

static METRICS_THREAD: Background = Background::new("pti-metrics");
/// The open sources. It is locked while they are polled, so take it with no source locked.
static SOURCES: Mutex<Vec<Weak<Mutex<dyn SampleSource>>>> = Mutex::new(Vec::new());
static STOPPED: AtomicBool = AtomicBool::new(false);

/// Polls a source that has just been opened, until it is closed or dropped.
pub fn watch<S: SampleSource + 'static>(source: &Arc<Mutex<S>>) -> Result<()> {
    METRICS_THREAD.start(|| driver::muted(poll_sources)).map_err(Error::NoThread)?;
    let source: Arc<Mutex<dyn SampleSource>> = source.clone();
    let (source, mut sources) = (Arc::downgrade(&source), SOURCES.lock());
    sources.retain(|other| !other.ptr_eq(&source));
    sources.push(source);
    METRICS_THREAD.wake();
    Ok(())
}

fn poll_sources() -> Pause {
    let mut pauses = Vec::new();
    SOURCES.lock().retain(|source| {
        let pause = source
            .upgrade()
            .filter(|_| !STOPPED.load(SeqCst))
            .and_then(|source| source.lock().poll());
        pauses.extend(pause);
        pause.is_some()
    });
    pauses.into_iter().min().map_or(Pause::UntilStarted, Pause::For)
}

/// Stops polling at exit, and waits for the thread to leave the driver before that is torn down.
pub fn stop_sampling() {
    STOPPED.store(true, SeqCst);
    drop(SOURCES.try_lock_for(Duration::from_secs(1)));
}
