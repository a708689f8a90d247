//! Host memory in cells. Each transfer writes a cell of its own, so the bytes that a program ends
//! with depend only on the order that its events promise.

use harness::prelude::*;
use std::hash::{DefaultHasher, Hash, Hasher};

pub const CELL_SIZE: usize = 512;
/// The emulated GPU takes transfers that adjoin for the parts of one.
const STRIDE: usize = CELL_SIZE + 64;

pub struct Cells {
    all: Vec<Memory>,
    used: usize,
}

impl Cells {
    pub fn new(gpu: Gpu, count: usize) -> Self {
        let whole = gpu.host_memory(count * STRIDE);
        whole.write(&vec![0; whole.size()]);
        let all = (0..count).map(|index| whole.skip(index * STRIDE).first(CELL_SIZE)).collect();
        Self { all, used: 0 }
    }

    pub fn left(&self) -> usize {
        self.all.len() - self.used
    }

    pub fn take(&mut self) -> Memory {
        self.used += 1;
        self.all[self.used - 1]
    }

    /// Digests the cells that were taken, and wipes them. The device must be idle.
    pub fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for cell in &self.all[..self.used] {
            cell.read().hash(&mut hasher);
            cell.write(&[0; CELL_SIZE]);
        }
        hasher.finish()
    }

    pub fn free_all(&mut self) {
        self.used = 0;
    }
}
