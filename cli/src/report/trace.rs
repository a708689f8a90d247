//! What the ids in a set of captures stand for: processes, threads, names, devices and queues.

use super::inputs::{self, Input};
use super::text::{decode, of_path};
use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use pti_capture::{CounterSet, Ending, Note, Queue, Record};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const UNFINISHED: &str =
    "The process ended while operations were unfinished: wait for them before it ends.";

/// A place in [`Trace::names`]. Equal names of all processes have one, and 0 is the unknown name.
pub type NameId = usize;

/// A place in [`Trace::devices`].
pub type DeviceId = usize;

pub struct Trace<'a> {
    pub processes: Vec<Process<'a>>,
    pub names: IndexSet<String>,
    pub devices: IndexMap<DeviceKey, Device>,
    /// The start of the earliest record, or 0 if there is none.
    pub start: u64,
    /// The end of the latest record.
    pub end: u64,
}

/// Makes a device the same for all processes of its host.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DeviceKey {
    pub host: String,
    pub pci_address: String,
    uuid: Vec<u8>,
}

pub struct Device {
    pub name: String,
    /// Its place among the host's devices in this trace.
    pub number: usize,
}

/// One capture.
pub struct Process<'a> {
    pub input: &'a Input,
    pub host: String,
    pub threads: FxHashMap<u32, String>,
    pub queues: FxHashMap<u32, Queue>,
    pub counter_sets: FxHashMap<u32, CounterSet>,
    /// The count for each reason, and whether the reason is uncertain.
    pub losses: IndexMap<(String, bool), u64>,
    pub notes: IndexSet<(String, bool)>,
    pub ending: Ending,
    /// The start of its earliest record and the end of its latest.
    pub span: Option<(u64, u64)>,
    /// Operations that were in flight at the latest `End`.
    unfinished: u64,
    unknown_records: u64,
    names: FxHashMap<u32, NameId>,
    devices: FxHashMap<u32, DeviceId>,
}

impl<'a> Trace<'a> {
    /// Reads all inputs. `visit` gets each record, with its process as far as that is known.
    pub fn read(
        inputs: &'a [Input],
        mut visit: impl FnMut(&Process, &Record) -> Result<()>,
    ) -> Result<Self> {
        let names = IndexSet::from(["(unnamed)".to_owned()]);
        let mut trace =
            Self { processes: Vec::new(), names, devices: IndexMap::new(), start: 0, end: 0 };
        let progress = inputs::progress("Reading", inputs.iter());
        for input in inputs {
            let mut process = Process::new(input);
            let reader = input.read(&progress, |record| {
                visit(&process, &record)?;
                trace.learn(&mut process, record);
                Ok(())
            })?;
            (process.ending, process.unknown_records) = (reader.ending(), reader.unknown_records());
            if process.ending == Ending::Complete && process.unfinished > 0 {
                process.losses.insert((UNFINISHED.into(), false), process.unfinished);
            }
            trace.processes.push(process);
        }
        let spans = || trace.processes.iter().filter_map(|process| process.span);
        (trace.start, trace.end) = (
            spans().map(|span| span.0).min().unwrap_or(0),
            spans().map(|span| span.1).max().unwrap_or(0),
        );
        trace.number_devices();
        Ok(trace)
    }

    fn learn(&mut self, process: &mut Process, record: Record) {
        match record {
            Record::Operation(operation) => {
                process.covers(operation.start, operation.duration);
                process.covers(launch_time(&operation), 0);
            }
            Record::Call(call) => process.covers(call.start, call.duration),
            Record::Sample(sample) => process.covers(sample.time, 0),
            Record::Process(writer) => process.covers(writer.start, 0),
            Record::End(end) => {
                process.covers(end.time, 0);
                process.unfinished = end.unfinished;
            }
            Record::Name(name) => {
                process.names.insert(name.id, self.names.insert_full(decode(&name.text)).0);
            }
            Record::Thread(thread) => _ = process.threads.insert(thread.id, decode(&thread.name)),
            Record::Device(device) => {
                let key = DeviceKey {
                    host: process.host.clone(),
                    pci_address: device.pci_address,
                    uuid: device.uuid,
                };
                let entry = self.devices.entry(key);
                process.devices.insert(device.id, entry.index());
                let known = entry.or_insert(Device { name: String::new(), number: 0 });
                if !device.name.is_empty() {
                    known.name = decode(&device.name);
                }
            }
            Record::Queue(queue) => _ = process.queues.insert(queue.id, queue),
            Record::CounterSet(set) => _ = process.counter_sets.insert(set.id, set),
            Record::Loss(loss) => {
                let count = process.losses.entry((loss.reason, loss.uncertain)).or_default();
                *count = count.saturating_add(loss.count);
            }
            Record::Note(Note { text, only_if_empty }) => {
                _ = process.notes.insert((text, only_if_empty))
            }
            _ => {}
        }
    }

