//! A command list that remembers what was put on it, and checks the results after each wait.

use super::expected::{Expected, Span, now};
use super::{features, fixture::Fixture, kernel};
use crate::child_check::doing;
use crate::doctor::client::{Site, What};
use crate::system::this_thread;
use anyhow::{Result, ensure};
use level_zero::{Event, EventKind, Fence, Gpu, Kernel, Launch, List, Memory, Queue};
use std::mem;

pub const GROUP_SIZE: u32 = 16;
pub const GROUPS: u32 = 4;
const SLOT_WORDS: usize = (GROUPS * GROUP_SIZE) as usize;
const SLOT_BYTES: usize = SLOT_WORDS * size_of::<u32>();

/// The number of arrays at which launches take turns, so that those of a list without order never
/// share one.
const SLOTS: usize = 64;

/// The usual rounds of a kernel: enough that a wait which returns too early finds the results
/// missing.
const ROUNDS: u32 = 5_000;

#[derive(Clone)]
struct Command {
    what: What,
    appended: Option<Span>,
    /// A kernel's slot and rounds.
    effect: Option<(usize, u32)>,
}

pub struct Work<'a> {
    fixture: &'a Fixture,
    pub gpu: Gpu,
    /// The device's UUID, read once so that it costs a launch nothing.
    uuid: [u8; 16],
    pub list: List,
    kernels: [Kernel; 2],
    /// The kernels' arrays. They are in host memory, where the results can be read without another
    /// command. Each word begins as its index.
    slots: Memory,
    /// What each slot has been through.
    rounds_of_slot: [u32; SLOTS],
    launches: usize,
    /// The rounds of the next launches.
    pub rounds: u32,
    /// Whether commands are kept for later, by a regular list or a capture.
    pub is_recording: bool,
    /// Whether a barrier goes before each command.
    pub needs_barriers: bool,
    /// For commands from before tracing: the name of the one record that each run of them gets.
    pub whole_run: Option<&'static str>,
    /// When the last wait returned.
    pub finished: u64,
    recorded: Vec<Command>,
    in_flight: Vec<Expected>,
}

impl<'a> Work<'a> {
    /// Takes over a list of the fixture's own engine.
    pub fn new(fixture: &'a Fixture, list: List) -> Self {
        Self::on(fixture, fixture.gpu, list)
    }

    /// Makes an in-order immediate list, the kind that SYCL and PyTorch use. On a driver without
    /// those, barriers keep the order.
    pub fn in_order(fixture: &'a Fixture) -> Self {
        Self::in_order_on(fixture, fixture.gpu)
    }

    pub fn in_order_on(fixture: &'a Fixture, gpu: Gpu) -> Self {
        if features::has_in_order_lists(gpu) {
            return Self::on(fixture, gpu, gpu.immediate_list());
        }
        Self { needs_barriers: true, ..Self::on(fixture, gpu, gpu.unordered_immediate_list()) }
    }

    /// Takes over a list that `gpu` has made.
    pub fn on(fixture: &'a Fixture, gpu: Gpu, list: List) -> Self {
        let kernels = kernel::NAMES.map(|name| fixture.module.kernel(name.0));
        kernels.iter().for_each(|kernel| kernel.set_group_size([GROUP_SIZE, 1, 1]));
        let slots = gpu.host_memory(SLOTS * SLOT_BYTES);
        slots.write_words(0..);
        Self {
            fixture,
            gpu,
            uuid: gpu.device.uuid(),
            is_recording: !list.is_immediate,
            needs_barriers: false,
            whole_run: None,
            list,
            kernels,
            slots,
            rounds_of_slot: [0; SLOTS],
            launches: 0,
            rounds: ROUNDS,
            finished: 0,
            recorded: Vec::new(),
            in_flight: Vec::new(),
        }
    }

    /// Launches the kernel on `list`, which is this one with any events. It gives the time of the call.
    pub fn launch_by(&mut self, how: Launch, list: List) -> Span {
        let (slot, copy) = (self.launches % SLOTS, self.launches % self.kernels.len());
        self.launches += 1;
        self.keep_order();
        let (kernel, groups) = (self.kernels[copy], [GROUPS, 1, 1]);
        let (mut words, mut rounds) = (self.slots.skip(slot * SLOT_BYTES).raw(), self.rounds);
        // SAFETY: these are the kernel's parameters, and a slot has a word for each work-item.
        let span = Span::of(|| unsafe {
            if let Launch::WithArguments(size) = how {
                let arguments = &mut [(&raw mut words).cast(), (&raw mut rounds).cast()];
                return list.launch_with_arguments(kernel, groups, size, arguments);
            }
            kernel.set_argument(0, &words);
            kernel.set_argument(1, &rounds);
            list.launch_by(how, kernel, groups);
        });
        self.note(What::Kernel(kernel::NAMES[copy].1.into()), span, Some((slot, self.rounds)));
        span
    }

    /// Launches the kernel without events, and gives the time of the call.
    pub fn launch(&mut self) -> Span {
        self.launch_by(Launch::Plain, self.list)
    }

