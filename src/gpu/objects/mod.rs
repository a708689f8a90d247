//! What is known about the program's objects, learnt at their creation or on first sight.
//! Each `forget` is called before the driver frees the object, whose handle may then be reused.

mod copies;

mod captures;
mod graph_inputs;
mod lists;
mod queues;

pub use captures::{Captured, Captures, GraphSource};
pub use copies::{Copies, GraphCopies, ListCopy};
pub use graph_inputs::{GraphInputs, Survey};
pub use lists::{Closing, List, Lists};
pub use queues::Queues;

use super::device::Devices;
use super::events::{EventCache, Events};
use super::immediate::Lane;
use super::lookup::Cache;
use super::replay::Markers;
use super::timing::describe::Resources;
use crate::driver::{Driver, GraphHandle, KernelHandle, ListHandle};
use crate::pipeline::event::Kernel;
use std::sync::Arc;

pub struct Gpu {
    pub driver: &'static Driver,
    pub(super) devices: &'static Devices,
    pub events: Events,
    pub resources: Resources,
    pub lists: Lists,
    pub queues: Queues,
    pub captures: Captures,
    pub copies: Copies,
    pub(super) markers: Markers,
}

/// What one thread has looked up, so that its appends and waits take no lock that threads share.
#[derive(Default)]
pub struct ThreadCache {
    pub(super) lists: Cache<ListHandle, List>,
    pub(super) events: EventCache,
    pub(super) kernel_names: Cache<KernelHandle, &'static Kernel>,
}

impl Gpu {
    pub fn new(driver: &'static Driver) -> Self {
        let devices = Box::leak(Box::new(Devices::new(driver)));
        Self {
            driver,
            devices,
            events: Events::new(driver),
            resources: Resources::new(devices),
            lists: Lists::new(devices),
            queues: Queues::new(devices),
            captures: Captures::default(),
            copies: Copies::default(),
            markers: Markers::default(),
        }
    }

    /// Says whether operations are to be timed and regular lists prepared from now on.
    pub fn set_timing(&self, timing: bool) {
        self.devices.set_timing(timing);
    }

    /// Forgets a kernel. Call before it is destroyed.
    pub fn forget_kernel(&self, kernel: KernelHandle) {
        self.resources.forget_kernel(kernel);
        self.copies.forget_kernel(self.driver, kernel);
    }

    /// Forgets a graph before it is destroyed. It waits for a copy that is being made from it.
    pub fn forget_graph(&self, graph: GraphHandle) {
        let _alone = self.copies.exclusive.lock();
        self.captures.forget_graph(graph);
    }

    pub(super) fn lanes(&self) -> Vec<Arc<Lane>> {
        self.lists.lanes().chain(self.queues.lanes()).collect()
    }
}
