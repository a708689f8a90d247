//! One queue's way through its batch buffers. Its commands never overlap.

use super::registers::Registers;
use super::walker::{self, Bases};
use super::{Device, STALL_NS, TRANSFER_NS, blitter};
use crate::clock;
use crate::commands::pipeline::{self, pipe_control, state_base_address, timestamp_packet};
use crate::commands::{Command, Field, Opcode, mi, post_sync};
use crate::config::CONFIG;
use crate::memory::AddressSpace;
use crate::work::Work;
use emulated_gpu_control::Counts;
use std::collections::VecDeque;

/// After this many commands the other queues get a turn, and so does the host.
const COMMANDS_PER_TURN: usize = 256;

pub struct Batch {
    pub start: u64,
    /// The address to write at its end, and the value.
    pub fence: Option<(u64, u64)>,
}

/// How a turn went. The smaller, the sooner the queue can go on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    Moved,
    BusyUntil(u64),
    /// Its work waits for a value in memory.
    Blocked,
    /// It waits for the next submission.
    Idle,
}

/// A command that takes time, from its start to its end.
struct Running {
    command: Command,
    work: Option<Work>,
    start: u64,
    end: u64,
}

#[derive(Default)]
pub struct Streamer {
    id: u32,
    batches: VecDeque<Batch>,
    /// The address of the current command, once the first batch has begun.
    position: Option<u64>,
    return_addresses: Vec<u64>,
    registers: Registers,
    bases: Bases,
    /// The queue's own time, on the host's clock and never ahead of it.
    time: u64,
    running: Option<Running>,
    /// `MI_SET_PREDICATE` has turned the commands off.
    is_skipping: bool,
    /// The last command stopped the prefetch of commands. That is how the driver's ring begins its
    /// wait for the next submission.
    is_at_ring_end: bool,
    /// Where the last transfer stopped writing, if nothing has been waited for since.
    transfer_end: Option<u64>,
}

impl Streamer {
    pub fn new(id: u32) -> Self {
        Self { id, ..Self::default() }
    }

    pub fn submit(&mut self, batch: Batch) {
        self.batches.push_back(batch);
    }

    /// Moves the queue's time up to the host's, after it has waited for something outside.
    pub fn catch_up(&mut self) {
        self.time = clock::now();
    }

    /// Whether all that was submitted is done.
    pub fn is_idle(&self, device: &Device) -> bool {
        let Some(position) = self.position else { return self.batches.is_empty() };
        self.is_at_ring_end && self.must_wait(&Command::fetch(&device.memory, position), device)
    }

    pub fn advance(&mut self, device: &mut Device) -> Progress {
        for done in 0..COMMANDS_PER_TURN {
            match self.step(device) {
                Progress::Moved => {}
                stop if done == 0 => return stop,
                _ => break,
            }
        }
        Progress::Moved
    }

    fn step(&mut self, device: &mut Device) -> Progress {
        if let Some(end) = self.running.as_ref().map(|running| running.end) {
            return match self.running.take_if(|_| clock::now() >= end) {
                Some(running) => self.finish(running, device),
                None => Progress::BusyUntil(end),
            };
        }
        let Some(position) = self.position else {
            self.position = self.batches.front().map(|batch| batch.start);
            self.catch_up();
            return self.position.map_or(Progress::Idle, |_| Progress::Moved);
        };
        let command = Command::fetch(&device.memory, position);
        let is_skipped =
            self.is_skipping && command.opcode != Opcode::Mi(mi::set_predicate::OPCODE);
        if !is_skipped && self.must_wait(&command, device) {
            return if self.is_at_ring_end { Progress::Idle } else { Progress::Blocked };
        }
        self.position = Some(position + command.size());
        if !is_skipped {
            if CONFIG.lists_commands {
                let (opcode, dwords) = (command.opcode, command.dwords());
                eprintln!("emulated_gpu: queue {} {position:#x} {opcode:x?} {dwords:x?}", self.id);
            }
            *self.counter(&command, &mut device.log.counts) += 1;
            self.is_at_ring_end = command.opcode == Opcode::Mi(mi::arb_check::OPCODE)
                && command.is_set(mi::arb_check::DISABLES_PREFETCH);
            self.start(command, device);
        }
        Progress::Moved
    }

    fn must_wait(&self, command: &Command, device: &Device) -> bool {
        use mi::semaphore_wait::*;
        if command.opcode != Opcode::Mi(OPCODE) {
            return false;
        }
        let value = if command.is_set(POLLS_REGISTER) {
            self.registers.get_at(command.address(ADDRESS), clock::now())
        } else {
            device.memory.load_dword(command.address(ADDRESS))
        };
        let is_indirect = command.is_set(DATA_IS_IN_REGISTER);
        let data = if is_indirect { self.registers.general(0) } else { command.get(DATA) } as u32;
        !match command.get(COMPARISON) {
            GREATER => value > data,
            GREATER_OR_EQUAL => value >= data,
            LESS => value < data,
            LESS_OR_EQUAL => value <= data,
            EQUAL => value == data,
            NOT_EQUAL => value != data,
            other => fatal!("unknown comparison {other}"),
        }
    }

