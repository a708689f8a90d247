//! Our copy of a graph, in which each operation signals an event of ours.
//!
//! The copy's last command writes all its times to one buffer. After each replay the program's list
//! copies that buffer to a slot of the replay's own, so that replays can follow each other at once.
//! Where the program times the replay itself, that command is in a second graph, which follows it.
//! A copy engine cannot write times: there the host reads the events, and each copy has one replay.

use super::step::Step;
use crate::demand::Views;
use crate::driver::*;
use crate::gpu::device::{ListInfo, MOST_EVENTS};
use crate::gpu::events::{ProgramEvent, RecordedUse, Role, Signaller};
use crate::gpu::timing::Interest;
use crate::loss;
use crate::pipeline::event::Operation;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

/// Slots are allocated in blocks of about this many entries.
const BLOCK: usize = 2_048;

/// One of the lists on which the copy was captured. The first is the graph's own.
pub struct Branch {
    pub info: ListInfo,
    /// Our list for the branch. The first is freed early. The driver may run the other branches on
    /// theirs.
    pub list: Option<ListHandle>,
    pub steps: Vec<Step>,
}

/// Our timed copy of a graph. Dropping it frees it, so each replay holds it until the device is
/// done.
#[derive(Default)]
pub struct GraphCopy {
    pub branches: Vec<Branch>,
    pub gaps: Vec<(Views, loss::Reason)>,
    /// All events of the program's that it signals.
    pub signalled: Vec<Arc<ProgramEvent>>,
    /// Counter-based events of ours, in place of the program's.
    pub stand_ins: Vec<EventHandle>,
    graph: Option<GraphHandle>,
    executable: Option<ExecutableHandle>,
    /// Our events, branch by branch.
    events: Vec<EventHandle>,
    /// The views of its operations.
    views: Option<Views>,
    /// Whether some step touches an event that the program can see.
    shows_events: bool,
    times: Option<TickBuffer>,
    /// Its last command writes the times.
    pub has_query: bool,
    /// Otherwise this graph does. On an immediate list, each query would keep 64 KiB of memory.
    query: (Option<GraphHandle>, Option<ExecutableHandle>),
    slots: Mutex<Slots>,
}

#[derive(Default)]
struct Slots {
    blocks: Vec<TickBuffer>,
    free: Vec<TickSlot>,
    in_use: usize,
}

/// A block, and entries in it.
pub(super) type TickSlot = (usize, Range<usize>);

impl GraphCopy {
    /// Ends the capture. `is_whole` says that every command was copied.
    pub fn finish(mut self, is_whole: bool) -> Option<Arc<Self>> {
        // Each operation's append time becomes its place in the order of the appends.
        let steps = self.branches.iter_mut().flat_map(|branch| &mut branch.steps);
        let mut origins: Vec<_> =
            steps.flat_map(|it| &mut it.operation).map(|it| &mut it.origin).collect();
        origins.sort_by_key(|origin| origin.appended);
        origins.into_iter().zip(0..).for_each(|(origin, place)| origin.appended = place);
        let steps = || self.branches.iter().flat_map(|branch| &branch.steps);
        let views = steps().flat_map(|step| &step.operation).map(|it| it.work.view());
        (self.events, self.views) =
            (steps().filter_map(|it| it.own).collect(), views.reduce(Views::union));
        self.shows_events = steps().any(|step| step.signal.is_some());
        let Some(&Branch { ref info, list: Some(list), .. }) = self.branches.first() else {
            return is_whole.then(|| Arc::new(self));
        };
        let driver = info.driver();
        // No second copy can take the place of one that must run.
        self.has_query &= info.runs_kernels() && !self.events.is_empty() && !self.must_run();
        let mut append_query = || {
            let times = self
                .times
                .insert(driver.allocate_ticks(info.properties.context, self.events.len())?);
            if !self.has_query {
                return Ok(());
            }
            if !info.is_in_order() {
                driver.append_barrier(list, None, &[])?;
            }
            driver.append_tick_query(list, &self.events, times)
        };
        let needs_query = is_whole && info.runs_kernels() && !self.events.is_empty();
        let is_whole = is_whole && (!needs_query || append_query().is_ok());
        self.graph = driver.end_capture(list).ok();
        self.executable = Some(driver.instantiate(self.graph.filter(|_| is_whole)?).ok()?);
        if let Some(times) = self.times.as_ref().filter(|_| !self.has_query) {
            driver.begin_capture(list).ok()?;
            let appended = driver.append_tick_query(list, &self.events, times);
            self.query.0 = driver.end_capture(list).ok();
            self.query.1 = Some(driver.instantiate(appended.ok().and(self.query.0)?).ok()?);
        }
        self.branches[0].list.take_if(|list| driver.destroy_list(*list).is_ok());
        Some(Arc::new(self))
    }

    fn steps(&self) -> impl Iterator<Item = &Step> {
        self.branches.iter().flat_map(|branch| &branch.steps)
    }

    pub fn context(&self) -> Option<ContextHandle> {
        self.branches.first().map(|branch| branch.info.properties.context)
    }

    /// Whether a replay has an operation to time.
    pub fn is_wanted(&self, interest: Interest) -> bool {
        !self.events.is_empty() && self.views.is_some_and(|views| interest.needs_timing(views))
    }

    /// Whether one more replay can be timed, or else why not.
    pub fn has_room(&self) -> std::result::Result<(), loss::Reason> {
        match self.slots.lock().in_use {
            0 => Ok(()),
            _ if self.times.is_none() => Err(loss::OVERWRITTEN),
            in_use if (in_use + 1) * self.events.len() > MOST_EVENTS => {
                Err(loss::TOO_MANY_IN_FLIGHT)
            }
            _ => Ok(()),
        }
    }

