//! The tracks of a timeline: their names, order and groups. Each is made when it is first needed.

use super::format::{Format, Group, Track, TrackKind};
use super::lanes::{Lanes, Stack};
use super::memory::Pool;
use crate::report::trace::{DeviceId, Process, Trace, memory_label};
use anyhow::Result;
use itertools::Itertools;
use pti_capture::Memory;
use rustc_hash::{FxHashMap, FxHashSet};

/// The first id that is made up. It is above every one that Linux gives.
const FIRST_INVENTED: u32 = 10_000_000;
/// The first id of a device's track. Some viewers order tracks by their ids alone.
const FIRST_ORDERED: u32 = 100_000_000;
/// The ids that are kept for the lanes of a row, and for the rows of a section.
const ROW_IDS: u32 = 16;
const SECTION_IDS: u32 = 10_000;
/// The order of the first track that belongs to no device.
const HOST: u32 = 2_000_000_000;

/// With more queues than this they are folded, so that the threads stay on the first screen.
const MOST_OPEN_QUEUES: usize = 12;

/// What a track, with its further lanes, shows of one process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Row {
    Work(DeviceId),
    Idle(DeviceId),
    Queue(u32),
    Ranges { device: DeviceId, thread: u32 },
    Memory(Pool),
    Counter { set: u32, index: usize },
    Thread(u32),
    Markers,
    Pauses,
    Warnings,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place {
    row: Row,
    lane: usize,
}

impl From<Row> for Place {
    fn from(row: Row) -> Self {
        Self { row, lane: 0 }
    }
}

/// The parts of a device's tracks, and of a process's, from the top down.
#[derive(Clone, Copy)]
enum Section {
    Work,
    Idle,
    Queues,
    Ranges,
    Memory,
    Counters,
    Pauses,
    Markers,
    MainThread,
    Threads,
    Warnings,
}

const SECTIONS: u32 = Section::Warnings as u32 + 1;

/// What the tracks of all processes share.
pub struct Layout<'a> {
    trace: &'a Trace<'a>,
    /// The place of each device, by host and address.
    ranks: FxHashMap<DeviceId, u32>,
    folds_queues: bool,
    /// Viewers tell processes and threads apart by number alone, and hosts use the same numbers.
    taken: FxHashSet<u32>,
    invented: u32,
    /// How many rows each section has, by the order at which it begins.
    rows: FxHashMap<u32, u32>,
    several_hosts: bool,
}

impl<'a> Layout<'a> {
    pub fn new(trace: &'a Trace) -> Self {
        let devices = trace.devices.keys().enumerate().sorted_by_key(|device| device.1);
        let ranks = devices.map(|device| device.0).zip(0..).collect();
        let folds_queues = match &trace.processes[..] {
            [process] => process.queues.len() > MOST_OPEN_QUEUES,
            _ => true,
        };
        let (taken, rows) = Default::default();
        let several_hosts = trace.host_count() > 1;
        Self { trace, ranks, folds_queues, taken, invented: 0, rows, several_hosts }
    }

    /// The id itself if it is free, and otherwise a new one.
    fn claim(&mut self, id: u32) -> u32 {
        if (1..FIRST_INVENTED).contains(&id) && self.taken.insert(id) { id } else { self.invent() }
    }

    fn invent(&mut self) -> u32 {
        self.invented += 1;
        FIRST_INVENTED + self.invented
    }

    /// The order at which a section begins.
    fn start_of(&self, device: Option<DeviceId>, section: Section) -> u32 {
        let last = HOST - SECTIONS * SECTION_IDS;
        let first = device.map_or(HOST, |device| {
            let offset = self.ranks[&device].saturating_mul(SECTIONS * SECTION_IDS);
            FIRST_ORDERED.saturating_add(offset).min(last)
        });
        first + section as u32 * SECTION_IDS
    }

    /// The order of a new row, which is the last of its section.
    fn next_in(&mut self, start: u32) -> u32 {
        let rows = self.rows.entry(start).or_default();
        let order = start + (*rows).min(SECTION_IDS / ROW_IDS - 1) * ROW_IDS;
        *rows += 1;
        order
    }