    fn counter<'a>(&self, command: &Command, counts: &'a mut Counts) -> &'a mut u64 {
        match command.opcode {
            Opcode::Mi(mi::semaphore_wait::OPCODE) if self.is_at_ring_end => {
                &mut counts.submissions
            }
            Opcode::Mi(mi::semaphore_wait::OPCODE) => &mut counts.semaphores,
            Opcode::Mi(mi::store_data::OPCODE) => &mut counts.stores,
            Opcode::Mi(mi::store_register::OPCODE) => &mut counts.register_stores,
            Opcode::Mi(mi::atomic::OPCODE) => &mut counts.atomics,
            Opcode::Mi(mi::flush::OPCODE) => &mut counts.flushes,
            Opcode::Mi(mi::MEM_FENCE) => &mut counts.fences,
            Opcode::Blitter(_) => &mut counts.blits,
            Opcode::Pipeline(pipeline::walker::OPCODE) => &mut counts.kernels,
            Opcode::Pipeline(pipe_control::OPCODE) if command.is_set(pipe_control::STALLS) => {
                &mut counts.stalls
            }
            Opcode::Pipeline(pipe_control::OPCODE) => &mut counts.pipe_controls,
            Opcode::ResourceBarrier => &mut counts.barriers,
            Opcode::Mi(_) | Opcode::Pipeline(_) => &mut counts.others,
        }
    }

    /// Executes a command that takes no time, or lets one run that does.
    fn start(&mut self, command: Command, device: &Device) {
        let memory = &device.memory;
        let (work, length) = match command.opcode {
            Opcode::Mi(opcode) => return self.execute_mi(opcode, &command, memory),
            Opcode::Blitter(opcode) => (Some(blitter::work(opcode, &command)), TRANSFER_NS),
            Opcode::Pipeline(pipeline::walker::OPCODE) => {
                let fields = [timestamp_packet::CONTEXT_START, timestamp_packet::GLOBAL_START];
                stamp_walker(&command, fields, self.time, memory);
                let work = walker::work(&command, &self.bases, &self.registers, memory);
                let length = match &work {
                    Work::Kernel { self_test: Some(kernel), .. } => kernel.length_ns(),
                    Work::Kernel { .. } => device.kernel_ns,
                    _ => TRANSFER_NS,
                };
                (Some(work), length)
            }
            Opcode::Pipeline(pipe_control::OPCODE) => {
                (None, if command.is_set(pipe_control::STALLS) { STALL_NS } else { 0 })
            }
            Opcode::ResourceBarrier => (None, STALL_NS),
            Opcode::Pipeline(state_base_address::OPCODE) => return self.bases.set(&command),
            Opcode::Pipeline(_) => return,
        };
        self.running = Some(Running { command, work, start: self.time, end: self.time + length });
    }

    fn finish(&mut self, running: Running, device: &mut Device) -> Progress {
        let (Running { command, work, start, end }, memory) = (running, &device.memory);
        self.time = self.time.max(end);
        let last_transfer_end = self.transfer_end.take();
        if let Some(work) = work {
            work.perform(memory);
            let written = work.destination();
            let continues = written.as_ref().is_some_and(|to| Some(to.start) == last_transfer_end);
            self.transfer_end = written.map(|to| to.end);
            device.log.add(self.id, &work, start..end, continues);
        }
        match command.opcode {
            Opcode::Pipeline(pipe_control::OPCODE) => {
                use pipe_control::{ADDRESS, DATA, POST_SYNC};
                self.post_sync(&command, [POST_SYNC, ADDRESS, DATA], memory);
            }
            Opcode::Pipeline(pipeline::walker::OPCODE) => {
                use pipeline::walker::{ADDRESS, DATA, POST_SYNC};
                // The host takes the context's end for the sign that all four are there.
                let fields = [timestamp_packet::GLOBAL_END, timestamp_packet::CONTEXT_END];
                stamp_walker(&command, fields, end, memory);
                if command.get(POST_SYNC) == post_sync::WRITE_DATA {
                    memory.store_qword(command.get(ADDRESS), command.get(DATA));
                }
            }
            _ => {}
        }
        Progress::Moved
    }

    fn post_sync(&self, command: &Command, fields: [Field; 3], memory: &AddressSpace) {
        let [operation, address, data] = fields;
        let value = match command.get(operation) {
            post_sync::WRITE_DATA => command.get(data),
            post_sync::WRITE_TIMESTAMP => clock::ticks(self.time),
            _ => return,
        };
        memory.store_qword(command.address(address), value);
    }

    fn execute_mi(&mut self, opcode: u64, command: &Command, memory: &AddressSpace) {
        use mi::*;
        match opcode {
            NOOP | USER_INTERRUPT | MEM_FENCE | arb_check::OPCODE => {}
            semaphore_wait::OPCODE => {
                self.transfer_end = None;
                self.catch_up();
            }
            set_predicate::OPCODE => {
                self.is_skipping = match command.get(set_predicate::SKIP) {
                    set_predicate::NEVER => false,
                    set_predicate::IF_RESULT_2_CLEAR => !self.registers.predicate(),
                    set_predicate::IF_RESULT_2_SET => self.registers.predicate(),
                    set_predicate::ALWAYS => true,
                    other => fatal!("unknown predicate {other}"),
                }
            }
            batch_buffer_start::OPCODE => self.jump(command),
            BATCH_BUFFER_END => {
                self.position = self.return_addresses.pop();
                let ended = self.batches.pop_front_if(|_| self.position.is_none());
                if let Some((address, value)) = ended.and_then(|batch| batch.fence) {
                    memory.store_qword(address, value);
                }
            }
            store_data::OPCODE => {
                let address = command.address(store_data::ADDRESS);
                if command.is_set(store_data::IS_QWORD) {
                    memory.store_qword(address, command.get(store_data::QWORD));
                } else {
                    memory.store_dword(address, command.get(store_data::DWORD) as u32);
                }
            }
            atomic::OPCODE => update_atomically(command, memory),
            flush::OPCODE => {
                self.post_sync(command, [flush::POST_SYNC, flush::ADDRESS, flush::DATA], memory);
            }
            math::OPCODE => self.registers.calculate(&command.dwords()[1..], memory),
            load_register::OPCODE => {
                for &[register, value] in command.dwords()[1..].as_chunks().0 {
                    self.registers.set(register.into(), value);
                }
            }
            load_register_from_memory::OPCODE => {
                use load_register_from_memory::{ADDRESS, REGISTER};
                let value = memory.load_dword(command.address(ADDRESS));
                self.registers.set(command.address(REGISTER), value);
            }
            copy_register::OPCODE => {
                use copy_register::{DESTINATION, SOURCE};
                let value = self.registers.get_at(command.address(SOURCE), self.time);
                self.registers.set(command.address(DESTINATION), value);
            }
            store_register::OPCODE => {
                use store_register::{ADDRESS, REGISTER};
                let value = self.registers.get_at(command.address(REGISTER), self.time);
                memory.store_dword(command.address(ADDRESS), value);
            }
            _ => fatal!("unknown command {:x?}", command.dwords()),
        }
    }

    fn jump(&mut self, command: &Command) {
        use mi::batch_buffer_start::*;
        if command.is_set(IS_PREDICATED) && !self.registers.predicate() {
            return;
        }
        if command.is_set(IS_SECOND_LEVEL) {
            self.return_addresses.extend(self.position);
        }
        self.position = Some(if command.is_set(ADDRESS_IS_IN_REGISTER) {
            self.registers.general(0)
        } else {
            command.address(ADDRESS)
        });
    }
}

