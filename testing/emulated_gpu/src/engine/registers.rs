//! A streamer's registers, and the arithmetic on them.

use crate::clock;
use crate::commands::mi::math;
use crate::memory::AddressSpace;
use std::collections::HashMap;

/// Each engine has the same registers, in a page of its own.
const OFFSET_MASK: u64 = 0xffc;

const GLOBAL_TIMESTAMP: u64 = 0x358;
const GLOBAL_TIMESTAMP_HIGH: u64 = 0x35c;
const CONTEXT_TIMESTAMP: u64 = 0x3a8;
const CONTEXT_TIMESTAMP_HIGH: u64 = 0x3ac;
const PREDICATE_RESULT_2: u64 = 0x3bc;
/// The group counts of an indirect launch.
pub const GROUPS: [u64; 3] = [0x500, 0x504, 0x508];
/// The first of the general registers, which are qwords.
const GENERAL: u64 = 0x600;

#[derive(Default)]
pub struct Registers(HashMap<u64, u32>);

impl Registers {
    pub fn get(&self, register: u64) -> u32 {
        self.0.get(&(register & OFFSET_MASK)).copied().unwrap_or(0)
    }

    /// The same for a register that may be a clock.
    pub fn get_at(&self, register: u64, time: u64) -> u32 {
        match register & OFFSET_MASK {
            GLOBAL_TIMESTAMP | CONTEXT_TIMESTAMP => clock::ticks(time) as u32,
            GLOBAL_TIMESTAMP_HIGH | CONTEXT_TIMESTAMP_HIGH => (clock::ticks(time) >> 32) as u32,
            _ => self.get(register),
        }
    }

    pub fn set(&mut self, register: u64, value: u32) {
        self.0.insert(register & OFFSET_MASK, value);
    }

    pub fn predicate(&self) -> bool {
        self.get(PREDICATE_RESULT_2) & 1 != 0
    }

    pub fn general(&self, number: u64) -> u64 {
        let low = GENERAL + number * 8;
        u64::from(self.get(low + 4)) << 32 | u64::from(self.get(low))
    }

    fn set_general(&mut self, number: u64, value: u64) {
        let low = GENERAL + number * 8;
        self.set(low, value as u32);
        self.set(low + 4, (value >> 32) as u32);
    }

    /// Runs the instructions of an `MI_MATH`.
    pub fn calculate(&mut self, instructions: &[u32], memory: &AddressSpace) {
        let mut alu = Alu { registers: self, a: 0, b: 0, accumulator: 0, carry: false };
        instructions.iter().for_each(|instruction| alu.run(*instruction, memory));
    }
}

struct Alu<'a> {
    registers: &'a mut Registers,
    a: u64,
    b: u64,
    accumulator: u64,
    carry: bool,
}

impl Alu<'_> {
    fn run(&mut self, instruction: u32, memory: &AddressSpace) {
        let fields = [math::INSTRUCTION, math::OPERAND_1, math::OPERAND_2];
        let [operation, to, from] = fields.map(|field| field.of(&[instruction]));
        match operation {
            math::NOOP | math::FENCE_READ | math::FENCE_WRITE => {}
            math::LOAD | math::STORE => self.set(to, self.get(from)),
            math::LOAD_INVERTED | math::STORE_INVERTED => self.set(to, !self.get(from)),
            math::LOAD_ZEROS => self.set(to, 0),
            math::LOAD_ONES => self.set(to, u64::MAX),
            math::LOAD_INDIRECT => self.set(to, memory.load_qword(self.accumulator)),
            math::STORE_INDIRECT => memory.store_qword(self.accumulator, self.get(from)),
            _ => (self.accumulator, self.carry) = self.result(operation),
        }
    }

    fn result(&self, operation: u64) -> (u64, bool) {
        let Self { a, b, .. } = *self;
        match operation {
            math::ADD => a.overflowing_add(b),
            math::SUBTRACT => a.overflowing_sub(b),
            math::AND => (a & b, false),
            math::OR => (a | b, false),
            math::XOR => (a ^ b, false),
            math::SHIFT_LEFT => (a.unbounded_shl(b as u32), false),
            math::SHIFT_RIGHT => (a.unbounded_shr(b as u32), false),
            _ => fatal!("unknown arithmetic {operation:#x}"),
        }
    }

    fn get(&self, operand: u64) -> u64 {
        let flag = |is_set| if is_set { u64::MAX } else { 0 };
        match operand {
            math::ACCUMULATOR => self.accumulator,
            math::ZERO_FLAG => flag(self.accumulator == 0),
            math::CARRY_FLAG => flag(self.carry),
            number => self.registers.general(number),
        }
    }

    fn set(&mut self, operand: u64, value: u64) {
        match operand {
            math::SOURCE_A => self.a = value,
            math::SOURCE_B => self.b = value,
            number => self.registers.set_general(number, value),
        }
    }
}
