//! A command list that remembers what was put on it, and checks the results after each wait.

use super::ledger::{Entry, Span, now};
use super::{kernel, lab::Lab};
use crate::doctor::client::{Site, What};
use crate::level_zero::{Events, Fence, Kernel, Launch, List, Memory, Place, Queue};
use crate::probe::doing;
use anyhow::{Result, ensure};
use std::{mem, thread, time::Duration};

pub const GROUP_SIZE: u32 = 16;
pub const GROUPS: u32 = 4;
const SLOT_WORDS: usize = (GROUPS * GROUP_SIZE) as usize;

/// Launches take turns at this many arrays, so that those of a list without order never share one.
const SLOTS: usize = 64;

/// Long enough that a wait which returns too early finds the results missing.
const ROUNDS: u32 = 5_000;

#[derive(Clone)]
struct Command {
    what: What,
    appended: Option<Span>,
    /// A kernel's slot and rounds.
    effect: Option<(usize, u32)>,
}

pub struct Work<'a> {
    lab: &'a Lab,
    pub list: List,
    kernels: [Kernel; 2],
    /// In host memory, where the results can be read without another command. Each word begins as
    /// its index.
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
    recorded: Vec<Command>,
    in_flight: Vec<Entry>,
}

impl<'a> Work<'a> {
    pub fn new(lab: &'a Lab, list: List) -> Result<Self> {
        let [first, second] = kernel::NAMES.map(|name| lab.module.kernel(name.0, GROUP_SIZE));
        let slots = list.gpu.memory(Place::Host, SLOTS * SLOT_WORDS)?;
        slots.write(0..);
        Ok(Self {
            lab,
            is_recording: !list.is_immediate,
            needs_barriers: false,
            whole_run: None,
            list,
            kernels: [first?, second?],
            slots,
            rounds_of_slot: [0; SLOTS],
            launches: 0,
            rounds: ROUNDS,
            recorded: Vec::new(),
            in_flight: Vec::new(),
        })
    }

    /// Gives the time of the call.
    pub fn launch_by(&mut self, how: Launch, events: Events) -> Result<Span> {
        let (slot, copy) = (self.launches % SLOTS, self.launches % self.kernels.len());
        self.launches += 1;
        self.keep_order()?;
        let arguments = (self.slots.part(slot * SLOT_WORDS..(slot + 1) * SLOT_WORDS), self.rounds);
        let span = Span::of(|| self.list.launch(how, &self.kernels[copy], arguments, events))?;
        self.note(What::Kernel(kernel::NAMES[copy].1.into()), span, Some((slot, self.rounds)));
        Ok(span)
    }

    pub fn launch(&mut self, events: Events) -> Result<()> {
        self.launch_by(Launch::Plain, events).map(drop)
    }

    /// That many launches without events.
    pub fn launches(&mut self, count: usize) -> Result<()> {
        (0..count).try_for_each(|_| self.launch(Events::NONE))
    }

    pub fn copy(&mut self, to: Memory, from: Memory) -> Result<()> {
        self.append(copy_of(to, from, to.bytes()), |list| list.copy(to, from, Events::NONE))
    }

    pub fn fill(&mut self, to: Memory, pattern: &'static [u8]) -> Result<()> {
        let value = pattern.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
        let what = What::Fill { value, bytes: to.bytes() as u64 };
        self.append(what, |list| list.fill(to, pattern, Events::NONE))
    }

    /// Any other command that must get a record.
    pub fn append(&mut self, what: What, call: impl FnOnce(&List) -> Result<()>) -> Result<()> {
        self.keep_order()?;
        let span = Span::of(|| call(&self.list))?;
        self.note(what, span, None);
        Ok(())
    }

    fn keep_order(&self) -> Result<()> {
        if self.needs_barriers { self.list.barrier(Events::NONE) } else { Ok(()) }
    }

    fn note(&mut self, what: What, span: Span, effect: Option<(usize, u32)>) {
        let is_seen = self.lab.is_tracing() && self.is_recording != self.list.is_immediate;
        let appended = (is_seen || !self.is_recording).then_some(span);
        let command = Command { what, appended, effect };
        if self.is_recording {
            self.recorded.push(command);
        } else {
            self.note_run(command, self.list.handle as usize, span);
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
        if self.lab.is_tracing() {
            let List { gpu, is_in_order, .. } = &self.list;
            let site = Site {
                context: gpu.context as usize,
                queue,
                uuid: gpu.device.properties.uuid.id,
                engine: (gpu.engine.ordinal, gpu.engine.index),
            };
            let (thread, is_in_order, finished) = (this_thread(), *is_in_order, 0);
            let entry = Entry { what, site, thread, appended, submitted, finished, is_in_order };
            self.in_flight.push(entry);
        }
    }

    /// `call` runs the recorded commands once, on the queue or immediate list with this handle.
    pub fn submit(&mut self, queue: usize, call: impl FnOnce(&List) -> Result<()>) -> Result<()> {
        let span = Span::of(|| call(&self.list))?;
        self.recorded.clone().into_iter().for_each(|command| self.note_run(command, queue, span));
        if let Some(name) = self.whole_run {
            self.expect_record(What::Kernel(name.into()), Some(span), queue, span);
            self.lab.expect_whole_run();
        }
        Ok(())
    }

    pub fn execute(&mut self, queue: &Queue, fence: Option<&Fence>) -> Result<()> {
        self.submit(queue.handle as usize, |list| queue.execute(list, fence))
    }

    /// Executes this regular list, and waits for the queue.
    pub fn run(&mut self, queue: &Queue) -> Result<()> {
        self.execute(queue, None)?;
        self.wait(|_| queue.wait())
    }

    pub fn reset(&mut self) -> Result<()> {
        self.recorded.clear();
        self.list.reset()
    }

    /// `wait` returns when all that was submitted has finished. The results must be there at once.
    pub fn wait(&mut self, wait: impl FnOnce(&List) -> Result<()>) -> Result<()> {
        doing("waiting for the device");
        wait(&self.list)?;
        let finished = now();
        for (index, word) in (0..).zip(self.slots.read()) {
            let right = kernel::result(index, self.rounds_of_slot[index as usize / SLOT_WORDS]);
            let remark = if word == index { ", as if no kernel had run" } else { "" };
            ensure!(word == right, "after the wait, a result is {word:#x}, not {right:#x}{remark}");
        }
        let entries = mem::take(&mut self.in_flight).into_iter();
        self.lab.expect(entries.map(|entry| Entry { finished, ..entry }));
        doing("submitting work");
        Ok(())
    }

    /// Waits by asking again and again.
    pub fn poll(&mut self, is_done: impl Fn() -> Result<bool>) -> Result<()> {
        self.wait(|_| {
            while !is_done()? {
                thread::sleep(Duration::from_micros(50));
            }
            Ok(())
        })
    }

    /// Waits for this immediate list.
    pub fn finish(&mut self) -> Result<()> {
        self.wait(List::finish)
    }

    pub fn destroy(self) -> Result<()> {
        self.list.destroy()?;
        self.kernels.into_iter().try_for_each(Kernel::destroy)
    }
}

pub fn copy_of(to: Memory, from: Memory, bytes: usize) -> What {
    What::Copy { direction: 4 * from.place as u32 + to.place as u32, bytes: bytes as u64 }
}

pub fn this_thread() -> u32 {
    // SAFETY: takes no arguments. The C library has a function for it only since 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}