/// Writes a time into two fields of a walker's packet, if it has one.
fn stamp_walker(command: &Command, fields: [u64; 2], time: u64, memory: &AddressSpace) {
    if command.get(pipeline::walker::POST_SYNC) == post_sync::WRITE_TIMESTAMP {
        for field in fields {
            memory.store_qword(command.get(pipeline::walker::ADDRESS) + field, clock::ticks(time));
        }
    }
}

/// It is atomic towards the other queues, which never run at the same moment.
fn update_atomically(command: &Command, memory: &AddressSpace) {
    use mi::atomic::*;
    let operand = if command.is_set(HAS_OPERAND) {
        command.get(OPERAND_HIGH) << 32 | command.get(OPERAND_LOW)
    } else {
        0
    };
    let update = |old: u64| match command.get(OPERATION) {
        MOVE => operand,
        INCREMENT => old.wrapping_add(1),
        DECREMENT => old.wrapping_sub(1),
        ADD => old.wrapping_add(operand),
        other => fatal!("unknown atomic operation {other:#x}"),
    };
    let address = command.address(ADDRESS);
    if command.is_set(IS_QWORD) {
        memory.store_qword(address, update(memory.load_qword(address)));
    } else {
        memory.store_dword(address, update(memory.load_dword(address).into()) as u32);
    }
}
