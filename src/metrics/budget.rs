//! The limit on the memory that the results of all collections hold together.

use crate::settings::SETTINGS;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static USED: AtomicUsize = AtomicUsize::new(0);

pub fn limit() -> usize {
    SETTINGS.metrics_memory
}

pub fn used() -> usize {
    USED.load(Relaxed)
}

/// Bytes that count against the limit until this is dropped.
#[derive(Default)]
pub struct Reservation(usize);

impl Reservation {
    /// Reserves more bytes, unless that would pass the limit, and says whether it did.
    pub fn grow(&mut self, bytes: usize) -> bool {
        let within = |used: usize| used.checked_add(bytes).filter(|&sum| sum <= limit());
        USED.fetch_update(Relaxed, Relaxed, within).inspect(|_| self.0 += bytes).is_ok()
    }

    pub fn shrink(&mut self, bytes: usize) {
        self.0 -= bytes;
        USED.fetch_sub(bytes, Relaxed);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.shrink(self.0);
    }
}
