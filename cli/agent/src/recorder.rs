//! Writes the capture, and gives ids to the names, threads, devices and queues in it.

use crate::devices::Uuid;
use crate::file::{CaptureFile, complain};
use crate::system::{self, Definitions};
use pti_capture::{
    CounterSet, Device, End, Kernel, Loss, Note, Process, Queue, Record, Thread, Writer,
};
use pti_trace_request::{Identity, Request, now};
use rustc_hash::{FxHashMap, FxHashSet};
use std::env;
use std::ffi::OsString;

/// The capture's writer. After a failed write it discards everything; the file has then said why.
pub struct Recorder {
    writer: Writer<CaptureFile>,
    notes: FxHashSet<String>,
    /// The count written so far, for each reason.
    losses: FxHashMap<String, u64>,
    /// The last end that an exit has written.
    pub last_end: Option<End>,
    threads: FxHashSet<u32>,
    devices: FxHashMap<Uuid, u32>,
    /// What is known of the devices before they have a record.
    pub described_devices: FxHashMap<Uuid, Device>,
    /// Without their ids, which count from 1.
    counter_sets: Vec<CounterSet>,
    /// The latest queue with each handle.
    queues: FxHashMap<usize, Queue>,
    queue_count: u32,
    /// Without their ids.
    kernels: FxHashMap<Kernel, u32>,
    /// What the ids of stacks stand for, if stacks are taken.
    pub stacks: Option<Definitions>,
}

impl Recorder {
    /// Creates this process's capture, or says on stderr why that is not possible.
    pub fn create(request: &Request) -> Option<Self> {
        let identity = Identity::of_this_process();
        let file = CaptureFile::create(request, &identity).inspect_err(|error| {
            complain(&format!(
                "Error: process {} on {} is not traced, because no capture can be made in {}: \
                 {error}. Name a folder that it can write to with --captures.",
                identity.pid,
                identity.host,
                request.folder.display()
            ))
        });
        let process = Process {
            host: identity.host.into_bytes(),
            pid: identity.pid,
            rank: identity.rank,
            command: env::args_os().map(OsString::into_encoded_bytes).collect(),
            start: now(),
        };
        Some(Self {
            writer: Writer::new(file.ok()?, process).ok()?,
            notes: FxHashSet::default(),
            losses: FxHashMap::default(),
            last_end: None,
            threads: FxHashSet::default(),
            devices: FxHashMap::default(),
            described_devices: FxHashMap::default(),
            counter_sets: Vec::new(),
            queues: FxHashMap::default(),
            queue_count: 0,
            kernels: FxHashMap::default(),
            stacks: None,
        })
    }

    pub fn write(&mut self, record: Record) {
        let _ = self.writer.write(&record);
    }

    /// Writes out what is buffered, and says whether the file still takes records.
    pub fn flush(&mut self) -> bool {
        self.writer.flush().is_ok()
    }

    /// The id of a string.
    pub fn name(&mut self, text: &[u8]) -> u32 {
        self.writer.name(text).unwrap_or(0)
    }

    /// Marks the capture as complete up to here, and writes it out.
    pub fn end(&mut self, unfinished: u64) {
        let end = *self.last_end.insert(End { time: now(), unfinished, ..Default::default() });
        self.write(Record::End(end));
        self.flush();
    }

    /// Adds a sentence for the summary, once.
    pub fn note(&mut self, text: &str, only_if_empty: bool) {
        if self.notes.insert(text.into()) {
            self.write(Record::Note(Note { text: text.into(), only_if_empty }));
        }
    }

    /// Records the losses for a reason, given their total since the process began.
    pub fn loss(&mut self, reason: &str, total: u64, uncertain: bool) {
        let count = total.saturating_sub(self.losses.get(reason).copied().unwrap_or(0));
        if count > 0 {
            self.losses.insert(reason.into(), total);
            self.add_loss(reason, count, uncertain);
        }
    }

    /// Records further losses, if there are any.
    pub fn add_loss(&mut self, reason: &str, count: u64, uncertain: bool) {
        if count > 0 {
            self.write(Record::Loss(Loss { reason: reason.into(), count, uncertain }));
        }
    }

    /// The id of a set of counters, which is `described` but for its id.
    pub fn counter_set(&mut self, described: CounterSet) -> u32 {
        if let Some(index) = self.counter_sets.iter().position(|known| *known == described) {
            return index as u32 + 1;
        }
        self.counter_sets.push(described.clone());
        let id = self.counter_sets.len() as u32;
        self.write(Record::CounterSet(CounterSet { id, ..described }));
        id
    }

    /// Records a thread's name when it is first seen, and gives its id back.
    pub fn thread(&mut self, id: u32) -> u32 {
        if self.threads.insert(id)
            && let Some(name) = system::thread_name(id)
        {
            self.write(Record::Thread(Thread { id, name }));
        }
        id
    }

    /// The id of a device.
    pub fn device(&mut self, uuid: &Uuid, pci_address: impl FnOnce() -> String) -> u32 {
        if let Some(&id) = self.devices.get(uuid) {
            return id;
        }
        let id = self.devices.len() as u32 + 1;
        self.devices.insert(*uuid, id);
        let described = self.described_devices.remove(uuid).unwrap_or_default();
        let (pci_address, uuid) = (pci_address(), uuid.into());
        self.write(Record::Device(Device { id, pci_address, uuid, ..described }));
        id
    }

    /// The id of a compiled kernel, which is `described` but for its id.
    pub fn kernel(&mut self, described: Kernel) -> u32 {
        let id = self.kernels.len() as u32 + 1;
        *self.kernels.entry(described).or_insert_with(|| {
            let _ = self.writer.write(&Record::Kernel(Kernel { id, ..described }));
            id
        })
    }

    /// Writes the stacks that have been taken since the last call.
    pub fn write_new_stacks(&mut self) {
        self.stacks.iter().for_each(|stacks| _ = stacks.write_to(&mut self.writer));
    }

    /// The id of the queue with this handle, which is `described` but for its id.
    pub fn queue(&mut self, handle: usize, described: Queue) -> u32 {
        if let Some(known) = self.queues.get(&handle)
            && *known == (Queue { id: known.id, ..described })
        {
            return known.id;
        }
        // It is new, or its handle has been reused.
        self.queue_count += 1;
        let id = self.queue_count;
        let queue = Queue { id, ..described };
        self.queues.insert(handle, queue);
        self.write(Record::Queue(queue));
        id
    }
}
