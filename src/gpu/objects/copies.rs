//! Our instrumented copies of graphs, and of lists built before tracing, which run in their place.
//! A copy lasts as long as its original: a second visit would crash if a kernel had been destroyed.

use super::captures::GraphSource;
use super::graph_inputs::{GraphInputs, GraphKernels};
use crate::driver::{
    ContextHandle, Driver, EventHandle, ExecutableHandle, KernelHandle, ListHandle,
};
use crate::gpu::lookup::HandleMap;
use crate::gpu::replay::{GraphCopy, Recording};
use parking_lot::Mutex;
use std::sync::{Arc, Weak};

#[derive(Clone)]
pub struct ListCopy {
    pub list: ListHandle,
    pub recording: Arc<Recording>,
}

/// Those of one executable graph. It has several only if each can have one replay at a time.
#[derive(Clone, Default)]
pub struct GraphCopies {
    pub copies: Vec<Arc<GraphCopy>>,
    /// The graph that was instantiated, until the program destroys it.
    pub source: Weak<GraphSource>,
    /// What the graph refers to; `None` if its instantiation was not seen.
    pub inputs: Option<Arc<GraphInputs>>,
    pub failures: u32,
}

#[derive(Default)]
pub struct Copies {
    pub(in crate::gpu) graphs: HandleMap<ExecutableHandle, GraphCopies>,
    /// Each list's copy, or how often making one has failed.
    pub(in crate::gpu) lists: HandleMap<ListHandle, Result<ListCopy, u32>>,
    pub(in crate::gpu) kernels: GraphKernels,
    /// The lock that is held while a copy is made, and while things of ours are freed outside their
    /// owner's call.
    pub(in crate::gpu) exclusive: Mutex<()>,
}

impl ListCopy {
    /// Leaves the list alone if the device may still be running it.
    pub fn destroy(self) {
        self.recording.catch_up();
        if self.recording.release(true) {
            let _ = self.recording.info.driver().destroy_list(self.list);
        }
    }
}

impl Copies {
    pub(super) fn forget_kernel(&self, driver: &Driver, kernel: KernelHandle) {
        if !self.kernels.is_empty()
            && driver.kernel_name(kernel).is_ok_and(|name| self.kernels.remove(&name))
        {
            // A copy that is being made may still use it.
            drop(self.exclusive.lock());
        }
    }

    pub fn forget_executable(&self, executable: ExecutableHandle) {
        if self.graphs.remove(executable).is_some() {
            self.kernels.remove_unused();
        }
    }

    pub(in crate::gpu) fn remove_signallers_of(&self, event: EventHandle) -> Vec<GraphCopies> {
        let signals = |copy: &Arc<GraphCopy>| copy.signalled.iter().any(|it| it.handle == event);
        self.graphs.remove_where(|graph| graph.copies.iter().any(signals))
    }

    pub fn forget_list(&self, list: ListHandle) {
        self.lists.remove(list).into_iter().flatten().for_each(ListCopy::destroy);
    }

    pub(in crate::gpu) fn forget_context(&self, context: ContextHandle) {
        self.graphs.remove_where(|it| it.copies.iter().any(|copy| copy.context() == Some(context)));
        let is_of_context = |it: &ListCopy| it.recording.info.properties.context == context;
        let lists = self.lists.remove_where(|copy| copy.as_ref().is_ok_and(is_of_context));
        for copy in lists.into_iter().flatten() {
            copy.recording.give_up_loans();
            copy.destroy();
        }
    }

    /// Whether any holds something of the driver's.
    pub(in crate::gpu) fn exist(&self) -> bool {
        let graphs = self.graphs.values().into_iter().flat_map(|it| it.copies);
        graphs.filter_map(|copy| copy.context()).next().is_some()
            || self.lists.values().iter().any(Result::is_ok)
    }

    pub(in crate::gpu) fn clear_lists(&self) {
        self.lists.clear();
    }

    pub(in crate::gpu) fn clear_graphs(&self) {
        self.graphs.clear();
        self.kernels.remove_unused();
    }
}
