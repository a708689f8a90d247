//! What the ids in a set of captures stand for: processes, names, devices, queues, ranges and stacks.

mod ids;
mod ranges;
mod selection;
mod stacks;

pub use ids::{DeviceId, NameId};
pub use ranges::{PathId, Paths};
pub use selection::Selection;
pub use stacks::{SourceLine, Stacks};

use super::inputs::{self, Input};
use super::text::{decode, file_name, of_path};
use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use indicatif::ProgressBar;
use itertools::Itertools;
use pti_capture::{
    CounterSet, Ending, Kernel, Note, Operation, Queue, Range, RangeKind, Record, Window,
};
use ranges::Ranges;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const UNFINISHED: &str =
    "The process ended while operations were unfinished: wait for them before it ends.";

pub struct Trace<'a> {
    pub processes: Vec<Process<'a>>,
    pub names: IndexSet<String>,
    pub devices: IndexMap<DeviceKey, Device>,
    pub paths: Paths,
    /// The part that the user asked for.
    pub selection: Selection,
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
    tile: Option<u32>,
    uuid: Vec<u8>,
}

#[derive(Default)]
pub struct Device {
    pub name: String,
    /// Its place among the host's GPUs in this trace. The tiles of a GPU share it.
    pub number: usize,
    pub tile: Option<u32>,
    /// How many threads it runs at once, or 0 if that is unknown.
    pub hardware_threads: u32,
}

/// One capture.
pub struct Process<'a> {
    pub input: &'a Input,
    pub host: String,
    pub threads: FxHashMap<u32, String>,
    pub queues: FxHashMap<u32, Queue>,
    pub counter_sets: FxHashMap<u32, CounterSet>,
    pub kernels: FxHashMap<u32, Kernel>,
    pub stacks: Stacks,
    /// The count for each reason, and whether the reason is uncertain.
    pub losses: IndexMap<(String, bool), u64>,
    pub notes: IndexSet<(String, bool)>,
    pub ending: Ending,
    /// The start of its earliest record and the end of its latest.
    pub span: Option<(u64, u64)>,
    /// The signal or exception that ended it, or 0.
    signal: u32,
    /// Operations that were in flight at the latest `End`.
    unfinished: u64,
    unknown_records: u64,
    names: FxHashMap<u32, NameId>,
    devices: FxHashMap<u32, DeviceId>,
    ranges: Ranges,
    /// The line that the user wrote, for each stack that has one.
    lines: FxHashMap<u32, SourceLine>,
    pub windows: Vec<Window>,
}

