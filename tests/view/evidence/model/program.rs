//! A valid Level Zero program that picks each step at random.
//!
//! To *settle* is to let the device finish without the library seeing a wait. That makes the next
//! step legal while leaving the results unread.

use harness::prelude::*;
use harness::truth;
use soft_device_control::Executed;
use std::collections::HashSet;

/// A kernel that is launched under tracing and runs after the disable.
const STRAGGLER: &str = "Straggler";
const MEMORY_SIZE: usize = 512;

#[derive(Clone, Copy)]
struct Lane {
    list: List,
    is_in_order: bool,
    gpu: Gpu,
    can_launch: bool,
}

#[derive(Clone, Copy)]
struct Slot {
    kind: EventKind,
    pool: Option<EventPool>,
    event: Event,
    /// A command that signals it has been appended since its last reset.
    is_used: bool,
}

/// Work that is recorded once and run many times, on one queue or list at a time.
#[derive(Clone, Copy)]
struct Replayable<T> {
    work: T,
    last_target: usize,
}

pub struct Program<'a> {
    p: &'a Probe,
    random: fastrand::Rng,
    gpu: Gpu,
    /// The `old` profile has no counter-based events, graphs or visiting.
    is_modern: bool,
    /// The validation layer does not know the flag that visiting needs.
    can_visit: bool,
    kernels: Vec<Kernel>,
    straggler: Kernel,
    memory: [Memory; 3],
    lanes: Vec<Lane>,
    slots: Vec<Slot>,
    queues: Vec<(Queue, Fence)>,
    lists: [Option<Replayable<List>>; 4],
    graph: Option<Replayable<(Graph, ExecutableGraph)>>,
    is_tracing: bool,
    timestamp_events: HashSet<usize>,
    records: Records,
    expected: Vec<Executed>,
    checked: usize,
}

impl<'a> Program<'a> {
    pub fn new(p: &'a Probe, seed: u64) -> Self {
        let gpu = Gpu::open();
        let is_modern = std::env::var(settings::PROFILE).as_deref() != Ok("old");
        p.start(&[]);
        let mut program = Self {
            p,
            random: fastrand::Rng::with_seed(seed),
            gpu,
            is_modern,
            can_visit: is_modern && std::env::var("ZE_ENABLE_VALIDATION_LAYER").is_err(),
            kernels: (0..8).map(|index| gpu.kernel(&format!("Kernel{index}"))).collect(),
            straggler: gpu.kernel(STRAGGLER),
            memory: [Gpu::device_memory, Gpu::host_memory, Gpu::shared_memory]
                .map(|allocate| allocate(gpu, MEMORY_SIZE)),
            lanes: Vec::new(),
            slots: Vec::new(),
            queues: [gpu.queue(), gpu.queue()].map(|queue| (queue, queue.fence())).into(),
            lists: [None; 4],
            graph: None,
            is_tracing: true,
            timestamp_events: HashSet::new(),
            records: Records::default(),
            expected: Vec::new(),
            checked: 0,
        };
        program.lanes = (0..4).map(|index| program.new_lane(index)).collect();
        program.slots = (0..12).map(|_| program.new_slot()).collect();
        p.begin();
        program
    }

    pub fn step(&mut self) {
        if self.random.u8(..20) == 0 {
            host::on_new_thread(|| self.step_here());
        } else {
            self.step_here();
        }
    }

    fn step_here(&mut self) {
        match self.random.u8(..100) {
            0..35 => self.append_to_lane(),
            35..43 => self.wait(),
            43..53 => self.finish_with_event(),
            53..60 => self.build_list(),
            60..78 => self.execute_list(),
            78..80 if self.is_modern => self.capture(),
            80..86 => self.replay(),
            86..88 => self.replace_lane(),
            88..90 => self.launch_from_threads(),
            90..94 => self.records.0.extend(self.p.take().0),
            94..96 => _ = self.check(),
            96 => self.switch_tracing(),
            _ if !self.is_tracing => self.switch_tracing(),
            _ => self.settle(),
        }
    }

