//! The tracks of one process, each made when it is first needed.

use super::format::{Format, Track, TrackKind};
use super::lanes::{Lanes, Stack};
use crate::report::trace::{Process, Trace};
use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::hash_map::Entry;

/// The first id that is made up. It is above every one that Linux gives.
const FIRST_INVENTED: u32 = 10_000_000;

/// Hands out unique ids. Viewers tell processes and threads apart by number alone, and hosts use
/// the same numbers.
#[derive(Default)]
pub struct Ids {
    taken: FxHashSet<u32>,
    invented: u32,
}

impl Ids {
    /// The id itself if it is free, and otherwise a new one.
    fn claim(&mut self, id: u32) -> u32 {
        if (1..FIRST_INVENTED).contains(&id) && self.taken.insert(id) { id } else { self.invent() }
    }

    fn invent(&mut self) -> u32 {
        self.invented += 1;
        FIRST_INVENTED + self.invented
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place {
    Thread { id: u32, lane: usize },
    Queue { id: u32, lane: usize },
    Counter { set: u32, index: usize },
    Warnings,
}

pub struct Tracks<'a> {
    trace: &'a Trace<'a>,
    process: &'a Process<'a>,
    ids: &'a mut Ids,
    pid: u32,
    made: FxHashMap<Place, Track>,
    threads: FxHashMap<u32, Stack>,
    queues: FxHashMap<u32, Lanes>,
}

impl<'a> Tracks<'a> {
    pub fn new(
        trace: &'a Trace,
        process: &'a Process,
        ids: &'a mut Ids,
        format: &mut dyn Format,
    ) -> Result<Self> {
        let pid = ids.claim(process.input.writer.pid);
        format.process(process, pid)?;
        let (made, threads, queues) = Default::default();
        Ok(Self { trace, process, ids, pid, made, threads, queues })
    }

    pub fn place_on_thread(&mut self, id: u32, start: u64, duration: u64) -> Place {
        let lane = self.threads.entry(id).or_default().place(start, start.saturating_add(duration));
        Place::Thread { id, lane }
    }

    pub fn place_on_queue(&mut self, id: u32, start: u64, duration: u64) -> Place {
        let lane = self.queues.entry(id).or_default().place(start, start.saturating_add(duration));
        Place::Queue { id, lane }
    }

    /// The track of a place, which is made at its first use. A counter must be one that its set
    /// has.
    pub fn get(&mut self, place: Place, format: &mut dyn Format) -> Result<&Track> {
        let vacant = match self.made.entry(place) {
            Entry::Occupied(track) => return Ok(track.into_mut()),
            Entry::Vacant(vacant) => vacant,
        };
        let id = match place {
            Place::Thread { id, lane: 0 } if id == self.process.input.writer.pid => self.pid,
            Place::Thread { id, lane: 0 } => self.ids.claim(id),
            _ => self.ids.invent(),
        };
        let track = vacant.insert(describe(self.trace, self.process, place, id));
        format.track(track)?;
        Ok(track)
    }
}

fn describe(trace: &Trace, process: &Process, place: Place, id: u32) -> Track {
    match place {
        Place::Thread { id: thread, lane } => {
            let name = process
                .threads
                .get(&thread)
                .filter(|name| !name.is_empty())
                .map_or("thread", String::as_str);
            // Viewers add the track's id to the name.
            let name = if thread == id { name.into() } else { format!("{name} {thread}") };
            Track { id, name, kind: TrackKind::Thread, lane, device: None }
        }
        Place::Queue { id: queue, lane } => {
            let device = process.device_of_queue(queue);
            let engine = device.and(process.queues.get(&queue));
            let engine =
                engine.map(|it| format!(" (engine {}.{})", it.engine_ordinal, it.engine_index));
            let name = format!(
                "{} queue {queue}{}",
                trace.device_label(device),
                engine.unwrap_or_default()
            );
            Track { id, name, kind: TrackKind::Queue { id: queue }, lane, device }
        }
        Place::Counter { set, index } => {
            let set = &process.counter_sets[&set];
            let (device, counter) = (process.device(set.device), &set.counters[index]);
            let tile = set.tile.map(|tile| format!(" tile {tile}")).unwrap_or_default();
            let name =
                format!("{}{tile} {}.{}", trace.device_label(device), set.group, counter.name);
            Track {
                id,
                name,
                kind: TrackKind::Counter { unit: counter.unit.clone() },
                lane: 0,
                device,
            }
        }
        Place::Warnings => {
            Track { id, name: "Warnings".into(), kind: TrackKind::Warnings, lane: 0, device: None }
        }
    }
}
