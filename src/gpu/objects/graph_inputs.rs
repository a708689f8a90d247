//! The kernels and events that a graph refers to, as noted when it was instantiated. The driver
//! crashes if a graph is copied after one of them has been destroyed, and no call tells beforehand.

use crate::demand::Views;
use crate::driver::EventHandle;
use crate::gpu::device::Device;
use crate::gpu::events::{EventKind, Events, ProgramEvent};
use crate::gpu::timing::describe::AppendRequest;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ffi::{CStr, CString};
use std::sync::{Arc, Weak};

/// The names of the kernels that graphs refer to. A graph shows only the driver's private clone of
/// each kernel, so the end of any kernel with that name counts. An entry's token ends with it.
#[derive(Default)]
pub struct GraphKernels(Mutex<FxHashMap<CString, Arc<()>>>);

impl GraphKernels {
    fn token(&self, name: CString) -> Weak<()> {
        Arc::downgrade(self.0.lock().entry(name).or_default())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }

    pub(super) fn remove(&self, name: &CStr) -> bool {
        self.0.lock().remove(name).is_some()
    }

    pub(super) fn remove_unused(&self) {
        self.0.lock().retain(|_, token| Arc::weak_count(token) > 0);
    }
}

#[derive(Default)]
pub struct GraphInputs {
    kernels: Vec<Weak<()>>,
    events: FxHashMap<EventHandle, Arc<ProgramEvent>>,
    /// How many operations it has for each set of views.
    pub(in crate::gpu) operations: Vec<(Views, usize)>,
}

impl GraphInputs {
    /// Whether all exist that a copy would use. It has its own events for the graph's internal ones.
    pub(in crate::gpu) fn exist(&self) -> bool {
        self.kernels.iter().all(|token| token.strong_count() > 0)
            && self.events.values().all(|it| it.kind.is_internal_to_graphs() || it.is_alive())
    }

    /// The kind that the event had, whatever has its handle now.
    pub(in crate::gpu) fn kind_of(&self, event: EventHandle) -> Option<EventKind> {
        self.events.get(&event).map(|event| event.kind)
    }
}

/// Gathers the inputs while the driver visits the graph's commands.
pub struct Survey<'a> {
    inputs: GraphInputs,
    device: &'a Device,
    events: &'a Events,
    kernels: &'a GraphKernels,
}

impl<'a> Survey<'a> {
    pub(in crate::gpu) fn new(
        device: &'a Device,
        events: &'a Events,
        kernels: &'a GraphKernels,
    ) -> Self {
        Self { inputs: GraphInputs::default(), device, events, kernels }
    }

    pub fn add_event(&mut self, event: EventHandle) {
        self.inputs.events.entry(event).or_insert_with(|| self.events.learn(event, self.device));
    }

    pub fn add_operation(&mut self, request: &AppendRequest) -> Option<()> {
        let GraphInputs { kernels, operations, .. } = &mut self.inputs;
        match operations.iter_mut().find(|(views, _)| *views == request.views()) {
            Some((_, count)) => *count += 1,
            None => operations.push((request.views(), 1)),
        }
        if let AppendRequest::Launch { kernel, .. } = *request {
            kernels.push(self.kernels.token(self.device.driver.kernel_name(kernel).ok()?));
        }
        Some(())
    }

    pub(in crate::gpu) fn finish(mut self) -> Arc<GraphInputs> {
        self.inputs.kernels.sort_unstable_by_key(Weak::as_ptr);
        self.inputs.kernels.dedup_by_key(|token| token.as_ptr());
        self.inputs.kernels.shrink_to_fit();
        Arc::new(self.inputs)
    }
}
