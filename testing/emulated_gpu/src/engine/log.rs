//! What the GPU has run.

use crate::work::Work;
use emulated_gpu_control::{Counts, Operation};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

/// A kernel may be entered after a prologue of up to this many bytes.
const LONGEST_PROLOGUE: u64 = 256;

#[derive(Default)]
pub struct Log {
    pub counts: Counts,
    pub keeps_operations: bool,
    operations: VecDeque<Operation>,
    /// By the address of the kernel's code.
    labels: BTreeMap<u64, u64>,
}

impl Log {
    pub fn label_kernel(&mut self, address: u64, label: u64) {
        self.labels.insert(address, label);
    }

    pub fn take_operation(&mut self) -> Option<Operation> {
        self.operations.pop_front()
    }

    /// If `continues`, the work is a further part of the queue's last transfer.
    pub(super) fn add(&mut self, queue: u32, work: &Work, time: Range<u64>, continues: bool) {
        if !self.keeps_operations {
            return;
        }
        let (kind, bytes) = (work.kind(), work.destination().map_or(0, |to| to.end - to.start));
        if continues
            && let Some(last) = self.operations.iter_mut().rfind(|last| last.queue == queue)
            && last.kind == kind
        {
            (last.bytes, last.end_ns) = (last.bytes + bytes, time.end);
            return;
        }
        let (label, groups) = match *work {
            Work::Kernel { code, groups, .. } => (self.label_at(code), groups),
            _ => (0, 0),
        };
        let address = match *work {
            Work::Copy { from, .. } => from.start,
            Work::TimestampQuery { to, .. } => to,
            _ => 0,
        };
        let (start_ns, end_ns) = (time.start, time.end);
        self.operations.push_back(Operation {
            kind,
            queue,
            label,
            groups,
            bytes,
            address,
            start_ns,
            end_ns,
        });
    }

    fn label_at(&self, entry: u64) -> u64 {
        let mut near = self.labels.range(entry.saturating_sub(LONGEST_PROLOGUE)..=entry);
        near.next_back().map_or(0, |(_, label)| *label)
    }
}
