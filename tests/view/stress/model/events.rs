//! The program's events, and what it sees of them.

use super::program::Program;
use crate::transparent::assert_same_length;
use harness::prelude::*;

/// An event with a kernel that is launched for it alone, so that the ground truth tells what its
/// times must be.
#[derive(Clone, Copy)]
pub struct Slot {
    pub kind: EventKind,
    pool: Option<EventPool>,
    pub event: Event,
    pub kernel: Kernel,
    name: &'static str,
    pub state: State,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    /// New, or reset.
    Clear,
    Signalled(Signaller),
    /// It is bound to a graph's inside, or to a list that has not run. It means nothing until it
    /// is signalled again.
    Bound,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Signaller {
    pub list: usize,
    pub is_kernel: bool,
    /// What the command writes.
    pub cell: Option<Memory>,
}

impl Slot {
    pub fn signaller(&self) -> Option<Signaller> {
        if let State::Signalled(signaller) = self.state { Some(signaller) } else { None }
    }

    pub fn destroy(self) {
        self.event.destroy();
        self.pool.into_iter().for_each(EventPool::destroy);
    }
}

impl Program<'_> {
    pub fn new_slot(&mut self, index: usize) -> Slot {
        let name = format!("Signaller{index}").leak();
        let kernel = self.gpu.kernel(name);
        self.new_event(kernel, name)
    }

    fn new_event(&mut self, kernel: Kernel, name: &'static str) -> Slot {
        let (gpu, kind) =
            (self.gpu, EventKind::ALL[self.index(if self.is_modern { 6 } else { 2 })]);
        let has_pool = match kind {
            EventKind::Counter => false,
            EventKind::CounterTimestamp => self.random.u8(..3) == 0,
            _ => true,
        };
        let pool = has_pool.then(|| gpu.event_pool(kind, 1));
        let timed =
            if kind.has_timestamps() { ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP } else { 0 };
        let event = match pool {
            Some(pool) => pool.event(0),
            None if self.has_extensions && self.random.bool() => {
                gpu.counter_event_by_name(ANY_LIST | timed)
            }
            None => gpu.event(kind),
        };
        Slot { kind, pool, event, kernel, name, state: State::Clear }
    }

    /// Resets an event from the host or from the device, or replaces it.
    pub fn finish_with_event(&mut self, index: usize) {
        let slot = self.slots[index];
        self.settle();
        self.slots[index].state = State::Clear;
        match self.random.u8(..3) {
            0 if !slot.kind.is_counter_based() => slot.event.reset(),
            1 if !slot.kind.is_counter_based() => {
                self.lanes[0].list.reset_event(slot.event);
                self.settle();
            }
            _ => {
                self.destroy_work_with(slot.event);
                slot.destroy();
                self.slots[index] = self.new_event(slot.kernel, slot.name);
            }
        }
    }

    /// Notes the state of each event. The device must be idle or paused.
    pub fn note_states(&self, is_paused: bool) {
        // Intel's driver spins on the status of an unfinished counter-based timestamp event.
        let has_state =
            |slot: &&Slot| slot.state != State::Bound && !(is_paused && slot.kind.has_timestamps());
        let states =
            self.slots.iter().filter(has_state).map(|slot| (slot.kind, slot.event.status()));
        self.p.note("states", states.collect::<Vec<_>>());
    }

    /// An event's times must have its kernel's length, and its distance from the last one read.
    pub fn read_times(&mut self) {
        let (index, query) =
            (self.index(self.slots.len()), Query::ALL[self.index(Query::ALL.len())]);
        let slot = self.slots[index];
        if !slot.kind.has_timestamps() || !slot.signaller().is_some_and(|by| by.is_kernel) {
            return;
        }
        self.collect_truth();
        self.p.note("reading", (slot.name, slot.kind, query));
        let (ticks, truth) = (self.gpu.query(query, slot.event), self.ledger.last_runs[slot.name]);
        assert_same_length(self.gpu.nanoseconds(ticks), truth.end_ns - truth.start_ns);
        let reading = (truth.start_ns, ticks.kernelStart);
        if let Some(last) = self.last_reading.replace(reading) {
            let [early, late] = if last < reading { [last, reading] } else { [reading, last] };
            let between = ze_kernel_timestamp_data_t { kernelStart: early.1, kernelEnd: late.1 };
            assert_same_length(self.gpu.nanoseconds(between), late.0 - early.0);
        }
    }

    /// Intel's driver cannot read or reset an event for the first time once its list is gone.
    pub fn part_events_from_lists(&self) {
        for slot in &self.slots {
            match slot.state {
                State::Signalled(_) => slot.event.wait(),
                State::Clear if !slot.kind.is_counter_based() => slot.event.reset(),
                _ => {}
            }
        }
    }
}