    fn device_label(&self, device: Option<DeviceId>) -> String {
        let label = self.trace.device_label(device);
        match device.and_then(|device| self.trace.devices.get_index(device)) {
            Some((key, _)) if self.several_hosts => format!("{label} on {}", key.host),
            _ => label,
        }
    }
}

/// The tracks of one process.
pub struct Tracks<'a, 'b> {
    process: &'a Process<'a>,
    layout: &'b mut Layout<'a>,
    pid: u32,
    owner: String,
    made: FxHashMap<Place, Track>,
    orders: FxHashMap<Row, u32>,
    stacks: FxHashMap<Row, Stack>,
    lanes: FxHashMap<Row, Lanes>,
}

impl<'a, 'b> Tracks<'a, 'b> {
    pub fn new(
        process: &'a Process,
        layout: &'b mut Layout<'a>,
        format: &mut impl Format,
    ) -> Result<Self> {
        let pid = layout.claim(process.input.writer.pid);
        format.process(process, pid)?;
        let (made, orders, stacks, lanes) = Default::default();
        let owner = owner(layout.trace, process);
        let mut tracks = Self { process, layout, pid, owner, made, orders, stacks, lanes };
        process.queues.keys().sorted().for_each(|&queue| _ = tracks.order(Row::Queue(queue)));
        Ok(tracks)
    }

    /// The place for a slice on a row where slices nest.
    pub fn nest(&mut self, row: Row, (start, duration): (u64, u64)) -> Place {
        let stack = self.stacks.entry(row).or_default();
        Place { row, lane: stack.place(start, start.saturating_add(duration)) }
    }

    /// The place for a slice beside those that nest.
    pub fn set_aside(&mut self, row: Row, (start, duration): (u64, u64)) -> Place {
        let stack = self.stacks.entry(row).or_default();
        Place { row, lane: stack.set_aside(start, start.saturating_add(duration)) }
    }

    /// The place for a slice on a row where slices follow each other.
    pub fn line_up(&mut self, row: Row, (start, duration): (u64, u64)) -> Place {
        let lanes = self.lanes.entry(row).or_default();
        Place { row, lane: lanes.place(start, start.saturating_add(duration)) }
    }

    /// The track of a place, which is made at its first use. A counter must be one that its set
    /// has.
    pub fn get(&mut self, place: Place, format: &mut impl Format) -> Result<&Track> {
        if !self.made.contains_key(&place) {
            let track = self.make(place);
            format.track(&track)?;
            self.made.insert(place, track);
        }
        Ok(&self.made[&place])
    }

    /// The order of a row's first lane. Within a section, rows come as they were first asked for.
    fn order(&mut self, row: Row) -> u32 {
        let (device, section) = self.section(row);
        let start = self.layout.start_of(device, section);
        *self.orders.entry(row).or_insert_with(|| self.layout.next_in(start))
    }

    fn make(&mut self, Place { row, lane }: Place) -> Track {
        let device = self.section(row).0;
        let order = self.order(row) + lane.min(ROW_IDS as usize - 1) as u32;
        let id = match (row, lane) {
            (Row::Thread(id), 0) if id == self.process.input.writer.pid => self.pid,
            (Row::Thread(id), 0) => self.layout.claim(id),
            _ if self.layout.taken.insert(order) => order,
            _ => self.layout.invent(),
        };
        let (name, kind) = self.describe(row, device);
        let kind = match kind {
            TrackKind::Thread if lane > 0 => TrackKind::Other,
            kind => kind,
        };
        Track { id, order, name, kind, lane, device, group: self.group(row, device) }
    }

    fn section(&self, row: Row) -> (Option<DeviceId>, Section) {
        let process = self.process;
        match row {
            Row::Work(device) => (Some(device), Section::Work),
            Row::Idle(device) => (Some(device), Section::Idle),
            Row::Queue(queue) => (process.device_of_queue(queue), Section::Queues),
            Row::Ranges { device, .. } => (Some(device), Section::Ranges),
            Row::Memory(pool) => (process.device(pool.device), Section::Memory),
            Row::Counter { set, .. } => {
                (process.device(process.counter_sets[&set].device), Section::Counters)
            }
            Row::Thread(id) if id == process.input.writer.pid => (None, Section::MainThread),
            Row::Thread(_) => (None, Section::Threads),
            Row::Markers => (None, Section::Markers),
            Row::Pauses => (None, Section::Pauses),
            Row::Warnings => (None, Section::Warnings),
        }
    }

