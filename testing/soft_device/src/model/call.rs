//! An append as the program made it, before its events are bound to what they refer to.

use super::{Event, Kernel, KernelClone, Ref, Target};
use crate::config::CONFIG;
use crate::engine::{Command, Operation, Wait, printf};
use crate::entry::Function;
use crate::failure::{Outcome, valid};
use level_zero_sys::*;
use smallvec::SmallVec;
use std::ffi::c_void;
use std::sync::Arc;

pub type Events = SmallVec<[Ref<Event>; 2]>;

#[derive(Clone)]
pub struct Call {
    pub operation: Operation,
    /// One for each launch of the operation.
    pub kernels: SmallVec<[Ref<Kernel>; 1]>,
    pub signal: Option<Ref<Event>>,
    pub waits: Events,
    /// The events whose timestamps it reads.
    pub queried: Vec<Ref<Event>>,
}

impl Call {
    pub fn new(operation: Operation, signal: Option<Ref<Event>>, waits: Events) -> Self {
        Self { operation, kernels: SmallVec::new(), signal, waits, queried: Vec::new() }
    }

    /// Fixes the arguments, group size and offset of its launches.
    pub fn snapshot_kernels(&mut self) {
        for (launch, kernel) in self.operation.launches_mut().iter_mut().zip(&self.kernels) {
            launch.state.get_or_insert_with(|| kernel.state.lock().clone());
        }
    }

    pub fn bind(mut self, target: Target, list: usize) -> Outcome<Command> {
        if !target.immediate {
            self.waits.iter().for_each(|event| event.unconvert_if_timed());
        }
        let mut waits = bind_waits(&self.waits)?;
        if let Operation::QueryTimestamps(query) = &mut self.operation {
            let sources = self.queried.iter().map(|event| event.current().unwrap_or_default());
            Arc::make_mut(query).sources = sources.collect();
            // Intel's driver waits for those that are counter-based.
            let counted = self.queried.iter().filter(|event| event.list_kinds() != 0);
            waits.extend(counted.filter_map(|event| event.current()).map(Wait::on));
        }
        let is_work = self.operation.is_work();
        // Intel's library ends its queries with events of a context of its own, and its driver lets it.
        let lenient = matches!(self.operation, Operation::Probe(_));
        let bind = |event: Ref<Event>| {
            let context = if lenient { event.context } else { target.context };
            event.bind_signal(Target { context, ..target }, is_work)
        };
        let signal = self.signal.map(bind).transpose()?;
        if let (Some(event), [launch]) = (self.signal, self.operation.launches())
            && printf::is_called_by(launch.name)
        {
            event.print_at_wait(launch.name);
        }
        let in_order = target.in_order;
        Ok(Command { operation: self.operation, waits, signal, in_order, list, queue: 0 })
    }
}

pub fn bind_waits(events: &[Ref<Event>]) -> Outcome<SmallVec<[Wait; 1]>> {
    let mut waits = SmallVec::new();
    for event in events {
        match event.current() {
            Some(completion) => waits.push(Wait::on(completion)),
            None => valid(!CONFIG.profile.traps)?,
        }
    }
    Ok(waits)
}

/// What a concrete visitor gets besides the arguments that its [`Replay`] holds.
pub struct Visit<'a> {
    pub callback: *mut c_void,
    pub user_data: *mut c_void,
    pub list: ze_command_list_handle_t,
    pub kernels: &'a [ze_kernel_handle_t],
    pub signal: ze_event_handle_t,
    pub waits: &'a [ze_event_handle_t],
}

/// Calls a concrete visitor with the arguments of one append.
#[derive(Clone)]
pub struct Replay {
    pub function: Function,
    pub call: Arc<dyn Fn(&Visit) -> ze_result_t>,
}

// SAFETY: the closure holds only copies of C arguments, and never reads through their pointers.
unsafe impl Send for Replay {}
// SAFETY: as for `Send`.
unsafe impl Sync for Replay {}

/// An append that a graph or a list keeps for visitors.
#[derive(Clone)]
pub struct Kept {
    /// Its kernels are the clones.
    pub call: Call,
    pub replay: Option<Replay>,
    pub list: usize,
    pub target: Target,
    _clones: Arc<[KernelClone]>,
}

impl Kept {
    pub fn new(mut call: Call, replay: Option<Replay>, list: usize, target: Target) -> Self {
        call.snapshot_kernels();
        let states = call.operation.launches().iter().filter_map(|launch| launch.state.clone());
        let clones = call.kernels.iter().zip(states);
        let clones: Arc<[_]> =
            clones.map(|(kernel, state)| KernelClone::new(*kernel, state)).collect();
        call.kernels = clones.iter().map(|clone| clone.0).collect();
        Self { call, replay, list, target, _clones: clones }
    }
}
