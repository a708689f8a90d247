//! The `MI_*` commands, which every engine has.

use super::{Field, bit, bits, dword, qword};

pub const OPCODE: Field = bits(0, 23, 28);
/// The commands before this opcode are one dword long.
pub const FIRST_WITH_LENGTH: u64 = 0x10;

pub const NOOP: u64 = 0x00;
pub const USER_INTERRUPT: u64 = 0x02;
pub const MEM_FENCE: u64 = 0x09;
pub const BATCH_BUFFER_END: u64 = 0x0a;

pub mod set_predicate {
    use super::*;
    pub const OPCODE: u64 = 0x01;
    pub const SKIP: Field = bits(0, 0, 3);

    pub const NEVER: u64 = 0;
    pub const IF_RESULT_2_CLEAR: u64 = 1;
    pub const IF_RESULT_2_SET: u64 = 2;
    pub const ALWAYS: u64 = 15;
}

pub mod arb_check {
    use super::*;
    pub const OPCODE: u64 = 0x05;
    pub const DISABLES_PREFETCH: Field = bit(0, 0);
}

/// `MI_MATH`. Each dword after the first is an instruction.
pub mod math {
    use super::*;
    pub const OPCODE: u64 = 0x1a;
    pub const INSTRUCTION: Field = bits(0, 20, 31);
    pub const OPERAND_1: Field = bits(0, 10, 19);
    pub const OPERAND_2: Field = bits(0, 0, 9);

    pub const NOOP: u64 = 0x000;
    pub const FENCE_READ: u64 = 0x001;
    pub const FENCE_WRITE: u64 = 0x002;
    pub const LOAD: u64 = 0x080;
    pub const LOAD_INVERTED: u64 = 0x480;
    pub const LOAD_ZEROS: u64 = 0x081;
    pub const LOAD_ONES: u64 = 0x481;
    pub const LOAD_INDIRECT: u64 = 0x082;
    pub const ADD: u64 = 0x100;
    pub const SUBTRACT: u64 = 0x101;
    pub const AND: u64 = 0x102;
    pub const OR: u64 = 0x103;
    pub const XOR: u64 = 0x104;
    pub const SHIFT_LEFT: u64 = 0x105;
    pub const SHIFT_RIGHT: u64 = 0x106;
    pub const STORE: u64 = 0x180;
    pub const STORE_INVERTED: u64 = 0x580;
    pub const STORE_INDIRECT: u64 = 0x181;

    // The operands below these are the general registers.
    pub const SOURCE_A: u64 = 0x20;
    pub const SOURCE_B: u64 = 0x21;
    pub const ACCUMULATOR: u64 = 0x31;
    pub const ZERO_FLAG: u64 = 0x32;
    pub const CARRY_FLAG: u64 = 0x33;
}

pub mod semaphore_wait {
    use super::*;
    pub const OPCODE: u64 = 0x1c;
    pub const COMPARISON: Field = bits(0, 12, 14);
    pub const POLLS_REGISTER: Field = bit(0, 16);
    pub const DATA_IS_IN_REGISTER: Field = bit(0, 17);
    pub const DATA: Field = dword(1);
    pub const ADDRESS: Field = bits(2, 2, 63);

    pub const GREATER: u64 = 0;
    pub const GREATER_OR_EQUAL: u64 = 1;
    pub const LESS: u64 = 2;
    pub const LESS_OR_EQUAL: u64 = 3;
    pub const EQUAL: u64 = 4;
    pub const NOT_EQUAL: u64 = 5;
}

pub mod store_data {
    use super::*;
    pub const OPCODE: u64 = 0x20;
    pub const IS_QWORD: Field = bit(0, 21);
    pub const ADDRESS: Field = bits(1, 2, 63);
    pub const DWORD: Field = dword(3);
    pub const QWORD: Field = qword(3);
}

/// `MI_LOAD_REGISTER_IMM`. Pairs of a register and its value follow the first dword.
pub mod load_register {
    pub const OPCODE: u64 = 0x22;
}

pub mod store_register {
    use super::*;
    pub const OPCODE: u64 = 0x24;
    pub const REGISTER: Field = bits(1, 2, 22);
    pub const ADDRESS: Field = bits(2, 2, 63);
}

/// `MI_FLUSH_DW`, with which the copy engine waits for its work.
pub mod flush {
    use super::*;
    pub const OPCODE: u64 = 0x26;
    pub const LENGTH: Field = bits(0, 0, 5);
    pub const POST_SYNC: Field = bits(0, 14, 15);
    pub const ADDRESS: Field = bits(1, 3, 47);
    pub const DATA: Field = qword(3);
}

pub mod load_register_from_memory {
    use super::*;
    pub const OPCODE: u64 = 0x29;
    pub const REGISTER: Field = bits(1, 2, 22);
    pub const ADDRESS: Field = bits(2, 2, 63);
}

pub mod copy_register {
    use super::*;
    pub const OPCODE: u64 = 0x2a;
    pub const SOURCE: Field = bits(1, 2, 22);
    pub const DESTINATION: Field = bits(2, 2, 22);
}

pub mod atomic {
    use super::*;
    pub const OPCODE: u64 = 0x2f;
    pub const OPERATION: Field = bits(0, 8, 12);
    pub const IS_QWORD: Field = bit(0, 13);
    pub const HAS_OPERAND: Field = bit(0, 18);
    pub const ADDRESS: Field = bits(1, 2, 63);
    pub const OPERAND_LOW: Field = dword(3);
    pub const OPERAND_HIGH: Field = dword(5);

    pub const MOVE: u64 = 4;
    pub const INCREMENT: u64 = 5;
    pub const DECREMENT: u64 = 6;
    pub const ADD: u64 = 7;
}

pub mod batch_buffer_start {
    use super::*;
    pub const OPCODE: u64 = 0x31;
    pub const IS_PREDICATED: Field = bit(0, 15);
    pub const ADDRESS_IS_IN_REGISTER: Field = bit(0, 18);
    /// It is a call, from which `MI_BATCH_BUFFER_END` returns.
    pub const IS_SECOND_LEVEL: Field = bit(0, 22);
    pub const ADDRESS: Field = bits(1, 2, 47);
}
