//! The command streamers, which execute batch buffers.
//!
//! Each queue has a time of its own. A kernel, a transfer or a stall adds its fixed length to that
//! time, and ends once the host's clock has passed it. Only a wait for something outside moves it up
//! to the host's clock. So timestamps are the same however late the emulating thread gets to run.

mod blitter;
mod log;
mod registers;
mod streamer;
mod walker;

pub use streamer::{Batch, Progress, Streamer};

use crate::config::CONFIG;
use crate::memory::AddressSpace;
use log::Log;

/// How long a blit takes, or one of the driver's own kernels.
const TRANSFER_NS: u64 = 3_000;
/// How long a stall or a barrier takes. It is longer than the error that tests allow a record, so
/// a time that encloses one does not pass for the kernel's own.
const STALL_NS: u64 = 2_000;

/// What all queues share.
pub struct Device {
    pub memory: AddressSpace,
    pub log: Log,
    pub kernel_ns: u64,
}

impl Device {
    pub fn new() -> Self {
        let mut log = Log::default();
        log.keeps_operations = CONFIG.logs_ground_truth;
        Self { memory: AddressSpace::default(), log, kernel_ns: CONFIG.kernel_ns }
    }
}
