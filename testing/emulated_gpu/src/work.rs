//! What a walker or a blit does to memory.

use crate::commands::pipeline::timestamp_packet as packet;
use crate::memory::AddressSpace;
use crate::self_test::SelfTest;
use emulated_gpu_control::OperationKind;
use std::ops::Range;

pub enum Work {
    /// A program's kernel, which computes nothing unless it is the self-test's.
    Kernel {
        code: u64,
        groups: u64,
        self_test: Option<SelfTest>,
    },
    /// `size` is the bytes of a row, the rows and the slices.
    Copy {
        to: Rows,
        from: Rows,
        size: [u64; 3],
    },
    Fill {
        to: Rows,
        pattern: Vec<u8>,
        size: [u64; 3],
    },
    /// It moves nothing, because the layouts of images are not emulated.
    ImageCopy,
    /// Gathers the times of `count` events. With `offsets`, each result has a place of its own.
    TimestampQuery {
        events: u64,
        count: u64,
        to: u64,
        offsets: Option<u64>,
    },
}

/// Where the rows of a box of bytes lie.
#[derive(Clone, Copy)]
pub struct Rows {
    pub start: u64,
    pub pitch: u64,
    pub slice_pitch: u64,
}

impl Rows {
    pub fn single(start: u64) -> Self {
        Self::flat(start, 0)
    }

    pub fn flat(start: u64, pitch: u64) -> Self {
        Self { start, pitch, slice_pitch: 0 }
    }

    fn addresses(self, [_, rows, slices]: [u64; 3]) -> impl Iterator<Item = u64> {
        let row = move |y, z| self.start + y * self.pitch + z * self.slice_pitch;
        (0..slices).flat_map(move |z| (0..rows).map(move |y| row(y, z)))
    }
}

/// The qwords with which the driver describes an event to its query kernel.
mod queried_event {
    pub const PACKETS: u64 = 0;
    pub const PACKET_COUNT: u64 = 8;
    pub const SIZE: u64 = 24;
}

impl Work {
    pub fn kind(&self) -> OperationKind {
        match self {
            Self::Kernel { .. } => OperationKind::Kernel,
            Self::Copy { .. } => OperationKind::Copy,
            Self::Fill { .. } => OperationKind::Fill,
            Self::ImageCopy => OperationKind::ImageCopy,
            Self::TimestampQuery { .. } => OperationKind::TimestampQuery,
        }
    }

    /// Where a copy or a fill starts to write, and as many bytes from there as it writes.
    pub fn destination(&self) -> Option<Range<u64>> {
        let (Self::Copy { to, size, .. } | Self::Fill { to, size, .. }) = self else { return None };
        Some(to.start..to.start + size.iter().product::<u64>())
    }

    pub fn perform(&self, memory: &AddressSpace) {
        match *self {
            Self::Kernel { self_test: Some(ref kernel), .. } => kernel.perform(memory),
            Self::Kernel { .. } | Self::ImageCopy => {}
            Self::Copy { to, from, size } => {
                let rows = to.addresses(size).zip(from.addresses(size));
                rows.for_each(|(to, from)| memory.copy(to, from, size[0]));
            }
            Self::Fill { to, ref pattern, size } => {
                to.addresses(size).for_each(|to| memory.fill(to, pattern, size[0]));
            }
            Self::TimestampQuery { events, count, to, offsets } => {
                for index in 0..count {
                    let times = event_times(memory, events + index * queried_event::SIZE);
                    // A `ze_kernel_timestamp_result_t` has the global times, then the context's.
                    let result = [times, times]
                        .as_flattened()
                        .iter()
                        .flat_map(|t| t.to_le_bytes())
                        .collect::<Vec<u8>>();
                    let in_turn = index * result.len() as u64;
                    let offset = offsets.map_or(in_turn, |all| memory.load_qword(all + index * 8));
                    memory.write(to + offset, &result);
                }
            }
        }
    }
}

/// The first start and the last end in an event's packets.
fn event_times(memory: &AddressSpace, event: u64) -> [u64; 2] {
    let first = memory.load_qword(event + queried_event::PACKETS);
    let count = memory.load_qword(event + queried_event::PACKET_COUNT).max(1);
    let times =
        |field| (0..count).map(move |n| memory.load_qword(first + n * packet::SIZE + field));
    [
        times(packet::GLOBAL_START).fold(u64::MAX, u64::min),
        times(packet::GLOBAL_END).fold(0, u64::max),
    ]
}