    pub fn for_each_operation(&self, visit: impl FnMut(&Operation)) {
        self.steps().flat_map(|step| &step.operation).for_each(visit);
    }

    /// The steps that touch an event which the program can see.
    fn signals(&self) -> impl Iterator<Item = (&Branch, &Step)> {
        let branches = self.branches.iter().filter(|_| self.shows_events);
        let steps = branches.flat_map(|branch| branch.steps.iter().map(move |step| (branch, step)));
        steps.filter(|(_, step)| step.signal.is_some())
    }

    /// Whether it has to run in place of its original even when nothing is timed. A counter-based
    /// event takes its times from the graph that was last instantiated with it, and only the copy
    /// signals an alias.
    pub fn must_run(&self) -> bool {
        let mut signals = self.signals().flat_map(|(_, step)| &step.signal);
        self.signals().any(|(_, step)| step.alias.is_some())
            || signals.any(|RecordedUse { event, role }| match role {
                Role::InDoubt => event.is_read_after_replay(),
                _ => event.kind.counter.is_some() && event.kind.has_times,
            })
    }

    pub fn executable(&self) -> Option<ExecutableHandle> {
        self.executable
    }

    /// Readies the program's events that the graph signals. Call before it or its original is
    /// replayed.
    pub fn before_replay(&self) {
        self.signals().for_each(|(_, step)| drop(step.before_run(false)));
    }

    /// Notes what signals the program's events. Call once the driver has accepted a replay of it,
    /// or else of its original.
    pub fn replayed(&self, signaller: Signaller, is_copy: bool) {
        for (branch, step) in self.signals() {
            step.submitted(signaller, is_copy.then_some(&branch.info.pool));
        }
    }

    /// Counts what one replay loses. `reason` is why none of it is timed, if so.
    pub fn count_losses(&self, interest: Interest, reason: Option<loss::Reason>) {
        self.gaps.iter().for_each(|&(views, reason)| interest.lose(views, reason, 1));
        if let Some(reason) = reason {
            self.for_each_operation(|it| interest.audience(&it.work).lose(reason));
        }
    }

    pub(super) fn take_slot(&self, info: &ListInfo) -> Result<Option<TickSlot>> {
        let (slots, size) = (&mut *self.slots.lock(), self.events.len());
        if self.times.is_some() && slots.free.is_empty() {
            let count = (BLOCK / size).max(1);
            slots.blocks.push(info.driver().allocate_ticks(info.properties.context, count * size)?);
            let block = slots.blocks.len() - 1;
            slots.free.extend((0..count).map(|index| (block, index * size..(index + 1) * size)));
        }
        slots.in_use += 1;
        Ok(slots.free.pop())
    }

    /// Appends the command that writes the last replay's times, for a copy that has no such command.
    pub(super) fn append_query(&self, driver: &Driver, list: ListHandle) -> Result<()> {
        driver.append_graph(list, self.query.1.ok_or(DriverError::NO_OBJECT)?)
    }

    /// Appends the command that copies the last replay's times to its slot.
    pub(super) fn append_save(
        &self,
        driver: &Driver,
        list: ListHandle,
        (block, entries): TickSlot,
        done: EventHandle,
    ) -> Result<()> {
        let times = self.times.as_ref().ok_or(DriverError::NO_OBJECT)?;
        driver.append_tick_copy(list, times, (&self.slots.lock().blocks[block], entries), done)
    }

    /// The times of a replay that has finished, branch by branch. Its slot is free afterwards.
    pub(super) fn take_times(&self, slot: Option<TickSlot>) -> Vec<Option<Ticks>> {
        let read = |own: &EventHandle| self.branches[0].info.driver().ticks(*own).ok()?;
        let times = match slot.clone() {
            Some((block, entries)) => {
                let block = &self.slots.lock().blocks[block];
                entries.map(|entry| block.get(entry)).collect()
            }
            None => self.events.iter().map(read).collect(),
        };
        self.free_slot(slot);
        times
    }

    pub(super) fn free_slot(&self, slot: Option<TickSlot>) {
        let mut slots = self.slots.lock();
        slots.free.extend(slot);
        slots.in_use -= 1;
    }
}

impl Drop for GraphCopy {
    fn drop(&mut self) {
        let Some(driver) = self.branches.first().map(|it| it.info.driver()) else { return };
        let is_idle = self.slots.get_mut().in_use == 0
            && self
                .executable
                .into_iter()
                .chain(self.query.1)
                .all(|it| driver.destroy_executable(it).is_ok());
        if is_idle {
            // Destroying a graph writes to each event that it signals.
            let is_free = |event: &Arc<ProgramEvent>| event.is_alive() && !event.is_in_capture();
            let graph = self.graph.filter(|_| self.signalled.iter().all(is_free));
            graph.into_iter().chain(self.query.0).for_each(|graph| driver.destroy_graph(graph));
            self.branches
                .iter()
                .flat_map(|it| it.list)
                .for_each(|list| _ = driver.destroy_list(list));
            self.stand_ins.iter().for_each(|event| _ = driver.destroy_event(*event));
            let buffers = self.slots.get_mut().blocks.drain(..).chain(self.times.take());
            buffers.for_each(|buffer| driver.free_ticks(buffer));
        }
        for Branch { info, steps, .. } in &self.branches {
            steps.iter().for_each(|step| step.release(&info.pool, is_idle));
        }
    }
}
