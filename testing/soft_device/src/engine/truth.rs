//! The ground truth: what really ran, and when.

use super::{Command, Lane, Operation, Times};
use crate::config;
use parking_lot::Mutex;
use soft_device_control::{Executed, settings};
use std::ffi::CStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static ON: LazyLock<AtomicBool> =
    LazyLock::new(|| config::choice(settings::GROUND_TRUTH, &[("0", false), ("1", true)]).into());
static LOG: Mutex<Vec<Executed<&CStr>>> = Mutex::new(Vec::new());

pub fn switch(on: bool) {
    ON.store(on, Relaxed);
}

pub fn is_on() -> bool {
    ON.load(Relaxed)
}

pub fn take() -> Vec<Executed<&'static CStr>> {
    std::mem::take(&mut LOG.lock())
}

pub(super) fn log(lane: &Lane, command: &Command, times: &Times) {
    if is_on()
        && let Some((kind, bytes)) = command.operation.kind_and_bytes()
    {
        LOG.lock().push(Executed {
            kind,
            name: command.operation.launches().first().map_or(c"", |launch| launch.name),
            list: command.list,
            queue: if command.queue == 0 { lane.handle } else { command.queue },
            device: lane.device,
            bytes: bytes as u64,
            address: match &command.operation {
                Operation::Copy { from, .. } => *from as u64,
                Operation::QueryTimestamps(query) => {
                    query.destinations.first().map_or(0, |to| *to as u64)
                }
                _ => 0,
            },
            signal_event: command.signal.as_ref().map_or(0, |signal| signal.event),
            start_ns: times.start_ns,
            end_ns: times.end_ns,
        });
    }
}