impl<'a> Trace<'a> {
    /// Reads all inputs, and selects all of them.
    pub fn read(inputs: &'a [Input]) -> Result<Self> {
        let names = IndexSet::from(["(unnamed)".to_owned()]);
        let mut trace = Self {
            processes: Vec::new(),
            names,
            devices: IndexMap::new(),
            paths: Paths::default(),
            selection: Selection::default(),
            start: 0,
            end: 0,
        };
        let progress = inputs::progress("Reading", inputs.iter());
        for input in inputs {
            let mut process = Process::new(input);
            let reader = input.read(&progress, |record| {
                trace.learn(&mut process, record);
                Ok(())
            })?;
            (process.ending, process.unknown_records) = (reader.ending(), reader.unknown_records());
            if process.ending == Ending::Complete && process.unfinished > 0 {
                process.losses.insert((UNFINISHED.into(), false), process.unfinished);
            }
            process.windows.sort_by_key(|window| window.time);
            process.lines = trace.source_lines(&process);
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

    /// Reads a process's capture again, and visits the selected records.
    pub fn read_selected(
        &self,
        process: &Process,
        progress: &ProgressBar,
        mut visit: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let select = |record| if self.keeps(process, &record) { visit(record) } else { Ok(()) };
        process.input.read(progress, select).map(drop)
    }

    /// Whether a record is selected. What reaches into the window is selected whole. Allocations
    /// and frees before the window are too, since they make up the bytes that are live in it.
    pub fn keeps(&self, process: &Process, record: &Record) -> bool {
        let part = &self.selection;
        let within = |range| !part.has_range() || part.holds_path(process.path(range));
        match record {
            Record::Operation(it) => part.holds_time(it.start, it.duration) && within(it.range),
            Record::Call(it) => part.holds_time(it.start, it.duration) && within(it.range),
            Record::Range(it) => {
                part.holds_time(it.start, process.range_end(it) - it.start) && within(it.id)
            }
            Record::Sample(it) => part.holds_time(it.time, 0),
            Record::Allocation(it) => it.time < part.to && within(it.range),
            Record::Free(it) => it.time < part.to,
            // These have neither a time nor a range.
            Record::KernelSample(_) | Record::Stalls(_) => part.is_whole(),
            _ => true,
        }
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
                (process.unfinished, process.signal) = (end.unfinished, end.signal);
            }
            Record::Name(name) => {
                process.names.insert(name.id, self.names.insert_full(decode(&name.text)).0);
            }
            Record::Thread(thread) => _ = process.threads.insert(thread.id, decode(&thread.name)),
            Record::Device(device) => {
                let key = DeviceKey {
                    host: process.host.clone(),
                    pci_address: device.pci_address,
                    tile: device.tile,
                    uuid: device.uuid,
                };
                let entry = self.devices.entry(key);
                process.devices.insert(device.id, entry.index());
                let known = entry.or_insert(Device { tile: device.tile, ..Device::default() });
                known.hardware_threads = known.hardware_threads.max(device.hardware_threads);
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
            Record::Range(range) => {
                process.covers(range.start, 0);
                let path = self.paths.insert(process.path(range.parent), process.name(range.name));
                process.ranges.set_path(range.id, path);
            }
            Record::RangeEnd(end) => {
                process.covers(end.time, 0);
                process.ranges.set_end(end.id, end.time);
            }
            Record::Allocation(allocation) => process.covers(allocation.time, 0),
            Record::Free(free) => process.covers(free.time, 0),
            Record::Window(window) => {
                process.covers(window.time, 0);
                process.windows.push(window);
            }
            Record::Kernel(kernel) => _ = process.kernels.insert(kernel.id, kernel),
            Record::Module(module) => {
                process.stacks.modules.insert(module.id, decode(&module.path));
            }
            Record::Frame(frame) => _ = process.stacks.frames.insert(frame.id, frame),
            Record::Stack(stack) => _ = process.stacks.stacks.insert(stack.id, stack),
            _ => {}
        }
    }

    fn source_lines(&self, process: &Process) -> FxHashMap<u32, SourceLine> {
        let lines = process.stacks.stacks.values().filter_map(|stack| {
            let frame = process.stacks.users_frame(stack, |id| &self.names[process.name(id)])?;
            let (file, function) = (process.name(frame.file), process.name(frame.function));
            Some((stack.id, SourceLine { file, line: frame.line, function }))
        });
        lines.collect()
    }

    fn number_devices(&mut self) {
        let mut devices: Vec<_> = self.devices.iter_mut().collect();
        devices.sort_by_key(|(key, _)| *key);
        for host in devices.chunk_by_mut(|a, b| a.0.host == b.0.host) {
            let gpus =
                host.chunk_by_mut(|a, b| a.0.pci_address == b.0.pci_address && b.0.tile.is_some());
            for (number, gpu) in gpus.enumerate() {
                gpu.iter_mut().for_each(|(_, device)| device.number = number);
            }
        }
    }

    /// A device's name in a report, such as `GPU 0` or `GPU 0 tile 1`.
    pub fn device_label(&self, device: Option<DeviceId>) -> String {
        match device.map(|device| &self.devices[device]) {
            None => "GPU".into(),
            Some(Device { number, tile: None, .. }) => format!("GPU {number}"),
            Some(Device { number, tile: Some(tile), .. }) => format!("GPU {number} tile {tile}"),
        }
    }

    /// A path's names from the outermost inwards, such as `step/forward`. None for path 0.
    pub fn path_label(&self, path: PathId) -> Option<String> {
        let names = self.paths.names(path).map(|name| &self.names[name]).collect_vec();
        (path != 0).then(|| names.iter().rev().join("/"))
    }

    /// A line's name in a report, such as `solve.py:17`, or else its function's.
    pub fn line_label(&self, line: SourceLine) -> String {
        let file = &self.names[line.file];
        match line.file {
            0 => self.names[line.function].clone(),
            _ => format!("{}:{}", file_name(file), line.line),
        }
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
            kernels: FxHashMap::default(),
            stacks: Stacks::default(),
            signal: 0,
            unfinished: 0,
            unknown_records: 0,
            names: FxHashMap::default(),
            devices: FxHashMap::default(),
            ranges: Ranges::default(),
            lines: FxHashMap::default(),
            windows: Vec::new(),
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

    /// The path of one of its ranges.
    pub fn path(&self, range: u32) -> PathId {
        self.ranges.path(range)
    }

    /// When a range ended, which is never before its start.
    pub fn range_end(&self, range: &Range) -> u64 {
        let end = self.ranges.end(range.id).or(self.span.map(|span| span.1));
        end.filter(|_| range.kind() != RangeKind::Marker).unwrap_or(0).max(range.start)
    }

    /// The line of a stack that the user wrote.
    pub fn line(&self, stack: u32) -> Option<SourceLine> {
        self.lines.get(&stack).copied()
    }

    /// The line that launched an operation: that of its stack, or else the one that SYCL told.
    pub fn line_of(&self, operation: &Operation) -> Option<SourceLine> {
        self.line(operation.stack).or_else(|| {
            let (file, line) = (self.name(operation.file), operation.line);
            (file != 0 && line != 0).then_some(SourceLine { file, line, function: 0 })
        })
    }

    /// The start and end of each stretch of time in which it was recorded, in order.
    pub fn recorded(&self) -> Vec<(u64, u64)> {
        let Some((start, end)) = self.span else { return Vec::new() };
        let begins_paused = self.windows.first().is_some_and(|window| window.is_open);
        let (mut stretches, mut since) = (Vec::new(), (!begins_paused).then_some(start));
        for window in &self.windows {
            let time = window.time.max(start);
            match window.is_open {
                true => since = since.or(Some(time)),
                false => stretches.extend(since.take().map(|since| (since, time))),
            }
        }
        stretches.extend(since.map(|since| (since, end)));
        stretches
    }

    /// The name of its program, without the folder.
    pub fn program(&self) -> String {
        let path = self.input.writer.command.first().map_or(&b"process"[..], Vec::as_slice);
        file_name(&decode(path)).into()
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
            Ending::Complete => pti_capture::crash_name(self.signal)
                .map(|cause| format!("{} crashed with {cause}", self.label())),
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
pub fn launch_time(operation: &Operation) -> u64 {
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