    /// Holds the records so far against the ground truth, and tells how many were checked in all.
    pub fn check(&mut self) -> usize {
        self.collect_truth();
        self.records.0.extend(self.p.take().0);
        assert_eq!(self.p.losses(), [], "after {} operations", self.checked);
        truth::check_each(&self.records, &self.expected, |command| {
            let may_be_overwritten = self.timestamp_events.contains(&command.signal_event);
            if may_be_overwritten { Timing::Enclosing } else { Timing::Exact }
        });
        self.checked += self.expected.drain(..).count();
        self.records.0.clear();
        self.checked
    }

    fn settle(&self) {
        assert!(self.p.device().wait_idle(), "the device is stuck");
    }

    fn collect_truth(&mut self) {
        self.settle();
        let mut commands = truth::operations(self.p.device().take_ground_truth());
        commands.retain(|command| self.is_tracing || command.name == STRAGGLER);
        self.expected.extend(commands);
    }

    fn switch_tracing(&mut self) {
        self.collect_truth();
        if self.is_tracing {
            self.p.device().pause();
            (0..self.random.u8(..3)).for_each(|_| self.lanes[0].list.launch(self.straggler));
            self.p.disable_all(view::OPERATIONS);
            self.p.device().resume();
        } else {
            self.p.enable_all(view::OPERATIONS);
        }
        self.is_tracing = !self.is_tracing;
    }

    fn index(&mut self, length: usize) -> usize {
        self.random.usize(..length)
    }

    /// The first lane is always in order and can launch.
    fn new_lane(&mut self, index: usize) -> Lane {
        let is_in_order = index == 0 || self.random.bool();
        let can_launch = index == 0 || self.random.u8(..4) > 0;
        let gpu = if can_launch { self.gpu } else { self.gpu.on_copy_engine() };
        let list = if is_in_order { gpu.immediate_list() } else { gpu.unordered_immediate_list() };
        Lane { list, is_in_order, gpu, can_launch }
    }

    fn replace_lane(&mut self) {
        let index = self.index(self.lanes.len());
        self.settle();
        // Intel's driver cannot read or reset an event for the first time once its list is gone.
        for slot in &self.slots {
            if slot.is_used {
                slot.event.wait();
            } else if !slot.kind.is_counter_based() {
                slot.event.reset();
            }
        }
        self.lanes[index].list.destroy();
        self.lanes[index] = self.new_lane(index);
    }

    fn new_slot(&mut self) -> Slot {
        let kind = EventKind::ALL[self.index(if self.is_modern { 6 } else { 2 })];
        let has_pool = !matches!(kind, EventKind::Counter | EventKind::CounterTimestamp);
        let pool = has_pool.then(|| self.gpu.event_pool(kind, 1));
        let event = pool.map_or_else(|| self.gpu.event(kind), |pool| pool.event(0));
        if kind.has_timestamps() {
            self.timestamp_events.insert(event.0);
        }
        Slot { kind, pool, event, is_used: false }
    }

    fn append_operation(&mut self, list: List, can_launch: bool) {
        let size = 1 + self.index(MEMORY_SIZE);
        let first = self.index(3);
        let (to, from) = (self.memory[first].first(size), self.memory[(first + 1) % 3].first(size));
        match self.random.u8(..8) {
            0..4 if can_launch => {
                list.launch(self.kernels[self.random.usize(..self.kernels.len())])
            }
            4 => list.barrier(),
            5 => list.fill(to, &[1]),
            _ => list.copy(to, from),
        }
    }

    fn append_to_lane(&mut self) {
        let lane = self.lanes[self.random.usize(..self.lanes.len())];
        let (signal, wait) = (self.index(2 * self.slots.len()), self.index(3 * self.slots.len()));
        let wait = self.slots.get(wait).filter(|slot| slot.is_used && wait != signal);
        let list = lane.list.after(wait.map(|slot| slot.event));
        let signal = self.slots.get_mut(signal).and_then(|slot| {
            let is_free =
                if slot.kind.is_counter_based() { lane.is_in_order } else { !slot.is_used };
            slot.is_used |= is_free;
            is_free.then_some(slot.event)
        });
        self.append_operation(list.signalling(signal), lane.can_launch);
    }

