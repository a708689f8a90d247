//! What never changes about a list or queue.

use super::device::Device;
use crate::driver::{Driver, ListFacts};
use crate::gpu::timing::stock::Stock;
use std::sync::Arc;
use std::time::Duration;

/// The longest that we hold the program up, waiting for the device to be done with something of ours.
pub const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Site {
    pub facts: ListFacts,
    pub device: &'static Device,
    pub stock: Arc<Stock>,
}

impl Site {
    #[inline]
    pub fn driver(&self) -> &'static Driver {
        self.device.driver
    }

    /// Unknown counts as no, which is right for both kinds of list.
    #[inline]
    pub fn is_in_order(&self) -> bool {
        self.facts.in_order == Some(true)
    }

    pub fn runs_kernels(&self) -> bool {
        self.device.facts.runs_kernels(self.facts.ordinal)
    }
}
