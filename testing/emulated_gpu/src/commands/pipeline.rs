//! The commands of the compute pipeline. Those that are not named here only set state.

use super::{Field, bit, bits, dword, qword};

/// The client, the sub-type, the opcode and the sub-opcode together.
pub const OPCODE: Field = bits(0, 16, 31);

/// `PIPELINE_SELECT`, which is one dword long.
pub const SELECT: u64 = 0x6904;

pub mod state_base_address {
    use super::*;
    pub const OPCODE: u64 = 0x6101;
    pub const SETS_GENERAL_STATE: Field = bit(1, 0);
    pub const GENERAL_STATE: Field = bits(1, 12, 63);
    pub const SETS_INSTRUCTIONS: Field = bit(10, 0);
    pub const INSTRUCTIONS: Field = bits(10, 12, 63);
}

pub mod pipe_control {
    use super::*;
    pub const OPCODE: u64 = 0x7a00;
    pub const POST_SYNC: Field = bits(1, 14, 15);
    pub const STALLS: Field = bit(1, 20);
    pub const ADDRESS: Field = bits(2, 2, 63);
    pub const DATA: Field = qword(4);
}

/// `COMPUTE_WALKER`, which launches a kernel.
pub mod walker {
    use super::*;
    pub const OPCODE: u64 = 0x7208;
    pub const GROUPS_ARE_IN_REGISTERS: Field = bit(0, 10);
    /// Where the arguments after [`INLINE_DATA`] lie, from the base of general state.
    pub const INDIRECT_DATA: Field = bits(3, 6, 31);
    pub const GROUP_SIZE: [Field; 3] = [bits(6, 0, 9), bits(6, 10, 19), bits(6, 20, 29)];
    pub const GROUPS: [Field; 3] = [dword(7), dword(8), dword(9)];
    /// From the base of instructions.
    pub const KERNEL_START: Field = bits(19, 6, 31);
    pub const POST_SYNC: Field = bits(27, 0, 1);
    pub const ADDRESS: Field = qword(28);
    pub const DATA: Field = qword(30);
    /// The first of the kernel's arguments, up to the command's end.
    pub const INLINE_DATA: Field = dword(32);
}

/// The offsets of the four timestamps that a walker writes, each a qword.
pub mod timestamp_packet {
    pub const CONTEXT_START: u64 = 0;
    pub const GLOBAL_START: u64 = 8;
    pub const CONTEXT_END: u64 = 16;
    pub const GLOBAL_END: u64 = 24;
    pub const SIZE: u64 = 32;
}