    fn describe(&self, row: Row, device: Option<DeviceId>) -> (String, TrackKind) {
        let (process, gpu, owner) = (self.process, self.layout.device_label(device), &self.owner);
        let pid = process.input.writer.pid;
        let other = |name| (name, TrackKind::Other);
        match row {
            Row::Work(_) => other(format!("{gpu} work")),
            Row::Idle(_) => other(format!("{gpu} idle")),
            Row::Queue(id) => {
                let engine = device.and(process.queues.get(&id));
                let engine =
                    engine.map(|it| format!(" (engine {}.{})", it.engine_ordinal, it.engine_index));
                let name = format!("{gpu} queue {id}{}{owner}", engine.unwrap_or_default());
                (name, TrackKind::Queue { id })
            }
            Row::Ranges { thread, .. } if thread == pid => other(format!("{gpu} ranges{owner}")),
            Row::Ranges { thread, .. } => other(format!("{gpu} ranges of thread {thread}{owner}")),
            Row::Memory(Pool { kind, .. }) => {
                let name = match (device, kind) {
                    (Some(_), Memory::Device) => format!("{gpu} memory{owner}"),
                    (Some(_), _) => format!("{gpu} {} memory{owner}", memory_label(kind)),
                    (None, _) => format!("{} memory", memory_label(kind)),
                };
                (name, TrackKind::Memory)
            }
            Row::Counter { set, index } => {
                let gpu = self.layout.trace.device_label(device);
                let counter = &process.counter_sets[&set].counters[index];
                let full_name = format!("{gpu}{}.{}", self.set_label(set), counter.name);
                (counter.name.clone(), TrackKind::Counter { full_name, unit: counter.unit.clone() })
            }
            Row::Thread(id) => {
                let name = process.threads.get(&id).filter(|name| !name.is_empty());
                let name = name.map_or("thread", String::as_str);
                let main = if id == pid { " (main)" } else { "" };
                (format!("{name}{main} {id}"), TrackKind::Thread)
            }
            Row::Markers => other("Markers".into()),
            Row::Pauses => other("Pauses".into()),
            Row::Warnings => other("Warnings".into()),
        }
    }

    fn group(&self, row: Row, device: Option<DeviceId>) -> Option<Group> {
        let (layout, gpu) = (&self.layout, self.layout.device_label(device));
        let (name, section) = match row {
            Row::Counter { set, .. } => {
                let name = format!("{gpu}{} counters{}", self.set_label(set), self.owner);
                (name, Section::Counters)
            }
            _ if device.is_none() && layout.trace.processes.len() > 1 => {
                let order = layout.start_of(None, Section::MainThread);
                return Some(Group { name: self.process.label(), order });
            }
            Row::Queue(_) if layout.folds_queues => (format!("{gpu} queues"), Section::Queues),
            _ => return None,
        };
        Some(Group { name, order: layout.start_of(device, section) })
    }

    /// What follows a device's label in that of a set of counters, such as ` tile 1 ComputeBasic`.
    fn set_label(&self, set: u32) -> String {
        let set = &self.process.counter_sets[&set];
        let device = self.process.device(set.device).map(|it| &self.layout.trace.devices[it]);
        let tile = set.tile.filter(|_| device.is_none_or(|device| device.tile.is_none()));
        format!("{} {}", tile.map(|tile| format!(" tile {tile}")).unwrap_or_default(), set.group)
    }
}

/// What tells a process's tracks on a device from those of others, such as `, rank 2`.
fn owner(trace: &Trace, process: &Process) -> String {
    let writer = &process.input.writer;
    let peers = trace.processes.iter().filter(|other| other.input.writer.rank == writer.rank);
    match writer.rank {
        _ if trace.processes.len() == 1 => String::new(),
        Some(rank) if peers.count() == 1 => format!(", rank {rank}"),
        _ => format!(", pid {}", writer.pid),
    }
}
