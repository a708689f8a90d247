//! The commands of an Xe2 GPU: how one is fetched and told apart, and where its fields lie.

pub mod blitter;
pub mod mi;
pub mod pipeline;

use crate::memory::AddressSpace;

/// The longest command whose fields are read: an `MI_MATH`.
const MOST_DWORDS: usize = 257;

/// A run of bits, counted from the lowest of one dword. It may reach into the next dword.
#[derive(Clone, Copy)]
pub struct Field {
    dword: usize,
    low: u32,
    high: u32,
}

pub const fn bits(dword: usize, low: u32, high: u32) -> Field {
    Field { dword, low, high }
}

pub const fn bit(dword: usize, bit: u32) -> Field {
    bits(dword, bit, bit)
}

pub const fn dword(dword: usize) -> Field {
    bits(dword, 0, 31)
}

pub const fn qword(dword: usize) -> Field {
    bits(dword, 0, 63)
}

impl Field {
    pub fn of(self, dwords: &[u32]) -> u64 {
        let upper = if self.high > 31 { dwords[self.dword + 1] } else { 0 };
        let both = u64::from(upper) << 32 | u64::from(dwords[self.dword]);
        (both & u64::MAX >> (63 - self.high)) >> self.low
    }
}

/// What the first dword of every command holds.
mod header {
    use super::*;
    pub const CLIENT: Field = bits(0, 29, 31);
    pub const LENGTH: Field = bits(0, 0, 7);
    /// A length leaves out this many dwords.
    pub const LENGTH_BIAS: u64 = 2;

    pub const MI: u64 = 0;
    pub const BLITTER: u64 = 2;
    pub const PIPELINE: u64 = 3;
    pub const RESOURCE_BARRIER: u64 = 5;
}

/// A command's family, with an `OPCODE` from that family's module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    Mi(u64),
    Blitter(u64),
    Pipeline(u64),
    ResourceBarrier,
}

pub struct Command {
    pub opcode: Opcode,
    length: usize,
    dwords: [u32; MOST_DWORDS],
}

impl Command {
    pub fn fetch(memory: &AddressSpace, address: u64) -> Self {
        let first = [memory.load_dword(address)];
        let opcode = match header::CLIENT.of(&first) {
            header::MI => Opcode::Mi(mi::OPCODE.of(&first)),
            header::BLITTER => Opcode::Blitter(blitter::OPCODE.of(&first)),
            header::PIPELINE => Opcode::Pipeline(pipeline::OPCODE.of(&first)),
            header::RESOURCE_BARRIER => Opcode::ResourceBarrier,
            _ => fatal!("unknown command {:#x} at {address:#x}", first[0]),
        };
        let length = match opcode {
            Opcode::Mi(..mi::FIRST_WITH_LENGTH) | Opcode::Pipeline(pipeline::SELECT) => 1,
            Opcode::Mi(mi::flush::OPCODE) => mi::flush::LENGTH.of(&first) + header::LENGTH_BIAS,
            _ => header::LENGTH.of(&first) + header::LENGTH_BIAS,
        } as usize;
        let mut dwords = [0_u32; MOST_DWORDS];
        // SAFETY: any bytes are a valid `u32`.
        memory.read(address, unsafe { dwords[..length].align_to_mut() }.1);
        Self { opcode, length, dwords }
    }

    pub fn dwords(&self) -> &[u32] {
        &self.dwords[..self.length]
    }

    pub fn size(&self) -> u64 {
        size_of_val(self.dwords()) as u64
    }

    pub fn get(&self, field: Field) -> u64 {
        field.of(self.dwords())
    }

    pub fn is_set(&self, field: Field) -> bool {
        self.get(field) != 0
    }

    /// A field that leaves out the low bits of an aligned address or offset.
    pub fn address(&self, field: Field) -> u64 {
        self.get(field) << field.low
    }

    /// A field that holds one less than its value.
    pub fn count(&self, field: Field) -> u64 {
        self.get(field) + 1
    }

    /// The bytes of the dwords from a field's on.
    pub fn bytes_from(&self, field: Field) -> Vec<u8> {
        self.dwords()[field.dword..].iter().flat_map(|dword| dword.to_le_bytes()).collect()
    }
}

/// What a command writes once its work is done.
pub mod post_sync {
    pub const WRITE_DATA: u64 = 1;
    pub const WRITE_TIMESTAMP: u64 = 3;
}
