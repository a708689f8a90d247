//! What the device counts.

use std::ffi::CStr;

#[derive(Clone, Copy)]
pub enum Quantity {
    /// Nanoseconds in which any work ran.
    Busy,
    ComputeBusy,
    CopyBusy,
    Kernels,
    WorkGroups,
    BytesRead,
    BytesWritten,
    /// Nanoseconds, busy or not.
    Elapsed,
}

pub const QUANTITIES: usize = Quantity::Elapsed as usize + 1;

#[derive(Clone, Copy, Default)]
pub struct Totals(pub [u64; QUANTITIES]);

impl Totals {
    pub fn since(&self, earlier: &Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].wrapping_sub(earlier.0[index])))
    }
}

impl std::ops::Index<Quantity> for Totals {
    type Output = u64;

    fn index(&self, quantity: Quantity) -> &u64 {
        &self.0[quantity as usize]
    }
}

/// One kernel, copy or fill.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// The name of the first kernel. `None` for a copy or fill.
    pub kernel: Option<&'static CStr>,
    pub kernels: u64,
    pub work_groups: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
}

impl Work {
    /// The share of one of several tiles. The first takes the remainders.
    pub fn share(&self, nth: usize, tiles: usize) -> Self {
        let tiles = tiles as u64;
        let part = |all: u64| all / tiles + if nth == 0 { all % tiles } else { 0 };
        Self {
            kernel: self.kernel,
            kernels: part(self.kernels),
            work_groups: part(self.work_groups),
            bytes_read: part(self.bytes_read),
            bytes_written: part(self.bytes_written),
        }
    }

    fn engine(&self) -> Quantity {
        if self.kernel.is_some() { Quantity::ComputeBusy } else { Quantity::CopyBusy }
    }
}

/// Running totals. The times passed to it must not decrease.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    totals: Totals,
    /// How many commands keep each of the three busy times going.
    running: [u32; 3],
}

impl Tally {
    pub fn at(&self, now_ns: u64) -> Totals {
        let mut totals = self.totals;
        let passed = now_ns - totals[Quantity::Elapsed];
        for (busy, running) in totals.0.iter_mut().zip(self.running) {
            *busy += if running > 0 { passed } else { 0 };
        }
        totals.0[Quantity::Elapsed as usize] = now_ns;
        totals
    }

    pub fn begin(&mut self, work: &Work, now_ns: u64) {
        self.totals = self.at(now_ns);
        self.running[Quantity::Busy as usize] += 1;
        self.running[work.engine() as usize] += 1;
    }

    pub fn end(&mut self, work: &Work, now_ns: u64) {
        self.totals = self.at(now_ns);
        self.running[Quantity::Busy as usize] -= 1;
        self.running[work.engine() as usize] -= 1;
        for (quantity, count) in [
            (Quantity::Kernels, work.kernels),
            (Quantity::WorkGroups, work.work_groups),
            (Quantity::BytesRead, work.bytes_read),
            (Quantity::BytesWritten, work.bytes_written),
        ] {
            let total = &mut self.totals.0[quantity as usize];
            *total = total.wrapping_add(count);
        }
    }
}
