//! A valid Level Zero program that picks each step at random. Its choices do not depend on whether
//! it is traced, and it notes only what does not depend on timing.
//!
//! To *settle* is to let the device finish without the library seeing a wait. That makes the next
//! step legal while leaving the results unread. A command waits only for what has been submitted,
//! so lists may share an engine.

use super::events::{Signaller, Slot, State};
use super::ledger::{Ledger, OLD, STRAGGLER};
use super::memory::{CELL_SIZE, Cells};
use super::recorded::{self, CapturedGraph, LISTS, RegularList};
use crate::transparent::Profiler;
use harness::prelude::*;

/// The first slots are for the lanes. Then there is one for each regular list.
pub const LANE_EVENTS: usize = 12;

/// An immediate list.
#[derive(Clone, Copy)]
pub struct Lane {
    pub list: List,
    pub is_in_order: bool,
    pub can_launch: bool,
}

pub struct Program<'a> {
    pub p: &'a Probe,
    profiler: Profiler<'a>,
    pub random: fastrand::Rng,
    pub gpu: Gpu,
    /// The `old` profile has no counter-based events, graphs or visiting.
    pub is_modern: bool,
    /// The validation layer does not know the flag that visiting needs, or events made by name.
    pub has_extensions: bool,
    pub kernels: Vec<Kernel>,
    pub old_kernel: Kernel,
    straggler: Kernel,
    /// What a copy reads unless it waits for another transfer.
    constant: Memory,
    cells: Cells,
    pub work_cells: Vec<Cells>,
    pub lanes: Vec<Lane>,
    /// Captures the branches of graphs.
    pub side_list: List,
    pub slots: Vec<Slot>,
    pub queues: Vec<(Queue, Fence)>,
    pub lists: [Option<RegularList>; LISTS],
    pub graph: Option<CapturedGraph>,
    /// Whether a profiler, if there is one, has its views on.
    pub is_tracing: bool,
    pub ledger: Ledger,
    /// The start of the kernel whose times were read last, in nanoseconds and in ticks.
    pub last_reading: Option<(u64, u64)>,
}

impl<'a> Program<'a> {
    pub fn new(profiler: Profiler<'a>, seed: u64) -> Self {
        let (p, gpu) = (profiler.p, Gpu::open());
        let is_modern = std::env::var(settings::PROFILE).as_deref() != Ok("old");
        let is_validated = std::env::var("ZE_ENABLE_VALIDATION_LAYER").is_ok();
        if profiler.is_present {
            p.start(&[]);
        }
        let constant = gpu.host_memory(CELL_SIZE);
        constant.write(&[0xc5; CELL_SIZE]);
        let mut program = Self {
            p,
            profiler,
            random: fastrand::Rng::with_seed(seed),
            gpu,
            is_modern,
            has_extensions: is_modern && !is_validated,
            kernels: (0..8).map(|index| gpu.kernel(&format!("Kernel{index}"))).collect(),
            old_kernel: gpu.kernel(OLD),
            straggler: gpu.kernel(STRAGGLER),
            constant,
            cells: Cells::new(gpu, 200),
            work_cells: recorded::cells(gpu),
            lanes: Vec::new(),
            side_list: gpu.immediate_list(),
            slots: Vec::new(),
            queues: [gpu.queue(), gpu.queue()].map(|queue| (queue, queue.fence())).into(),
            lists: Default::default(),
            graph: None,
            is_tracing: true,
            ledger: Ledger::default(),
            last_reading: None,
        };
        program.lanes = (0..4).map(|index| program.new_lane(index)).collect();
        program.slots = (0..LANE_EVENTS + LISTS).map(|index| program.new_slot(index)).collect();
        profiler.start();
        program
    }

    pub fn step(&mut self) {
        if self.cells.left() < 10 {
            self.note_bytes();
        }
        if self.random.u8(..20) == 0 {
            host::on_new_thread(|| self.step_here());
        } else {
            self.step_here();
        }
    }

    fn step_here(&mut self) {
        match self.random.u8(..120) {
            0..40 => self.append_to_lane(),
            40..47 => self.wait(),
            47..55 => {
                let index = self.index(self.slots.len());
                self.finish_with_event(index);
            }
            55..61 => self.build_list(),
            61..70 => self.execute_list(),
            70..73 if self.is_modern => self.capture(),
            73..81 => self.replay(),
            81..83 => self.replace_lane(),
            83..85 => self.launch_from_threads(),
            85..88 if self.profiler.is_present => self.ledger.records.0.extend(self.p.take().0),
            85..88 => {}
            88..90 => _ = self.check(),
            90..92 => self.switch_tracing(),
            92..106 => self.read_times(),
            106..109 => self.append_while_paused(),
            109..112 => self.make_a_refused_call(),
            112..114 => {
                self.settle();
                self.note_states(false);
            }
            _ if !self.is_tracing => self.switch_tracing(),
            _ => self.settle(),
        }
    }

    /// Holds the records so far against the ground truth, and tells how many were checked in all.
    pub fn check(&mut self) -> usize {
        self.collect_truth();
        let checked =
            if self.profiler.is_present { self.ledger.check(self.p) } else { self.ledger.skip() };
        self.p.note("operations", checked);
        self.note_bytes();
        checked
    }

    pub fn settle(&self) {
        assert!(self.p.device().wait_idle(), "the device is stuck");
    }

    pub fn collect_truth(&mut self) {
        self.settle();
        self.ledger.collect_truth(self.p, self.is_tracing);
    }

    fn note_bytes(&mut self) {
        self.settle();
        let digests: Vec<_> =
            self.work_cells.iter().chain([&self.cells]).map(Cells::digest).collect();
        self.p.note("bytes", digests);
        self.cells.free_all();
        for slot in &mut self.slots {
            if let State::Signalled(signaller) = &mut slot.state {
                signaller.cell = None;
            }
        }
    }

