//! The records of one device, divided into the client's collection buffers. Only the requested
//! values are kept, but a record counts for as much as in Intel's library, so buffers fill alike.

use crate::abi::pti_metrics_scope_record_t;
use crate::driver::QueueHandle;
use crate::metrics::budget::Reservation;
use crate::names::Name;
use std::collections::VecDeque;

/// What a record counts for beyond its raw report.
const RECORD_OVERHEAD: usize = 72;

#[derive(Clone, Copy)]
pub struct KernelRun {
    pub id: u64,
    pub queue: Option<QueueHandle>,
    pub name: Name,
}

pub struct ScopeRecords {
    /// Values for each kernel.
    pub width: usize,
    pub kernels: VecDeque<KernelRun>,
    pub values: VecDeque<u64>,
}

impl ScopeRecords {
    pub(super) fn new(width: usize) -> Self {
        Self { width, kernels: VecDeque::new(), values: VecDeque::new() }
    }

    /// The bytes of a record in the client's buffer.
    pub(super) fn record_size(&self) -> usize {
        size_of::<pti_metrics_scope_record_t>() + self.width * size_of::<u64>()
    }

    pub fn size(&self) -> usize {
        self.kernels.len() * self.record_size()
    }

    /// The first records that fit into `size` bytes.
    pub fn fitting(&self, size: usize) -> Self {
        let count = self.kernels.len().min(size / self.record_size());
        Self {
            width: self.width,
            kernels: self.kernels.range(..count).copied().collect(),
            values: self.values.range(..count * self.width).copied().collect(),
        }
    }

    /// The bytes of a record in our memory, where a queue can have twice the room that it uses.
    fn record_cost(&self) -> usize {
        2 * (size_of::<KernelRun>() + self.width * size_of::<u64>())
    }
}

pub struct CollectionBuffer {
    pub token: usize,
    pub accounted: usize,
    pub records: ScopeRecords,
    reservation: Reservation,
}

/// The buffers of one device. None is empty, and their tokens are consecutive.
pub struct CollectionBuffers {
    pub all: VecDeque<CollectionBuffer>,
    next_token: usize,
}

impl CollectionBuffers {
    pub fn new(first_token: usize) -> Self {
        Self { all: VecDeque::new(), next_token: first_token }
    }

    pub fn find(&self, token: usize) -> Option<&CollectionBuffer> {
        self.all.get(token.checked_sub(self.all.front()?.token)?)
    }

    /// Adds a record, unless the memory limit is reached, and says whether it did.
    pub fn add(
        &mut self,
        kernel: KernelRun,
        values: &[u64],
        raw_size: usize,
        capacity: usize,
    ) -> bool {
        let accounted = raw_size + RECORD_OVERHEAD;
        let open = self.all.pop_back_if(|last| last.accounted + accounted <= capacity);
        let (records, reservation) = (ScopeRecords::new(values.len()), Reservation::default());
        let mut buffer = open.unwrap_or(CollectionBuffer {
            token: self.next_token,
            accounted: 0,
            records,
            reservation,
        });
        // A new buffer's queues start with room for four records.
        let cost = buffer.records.record_cost();
        let added = buffer.reservation.grow(if buffer.accounted == 0 {
            2 * (cost + size_of::<CollectionBuffer>())
        } else {
            cost
        });
        if added {
            buffer.accounted += accounted;
            buffer.records.kernels.push_back(kernel);
            buffer.records.values.extend(values);
        }
        if buffer.accounted > 0 {
            self.next_token = buffer.token + 1;
            self.all.push_back(buffer);
        }
        added
    }

    /// Moves the oldest records to `taken`, until that has `most`.
    pub fn take_into(&mut self, taken: &mut ScopeRecords, most: usize) {
        while taken.kernels.len() < most
            && let Some(CollectionBuffer { accounted, records, reservation, .. }) =
                self.all.front_mut()
        {
            let count = records.kernels.len().min(most - taken.kernels.len());
            *accounted -= *accounted / records.kernels.len() * count;
            reservation.shrink(count * records.record_cost());
            taken.kernels.extend(records.kernels.drain(..count));
            taken.values.extend(records.values.drain(..count * records.width));
            self.all.pop_front_if(|first| first.records.kernels.is_empty());
        }
    }
}