    fn wait(&mut self) {
        let lane = self.lanes[self.random.usize(..self.lanes.len())];
        let slot = self.slots[self.random.usize(..self.slots.len())];
        match self.random.u8(..5) {
            0 if slot.is_used => slot.event.wait(),
            1 if slot.is_used => _ = slot.event.wait_for(0),
            2 if self.is_modern => lane.gpu.device.wait(),
            3 => self.queues[self.random.usize(..2)].0.wait(),
            _ => lane.list.wait(),
        }
    }

    /// Resets an event from the host or from the device, or replaces it.
    fn finish_with_event(&mut self) {
        let index = self.index(self.slots.len());
        let slot = self.slots[index];
        self.settle();
        self.slots[index].is_used = false;
        match self.random.u8(..3) {
            0 if !slot.kind.is_counter_based() => {
                slot.event.reset();
            }
            1 if !slot.kind.is_counter_based() => {
                self.lanes[0].list.reset_event(slot.event);
                self.settle();
            }
            _ => {
                slot.event.destroy();
                slot.pool.into_iter().for_each(EventPool::destroy);
                self.slots[index] = self.new_slot();
            }
        }
    }

    fn build_list(&mut self) {
        let index = self.index(self.lists.len());
        self.settle();
        let old = self.lists[index].take().map(|old| old.work);
        let list = match old {
            Some(list) if self.is_tracing && self.random.bool() => {
                list.reset();
                list
            }
            _ => {
                old.into_iter().for_each(List::destroy);
                // Only a list that can be visited may be built while tracing is off.
                let visiting = match (self.is_tracing, self.can_visit) {
                    (true, _) => 0,
                    (false, true) => ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING,
                    (false, false) => return,
                };
                let order = if self.random.bool() { ZE_COMMAND_LIST_FLAG_IN_ORDER } else { 0 };
                self.gpu.regular_list(order | visiting)
            }
        };
        (0..self.random.u8(1..5)).for_each(|_| self.append_operation(list, true));
        list.close();
        self.lists[index] = Some(Replayable { work: list, last_target: 0 });
    }

    fn execute_list(&mut self) {
        let index = self.index(self.lists.len());
        let Some(Replayable { work: list, last_target }) = self.lists[index] else { return };
        let choices = if self.is_modern { 3 } else { 2 };
        let target = if self.random.bool() { last_target } else { self.index(choices) };
        if target != last_target {
            self.settle();
        }
        self.lists[index] = Some(Replayable { work: list, last_target: target });
        match self.queues.get(target) {
            None => self.lanes[0].list.execute(list),
            Some(&(queue, fence)) if self.random.u8(..4) == 0 => {
                queue.execute_with_fence(&[list], fence);
                fence.wait();
                fence.reset();
            }
            Some((queue, _)) => queue.execute(&[list]),
        }
    }

    fn capture(&mut self) {
        self.settle();
        if let Some(Replayable { work: (source, executable), .. }) = self.graph {
            executable.destroy();
            source.destroy();
        }
        let (list, count) = (self.lanes[0].list, self.random.u8(1..5));
        let source = list.capture(|| (0..count).for_each(|_| self.append_operation(list, true)));
        self.graph = Some(Replayable { work: (source, source.instantiate()), last_target: 0 });
    }

    fn replay(&mut self) {
        let Some(Replayable { work, last_target }) = self.graph else { return };
        let target = self.index(self.lanes.len());
        let lane = self.lanes[target];
        if lane.can_launch && lane.is_in_order {
            if target != last_target {
                self.settle();
            }
            lane.list.replay(work.1);
            self.graph = Some(Replayable { work, last_target: target });
        }
    }

    /// Each lane gets a thread, while this one waits and flushes.
    fn launch_from_threads(&mut self) {
        let (memory, count) = (self.memory[0], self.random.usize(1..20));
        std::thread::scope(|scope| {
            for &Lane { list, .. } in &self.lanes {
                scope.spawn(move || {
                    (1..=count).for_each(|size| list.fill(memory.first(size), &[2]));
                    list.wait();
                });
            }
            self.queues[0].0.wait();
            self.p.flush();
        });
    }
}
