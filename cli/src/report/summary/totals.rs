//! Adds the records up.

use super::busy::{Busy, Intervals};
use crate::report::trace::{DeviceId, NameId, Process};
use anyhow::{Context, Result};
use pti_capture::{Call, CallKind, Memory, Operation, OperationKind, Record};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

const NO_SCRATCH: &str = "cannot use a temporary file; TMPDIR chooses its folder";

#[derive(Default)]
pub struct Summary {
    pub kernels: FxHashMap<NameId, Tally>,
    pub transfers: FxHashMap<Transfer, Tally>,
    pub calls: FxHashMap<(CallKind, NameId), Tally>,
    intervals: Intervals,
    /// How many kernels, copies and fills each device ran.
    pub operations: FxHashMap<DeviceId, u64>,
    pub samples: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Transfer {
    Copy { source: Memory, destination: Memory },
    BetweenPeers,
    Fill { destination: Memory },
}

/// The records of one row.
#[derive(Clone, Copy)]
pub struct Tally {
    pub count: u64,
    pub total: u128,
    pub min: u64,
    pub max: u64,
    pub bytes: u128,
}

impl Summary {
    pub fn add(&mut self, process: &Process, record: &Record) -> Result<()> {
        match record {
            Record::Operation(operation) => return self.add_operation(process, operation),
            Record::Call(call) => self.add_call(process, call),
            Record::Sample(_) => self.samples += 1,
            _ => {}
        }
        Ok(())
    }

    /// Takes the operations' intervals, and tells from them how busy each device was.
    pub fn take_busy(&mut self) -> Result<BTreeMap<DeviceId, Busy>> {
        std::mem::take(&mut self.intervals).unite().context(NO_SCRATCH)
    }

    fn add_operation(&mut self, process: &Process, operation: &Operation) -> Result<()> {
        let (source, destination) = (operation.source(), operation.destination());
        let mut transfer = |transfer| {
            self.transfers
                .entry(transfer)
                .or_default()
                .merge(&Tally::of(operation.duration, operation.bytes))
        };
        match operation.kind() {
            OperationKind::Kernel => {
                self.kernels
                    .entry(process.name(operation.name))
                    .or_default()
                    .merge(&Tally::of(operation.duration, 0));
            }
            OperationKind::Copy if operation.peer != 0 => transfer(Transfer::BetweenPeers),
            OperationKind::Copy => transfer(Transfer::Copy { source, destination }),
            OperationKind::Fill => transfer(Transfer::Fill { destination }),
            // A barrier only waits.
            OperationKind::Barrier | OperationKind::Unknown => return Ok(()),
        }
        let Some(device) = process.device_of_queue(operation.queue) else { return Ok(()) };
        *self.operations.entry(device).or_default() += 1;
        let end = operation.start.saturating_add(operation.duration);
        self.intervals.add(device, operation.start, end).context(NO_SCRATCH)
    }

    fn add_call(&mut self, process: &Process, call: &Call) {
        let kind = match call.kind() {
            CallKind::Wait => CallKind::Driver,
            kind => kind,
        };
        let tally = self.calls.entry((kind, process.name(call.name))).or_default();
        tally.merge(&Tally::of(call.duration, call.bytes_sent));
    }
}

impl Default for Tally {
    fn default() -> Self {
        Self { count: 0, total: 0, min: u64::MAX, max: 0, bytes: 0 }
    }
}

impl Tally {
    fn of(duration: u64, bytes: u64) -> Self {
        Self { count: 1, total: duration.into(), min: duration, max: duration, bytes: bytes.into() }
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.total += other.total;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.bytes += other.bytes;
    }
}