    /// Launches the kernel so that it signals `done`, and first waits for `after`.
    pub fn launch_signalling(&mut self, done: Event, after: Option<Event>) {
        self.launch_by(Launch::Plain, self.list.signalling(done).after(after));
    }

    /// Makes that many launches without events.
    pub fn launches(&mut self, count: usize) {
        (0..count).for_each(|_| _ = self.launch());
    }

    pub fn copy(&mut self, to: Memory, from: Memory) {
        self.append(copy_of(to, from, to.size()), |list| list.copy(to, from));
    }

    pub fn fill(&mut self, to: Memory, pattern: &'static [u8]) {
        let value = pattern.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        self.append(What::Fill { value, bytes: to.size() as u64 }, |list| list.fill(to, pattern));
    }

    /// Appends any other command that must get a record.
    pub fn append(&mut self, what: What, call: impl FnOnce(List)) {
        self.keep_order();
        let span = Span::of(|| call(self.list));
        self.note(what, span, None);
    }

    fn keep_order(&self) {
        if self.needs_barriers {
            self.list.barrier();
        }
    }

    fn note(&mut self, what: What, span: Span, effect: Option<(usize, u32)>) {
        let is_seen = self.fixture.is_tracing() && self.is_recording != self.list.is_immediate;
        let appended = (is_seen || !self.is_recording).then_some(span);
        let command = Command { what, appended, effect };
        if self.is_recording {
            self.recorded.push(command);
        } else {
            self.note_run(command, self.list.handle(), span);
        }
    }

    fn note_run(&mut self, command: Command, queue: usize, submitted: Span) {
        if let Some((slot, rounds)) = command.effect {
            self.rounds_of_slot[slot] = self.rounds_of_slot[slot].wrapping_add(rounds);
        }
        if self.whole_run.is_none() {
            self.expect_record(command.what, command.appended, queue, submitted);
        }
    }

    fn expect_record(&mut self, what: What, appended: Option<Span>, queue: usize, submitted: Span) {
        if self.fixture.is_tracing() {
            let Gpu { context, engine, .. } = self.gpu;
            let engine = (engine.ordinal, engine.index);
            let site = Site { context: context.handle(), queue, uuid: self.uuid, engine };
            let (thread, is_in_order, finished) = (this_thread(), self.list.is_in_order, 0);
            let entry = Expected { what, site, thread, appended, submitted, finished, is_in_order };
            self.in_flight.push(entry);
        }
    }

    /// Has `call` run the recorded commands once, on the queue or immediate list with this handle.
    pub fn submit(&mut self, queue: usize, call: impl FnOnce(List)) {
        let span = Span::of(|| call(self.list));
        self.recorded.clone().into_iter().for_each(|command| self.note_run(command, queue, span));
        if let Some(name) = self.whole_run {
            self.expect_record(What::Kernel(name.into()), Some(span), queue, span);
            self.fixture.expect_whole_run();
        }
    }

    pub fn execute(&mut self, queue: Queue) {
        self.submit(queue.handle(), |list| queue.execute(&[list]));
    }

    pub fn execute_with_fence(&mut self, queue: Queue, fence: Fence) {
        self.submit(queue.handle(), |list| queue.execute_with_fence(&[list], fence));
    }

    /// Executes this regular list, and waits for the queue.
    pub fn run(&mut self, queue: Queue) -> Result<()> {
        self.execute(queue);
        self.wait(|| queue.wait())
    }

    pub fn reset(&mut self) {
        self.recorded.clear();
        self.list.reset();
    }

    /// Calls `wait`, which returns when all that was submitted has finished, and checks the results.
    pub fn wait(&mut self, wait: impl FnOnce()) -> Result<()> {
        doing("waiting for the device");
        wait();
        let finished = now();
        self.finished = finished;
        for (index, word) in (0..).zip(self.slots.read_words()) {
            let right = kernel::result(index, self.rounds_of_slot[index as usize / SLOT_WORDS]);
            let remark = if word == index { ", as if no kernel had run" } else { "" };
            ensure!(word == right, "after the wait, a result is {word:#x}, not {right:#x}{remark}");
        }
        let entries = mem::take(&mut self.in_flight).into_iter();
        self.fixture.expect(entries.map(|entry| Expected { finished, ..entry }));
        doing("submitting work");
        Ok(())
    }

    /// Waits for this immediate list.
    pub fn finish(&mut self) -> Result<()> {
        self.finish_on(self.list)
    }

    /// Waits for the immediate list that runs the commands, in a way that the loader has.
    pub fn finish_on(&mut self, list: List) -> Result<()> {
        if features::can_wait_for_lists(self.gpu) {
            return self.wait(|| list.wait());
        }
        let passed = self.gpu.event(EventKind::Plain);
        list.signalling(passed).barrier();
        self.wait(|| passed.wait())
    }

    pub fn destroy(self) {
        self.list.destroy();
        self.kernels.into_iter().for_each(Kernel::destroy);
    }
}

pub fn copy_of(to: Memory, from: Memory, bytes: usize) -> What {
    What::Copy { direction: 4 * from.kind() as u32 + to.kind() as u32, bytes: bytes as u64 }
}
