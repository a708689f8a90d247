//! The kernels with which the driver copies, fills and reads timestamps on a compute engine.
//! They are told by their code, and their work is done without running it.

mod catalog;
mod zebin;

pub use catalog::recognise;

use crate::memory::AddressSpace;
use crate::self_test::SelfTest;
use crate::work::{Rows, Work};
use catalog::Builtin;
use std::ops::Range;

/// What a walker gives its kernel.
pub struct Launch {
    /// The start of the arguments.
    pub inline_data: Vec<u8>,
    /// The address of the rest.
    pub indirect_data: u64,
    /// The work-items along each axis.
    pub items: [u64; 3],
}

impl Launch {
    fn payload(&self, place: Range<usize>, memory: &AddressSpace) -> Vec<u8> {
        let mut payload = self.inline_data.clone();
        payload.resize(place.end.max(self.inline_data.len()), 0);
        memory.read(self.indirect_data, &mut payload[self.inline_data.len()..]);
        payload[place].to_vec()
    }
}

/// Takes a launch for that of the self-test's kernel. The compiler puts its two arguments after
/// the global offset and the group size.
pub fn self_test(launch: &Launch, memory: &AddressSpace) -> SelfTest {
    let [words, rounds] = [24..32, 32..36].map(|at| little_endian(&launch.payload(at, memory)));
    SelfTest { words, count: launch.items[0], rounds: rounds as u32 }
}

/// The size of the `uint4` that a work-item moves in the aligned middle of a buffer.
const VECTOR_BYTES: u64 = 16;

pub fn work(builtin: &Builtin, launch: &Launch, memory: &AddressSpace) -> Work {
    let arguments = Arguments { builtin, launch, memory };
    let argument = |index| arguments.number(index);
    let items = launch.items[0];
    let copy = |element| Work::Copy {
        to: Rows::single(argument(0) + argument(3)),
        from: Rows::single(argument(1) + argument(4)),
        size: [argument(2) * element, 1, 1],
    };
    let fill = |pattern, element| Work::Fill {
        to: Rows::single(argument(0) + argument(1)),
        pattern,
        size: [items * element, 1, 1],
    };
    let fill_from_memory = |element| {
        let mut pattern = vec![0; (argument(3).min(items) * element) as usize];
        memory.read(argument(2), &mut pattern);
        fill(pattern, element)
    };
    let query = |offsets| Work::TimestampQuery {
        events: argument(0),
        count: items,
        to: argument(1),
        offsets,
    };
    match builtin.name.as_str() {
        "CopyBufferToBufferSideRegion" => copy(1),
        "CopyBufferToBufferMiddleRegion" => copy(VECTOR_BYTES),
        "CopyBufferRectBytes2d" | "CopyBufferRectBytes3d" => Work::Copy {
            from: arguments.rows(0, 2, 4),
            to: arguments.rows(1, 3, 5),
            size: launch.items,
        },
        "FillBufferImmediate" => fill(arguments.bytes(2), VECTOR_BYTES),
        "FillBufferImmediateLeftOver" => fill(vec![argument(2) as u8], 1),
        "FillBufferMiddle" => fill_from_memory(4),
        "FillBufferLeftLeftover" | "FillBufferRightLeftover" => fill_from_memory(1),
        "QueryKernelTimestamps" => query(None),
        "QueryKernelTimestampsWithOffsets" => query(Some(argument(2))),
        name if name.contains("Image") => Work::ImageCopy,
        name => fatal!("the driver's kernel {name} is not imitated"),
    }
}

struct Arguments<'a> {
    builtin: &'a Builtin,
    launch: &'a Launch,
    memory: &'a AddressSpace,
}

impl Arguments<'_> {
    fn bytes(&self, index: usize) -> Vec<u8> {
        let Some(place) = self.builtin.arguments.get(&index) else {
            fatal!("the driver's kernel {} has no argument {index}", self.builtin.name)
        };
        self.launch.payload(place.clone(), self.memory)
    }

    fn number(&self, index: usize) -> u64 {
        little_endian(&self.bytes(index))
    }

    /// One side of a copy of a region, from the indices of its three arguments. The origin and the
    /// pitches are vectors of 4 and 2 numbers for three axes, and of 2 and 1 for two.
    fn rows(&self, buffer: usize, origin: usize, pitches: usize) -> Rows {
        let pitch_count = if self.builtin.name.ends_with("3d") { 2 } else { 1 };
        let (origin, pitches) = (self.bytes(origin), self.bytes(pitches));
        let width = pitches.len() / pitch_count;
        let at = |vector: &[u8], n| vector.chunks(width).nth(n).map_or(0, little_endian);
        let (pitch, slice_pitch) = (at(&pitches, 0), at(&pitches, 1));
        let offset = at(&origin, 0) + at(&origin, 1) * pitch + at(&origin, 2) * slice_pitch;
        Rows { start: self.number(buffer) + offset, pitch, slice_pitch }
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |number, byte| number << 8 | u64::from(*byte))
}
