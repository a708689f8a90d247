//! The commands of the copy engine. A width, a height or a pitch is stored as one less.

use super::{Field, bits, qword};

pub const OPCODE: Field = bits(0, 22, 28);

/// `XY_BLOCK_COPY_BLT`, which copies from or to an image.
pub const BLOCK_COPY: u64 = 0x41;

pub mod mem_copy {
    use super::*;
    pub const OPCODE: u64 = 0x5a;
    pub const HAS_ROWS: Field = bits(0, 17, 18);
    pub const WIDTH: Field = bits(1, 0, 23);
    pub const HEIGHT: Field = bits(2, 0, 17);
    pub const SOURCE_PITCH: Field = bits(3, 0, 17);
    pub const DESTINATION_PITCH: Field = bits(4, 0, 17);
    pub const SOURCE: Field = qword(5);
    pub const DESTINATION: Field = qword(7);
}

pub mod mem_set {
    use super::*;
    pub const OPCODE: u64 = 0x5b;
    pub const HAS_ROWS: Field = bits(0, 17, 18);
    pub const WIDTH: Field = bits(1, 0, 23);
    pub const HEIGHT: Field = bits(2, 0, 17);
    pub const PITCH: Field = bits(3, 0, 17);
    pub const DESTINATION: Field = qword(4);
    pub const BYTE: Field = bits(6, 24, 31);
}
