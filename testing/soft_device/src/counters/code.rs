//! Where kernels pretend to lie in the device's memory, and where they are caught stalling.

use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ffi::CStr;

pub const CODE_BYTES: usize = 1024;
const FIRST_ADDRESS: u64 = 0xffff_8000_4000_0000;
const STRIDE: u64 = 4096;

/// A kernel's samples go round this list of offsets and reasons.
const STALLS: [(u64, Stall); 8] = [
    (0x30, Stall::Active),
    (0x30, Stall::Active),
    (0x30, Stall::Active),
    (0x10, Stall::Send),
    (0x00, Stall::Active),
    (0x00, Stall::Active),
    (0x20, Stall::Active),
    (0x30, Stall::Sbid),
];

#[derive(Clone, Copy)]
pub enum Stall {
    Active,
    PsDep,
    Control,
    Pipe,
    Send,
    Dist,
    Sbid,
    Sync,
    InstrFetch,
    Other,
}

pub const REASONS: usize = Stall::Other as usize + 1;

/// Kernels of one name share their code.
pub fn base_address(kernel: &'static CStr) -> u64 {
    static ADDRESSES: Mutex<BTreeMap<&CStr, u64>> = Mutex::new(BTreeMap::new());
    let mut addresses = ADDRESSES.lock();
    let next = FIRST_ADDRESS + addresses.len() as u64 * STRIDE;
    *addresses.entry(kernel).or_insert(next)
}

/// The instruction pointer, in its 29 bits of 8-byte units, and the reason of the nth sample.
pub fn sample(base_address: u64, nth: u64) -> (u64, Stall) {
    let (offset, reason) = STALLS[nth as usize % STALLS.len()];
    (u64::from((base_address + offset) as u32) / 8, reason)
}
