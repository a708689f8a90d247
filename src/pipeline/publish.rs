//! The writing side: any thread puts events into rings of its own.

use super::event::{Call, DeviceEvent, Engine, HostEvent, Operation};
use super::ring::{Backlog, Channel, Writer};
use super::worker;
use crate::abi::pti_view_kind;
use crate::filter::Views;
use crate::os::per_thread;
use crate::{client, correlation};
use std::cell::RefCell;
use std::time::{Duration, Instant};

static BACKLOG: Backlog = Backlog::new();
pub(super) static HOST: Channel<HostEvent> = Channel::new(&BACKLOG);
pub(super) static DEVICE: Channel<DeviceEvent> = Channel::new(&BACKLOG);

/// Above this backlog, threads give the drain time to catch up.
const COMFORTABLE_BACKLOG: usize = 2 << 20;
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

struct Writers {
    host: Writer<HostEvent>,
    device: Writer<DeviceEvent>,
    /// Half a ring was written since the thread last checked the backlog.
    busy: bool,
}

impl Default for Writers {
    fn default() -> Self {
        Self { host: Writer::new(&HOST), device: Writer::new(&DEVICE), busy: false }
    }
}

per_thread!(static WRITERS: RefCell<Writers>);

#[inline(always)]
fn write(events: impl FnOnce(&mut Writers) -> bool) {
    WRITERS.with(
        #[inline(always)]
        |writers| {
            let writers = &mut *writers.borrow_mut();
            if events(writers) {
                writers.busy = true;
                worker::wake();
            }
        },
    );
}

#[inline(always)]
pub fn host(event: HostEvent) {
    write(
        #[inline(always)]
        |writers| writers.host.write(1, |_| event),
    );
}

#[inline(never)]
pub fn device(operation: &Operation, engine: &Engine, submitted: u64, start: u64, end: u64) {
    // Copied field by field, the event is made in the ring and not on the stack.
    let event = |_| DeviceEvent {
        operation: *operation,
        engine: Engine { ..*engine },
        submitted,
        start,
        end,
    };
    write(|writers| writers.device.write(1, event));
}

#[inline(never)]
pub fn api(view: pti_view_kind, call: &Call) {
    with_external_ids(|| HostEvent::Api { view, call: *call }, call.correlation);
}

/// A call's event, in one group with the external ids that are current on this thread.
#[inline(always)]
pub fn with_external_ids(event: impl Fn() -> HostEvent, correlation: u32) {
    if !Views::EXTERNAL.is_on() {
        return write(
            #[inline(always)]
            |writers| writers.host.write(1, |_| event()),
        );
    }
    correlation::with_external_ids(|ids| {
        let count = ids.count();
        let mut current = ids.take_current();
        let group = |following: usize| match current.next() {
            Some((kind, id)) => {
                HostEvent::External { kind, id, correlation, following: following as u32 - 1 }
            }
            None => event(),
        };
        write(|writers| writers.host.write(count + 1, group));
    });
}

pub fn overhead(api: u32, start: u64, end: u64) {
    host(HostEvent::Overhead { api, thread: correlation::thread_id(), start, end });
}

/// Slows a thread that outruns the drain, so that memory stays flat. Call it with no lock held.
#[inline]
pub fn keep_pace() {
    if BACKLOG.bytes() > COMFORTABLE_BACKLOG {
        pause();
    }
}

/// At most once for each half ring, and only until the drain is seen to be stuck: a stalled
/// consumer costs memory, and then records, but never stops the program.
#[cold]
fn pause() {
    let busy = WRITERS.with(|writers| std::mem::take(&mut writers.borrow_mut().busy));
    if !busy || client::is_inside_callback() || worker::is_stalled() {
        return;
    }
    let (began, progress) = (Instant::now(), worker::progress());
    while BACKLOG.bytes() > COMFORTABLE_BACKLOG {
        if began.elapsed() > LONGEST_PAUSE {
            return worker::stalled_at(progress);
        }
        std::thread::sleep(Duration::from_micros(100));
    }
}