    fn switch_tracing(&mut self) {
        self.collect_truth();
        self.p.note("tracing", !self.is_tracing);
        if self.is_tracing {
            self.p.device().pause();
            (0..self.random.u8(..3)).for_each(|_| self.lanes[0].list.launch(self.straggler));
            if self.profiler.is_present {
                self.p.disable_all(view::OPERATIONS);
            }
            self.p.device().resume();
        } else if self.profiler.is_present {
            self.p.enable_all(view::OPERATIONS);
        }
        self.is_tracing = !self.is_tracing;
    }

    pub fn index(&mut self, length: usize) -> usize {
        self.random.usize(..length)
    }

    /// The first lane is always in order and can launch.
    fn new_lane(&mut self, index: usize) -> Lane {
        let is_in_order = index == 0 || self.random.bool();
        let can_launch = index == 0 || self.random.u8(..4) > 0;
        let gpu = if can_launch { self.gpu } else { self.gpu.on_copy_engine() };
        let list = if is_in_order { gpu.immediate_list() } else { gpu.unordered_immediate_list() };
        Lane { list, is_in_order, can_launch }
    }

    fn replace_lane(&mut self) {
        let index = self.index(self.lanes.len());
        self.settle();
        self.part_events_from_lists();
        self.lanes[index].list.destroy();
        self.lanes[index] = self.new_lane(index);
    }

    /// Appends a launch, a barrier or a transfer to `cell`. `launch` is `None` on a copy engine, and
    /// otherwise may name the kernel.
    pub fn append_operation(
        &mut self,
        list: List,
        launch: Option<Option<Kernel>>,
        cell: Memory,
        source: Option<Memory>,
    ) -> Signaller {
        let (size, any_kernel) = (1 + self.index(CELL_SIZE), self.index(self.kernels.len()));
        let mut signaller = Signaller { list: list.handle(), is_kernel: false, cell: None };
        match (self.random.u8(..8), launch) {
            (0..4, Some(kernel)) => {
                list.launch(kernel.unwrap_or(self.kernels[any_kernel]));
                signaller.is_kernel = true;
            }
            (4, _) => list.barrier(),
            (5, _) => {
                list.fill(cell.first(size), &[self.random.u8(1..)]);
                signaller.cell = Some(cell);
            }
            _ => {
                list.copy(cell, source.unwrap_or(self.constant).first(size));
                signaller.cell = Some(cell);
            }
        }
        signaller
    }

    fn append_to_lane(&mut self) {
        let lane = self.lanes[self.random.usize(..self.lanes.len())];
        let (signal, wait) = (self.index(LANE_EVENTS * 3 / 2), self.index(2 * self.slots.len()));
        let slot = self.slots[..LANE_EVENTS].get(signal).copied().filter(|slot| {
            if slot.kind.is_counter_based() { lane.is_in_order } else { slot.state == State::Clear }
        });
        // An event's signals run in the order of their appends.
        if let Some(slot) = slot
            && slot.signaller().is_some_and(|last| last.list != lane.list.handle())
        {
            lane.list.wait_on_event(slot.event);
        }
        let wait = self.slots.get(wait).filter(|slot| slot.signaller().is_some() && wait != signal);
        let source = wait.and_then(|slot| slot.signaller()?.cell);
        let list =
            lane.list.after(wait.map(|slot| slot.event)).signalling(slot.map(|slot| slot.event));
        let (launch, cell) =
            (lane.can_launch.then(|| slot.map(|slot| slot.kernel)), self.cells.take());
        let signaller = self.append_operation(list, launch, cell, source);
        if slot.is_some() {
            self.slots[signal].state = State::Signalled(signaller);
        }
    }

    fn append_while_paused(&mut self) {
        self.settle();
        self.p.device().pause();
        (0..self.random.u8(1..6)).for_each(|_| self.append_to_lane());
        self.note_states(true);
        self.p.device().resume();
    }

    /// A list that is not in-order may not signal a counter-based event.
    fn make_a_refused_call(&mut self) {
        let lane = self.lanes[self.random.usize(..self.lanes.len())];
        let slot = self.slots[self.random.usize(..LANE_EVENTS)];
        if lane.can_launch && !lane.is_in_order && slot.kind.is_counter_based() {
            self.p.note(
                "refused",
                (slot.kind, lane.list.signalling(slot.event).try_launch(slot.kernel)),
            );
        }
    }

    fn wait(&mut self) {
        let lane = self.lanes[self.random.usize(..self.lanes.len())];
        let slot = self.slots[self.random.usize(..self.slots.len())];
        let is_signalled = slot.signaller().is_some();
        match self.random.u8(..5) {
            0 if is_signalled => {
                slot.event.wait();
                self.p
                    .note("after a wait", slot.signaller().and_then(|by| Some(by.cell?.read()[0])));
            }
            1 if is_signalled => assert!(slot.event.wait_for(0) <= ZE_RESULT_NOT_READY),
            2 if self.is_modern => self.gpu.device.wait(),
            3 => self.queues[self.random.usize(..2)].0.wait(),
            _ => lane.list.wait(),
        }
    }

    /// Each lane gets a thread, while this one waits and flushes.
    fn launch_from_threads(&mut self) {
        let (memory, count) = (self.cells.take(), self.random.usize(1..20));
        std::thread::scope(|scope| {
            for &Lane { list, .. } in &self.lanes {
                scope.spawn(move || {
                    (1..=count).for_each(|size| list.fill(memory.first(size), &[2]));
                    list.wait();
                });
            }
            self.queues[0].0.wait();
            if self.profiler.is_present {
                self.p.flush();
            }
        });
    }
}
