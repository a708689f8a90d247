//! The reading side: rings into the client's buffers, on whichever thread holds the lock.

use super::client_time::ClientClock;
use super::encode::Encoder;
use super::event::{DeviceEvent, HostEvent};
use super::ring::{Backlog, Channel, Reader};
use super::status::Status;

/// What a drain reads, and what it tells of its progress.
pub struct Sources<'a> {
    pub host: &'a Channel<HostEvent>,
    pub device: &'a Channel<DeviceEvent>,
    pub backlog: &'a Backlog,
    pub clock: &'a ClientClock,
    pub status: &'a Status,
}

pub struct Drain {
    host: Reader<HostEvent>,
    device: Reader<DeviceEvent>,
    /// `None` while the client has no callbacks. Events are dropped then.
    pub encoder: Option<Box<Encoder>>,
    /// Records were written since the last flush.
    pub is_unflushed: bool,
}

impl Drain {
    pub const fn new() -> Self {
        Self { host: Reader::new(), device: Reader::new(), encoder: None, is_unflushed: false }
    }

    /// Fixes which events the next read covers, and counts them. The device rings come first.
    pub fn mark(&mut self, sources: &Sources) -> usize {
        self.device.mark(sources.device) + self.host.mark(sources.host)
    }

    /// Encodes all events so far, but starts no further ring once `proceed` says no.
    ///
    /// It marks the device rings first and reads them last. An operation may be collected by another
    /// thread than the one that appended it, and still never precedes that call's records.
    pub fn sweep(&mut self, sources: &Sources, proceed: impl Fn() -> bool) {
        let marked = self.mark(sources);
        let proceed = || {
            sources.status.advance();
            proceed()
        };
        let Some(encoder) = self.encoder.as_deref_mut() else {
            self.host.read(sources.backlog, proceed, |_| {});
            return self.device.read(sources.backlog, proceed, |_| {});
        };
        if marked > 0 {
            encoder.time = sources.clock.compare();
            self.is_unflushed = true;
        }
        let is_reused = sources.status.is_reusable();
        self.host.read(sources.backlog, proceed, |event| {
            if !(is_reused && encoder.is_stray(event)) {
                encoder.host(event);
            }
        });
        self.device.read(sources.backlog, proceed, |event| encoder.device(event));
    }

    /// The same, and then hands the buffer over if it is full.
    pub fn deliver(&mut self, sources: &Sources, proceed: impl Fn() -> bool) {
        self.sweep(sources, proceed);
        self.encoder.iter_mut().for_each(|encoder| encoder.outbox.deliver_if_full());
    }

    /// Whether the events that are waiting could fill the buffer, or need one.
    pub fn is_behind(&mut self, sources: &Sources) -> bool {
        /// More than the records of any one event take, with their external ids.
        const MOST_BYTES: usize = 2_048;
        let waiting = self.mark(sources);
        let outbox = self.encoder.as_ref().map(|encoder| &encoder.outbox);
        outbox.is_some_and(|outbox| waiting * MOST_BYTES > outbox.room() || outbox.is_full())
    }
}