    fn number_devices(&mut self) {
        let mut devices: Vec<_> = self.devices.iter_mut().collect();
        devices.sort_by_key(|(key, _)| *key);
        for host in devices.chunk_by_mut(|a, b| a.0.host == b.0.host) {
            host.iter_mut().enumerate().for_each(|(number, (_, device))| device.number = number);
        }
    }

    /// A device's name in a report, such as `GPU 0`.
    pub fn device_label(&self, device: Option<DeviceId>) -> String {
        device.map_or("GPU".into(), |device| format!("GPU {}", self.devices[device].number))
    }

    pub fn host_count(&self) -> usize {
        BTreeSet::from_iter(self.processes.iter().map(|process| &process.host)).len()
    }
}

impl<'a> Process<'a> {
    fn new(input: &'a Input) -> Self {
        Self {
            input,
            host: decode(&input.writer.host),
            threads: FxHashMap::default(),
            queues: FxHashMap::default(),
            counter_sets: FxHashMap::default(),
            losses: IndexMap::new(),
            notes: IndexSet::new(),
            ending: Ending::Unfinished,
            span: None,
            unfinished: 0,
            unknown_records: 0,
            names: FxHashMap::default(),
            devices: FxHashMap::default(),
        }
    }

    /// Widens its span to hold a record. A time of 0 is unknown.
    fn covers(&mut self, start: u64, duration: u64) {
        if start != 0 {
            let end = start.saturating_add(duration);
            let span = self.span.get_or_insert((start, end));
            *span = (span.0.min(start), span.1.max(end));
        }
    }

    pub fn name(&self, id: u32) -> NameId {
        self.names.get(&id).copied().unwrap_or(0)
    }

    pub fn device(&self, id: u32) -> Option<DeviceId> {
        self.devices.get(&id).copied()
    }

    pub fn device_of_queue(&self, queue: u32) -> Option<DeviceId> {
        self.device(self.queues.get(&queue)?.device)
    }

    /// The name of its program, without the folder.
    pub fn program(&self) -> String {
        let path = self.input.writer.command.first().map_or(&b"process"[..], Vec::as_slice);
        decode(path.rsplit(|&byte| byte == b'/').next().unwrap_or(path))
    }

    /// Its name in a report, such as `app (rank 2, pid 4711 on node3)`.
    pub fn label(&self) -> String {
        let writer = &self.input.writer;
        let rank = writer.rank.map(|rank| format!("rank {rank}, ")).unwrap_or_default();
        match writer.pid {
            0 => "an unknown process".into(),
            pid => format!("{} ({rank}pid {pid} on {})", self.program(), self.host),
        }
    }

    /// Sentences on why the file may not give all that the process did.
    pub fn defects(&self) -> impl Iterator<Item = String> {
        let file = of_path(&self.input.path);
        let ending = match self.ending {
            Ending::Complete => None,
            Ending::Unfinished => Some(format!(
                "{} crashed, was killed or still runs, so its last records may be missing",
                self.label()
            )),
            Ending::CutOff => Some(format!("{file} is cut off; its whole records are used")),
            Ending::Damaged { offset } => Some(format!(
                "{file} is damaged from byte {} on; the records before that are used",
                self.input.offset + offset
            )),
        };
        let count = self.unknown_records;
        let unknown = (count > 0)
            .then(|| format!("{file} has records that only a newer pti-trace can read ({count})"));
        ending.into_iter().chain(unknown)
    }
}

/// When an operation was handed to the device, or else appended. 0 if neither is known.
pub fn launch_time(operation: &pti_capture::Operation) -> u64 {
    let delay = operation.since_submit.or(operation.since_append);
    delay.map_or(0, |delay| operation.start.saturating_sub(delay))
}

/// A word for a [`pti_capture::Memory`].
pub fn memory_label(memory: pti_capture::Memory) -> &'static str {
    use pti_capture::Memory::*;
    match memory {
        Unknown => "unknown",
        Pageable => "pageable",
        Host => "host",
        Device => "device",
        Shared => "shared",
    }
}
