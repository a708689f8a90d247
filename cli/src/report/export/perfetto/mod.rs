//! Perfetto's own format: protobuf packets of track events, on one sequence.
//!
//! The viewer folds all groups at the top unless there is only one, and puts the tracks that it knows
//! as threads before all others. So every track is a plain one, under one root that orders them.

mod messages;

use super::format::{
    Arrow, Category, Detail, Format, Group, Key, Role, Slice, TextId, Track, TrackKind,
    spell_triple,
};
use crate::report::text::decode;
use crate::report::trace::{Process, Trace};
use anyhow::Result;
use messages::*;
use prost::Message;
use rustc_hash::FxHashMap;
use std::io::Write;

/// The id of the root. Those of groups follow it, and those of tracks are below it.
const ROOT: u64 = 1 << 32;

pub struct Perfetto<W> {
    output: W,
    buffer: Vec<u8>,
    texts: usize,
    groups: FxHashMap<String, u64>,
}

/// The interned id of a place in a list. They start at 1.
fn iid(place: usize) -> u64 {
    place as u64 + 1
}

fn interned(names: &[&str], first: usize) -> Vec<InternedName> {
    (first..)
        .zip(names)
        .map(|(place, &name)| InternedName { iid: iid(place), name: name.into() })
        .collect()
}

/// The id of the flow from a launch to one operation. A flow is a chain, so each of a launch's
/// operations needs its own.
fn flow_id(launch: u64, index: u32) -> u64 {
    launch << 24 | u64::from(index)
}

fn annotation((key, detail): &(Key, Detail)) -> DebugAnnotation {
    let mut annotation =
        DebugAnnotation { name_iid: iid(*key as usize), ..DebugAnnotation::default() };
    match detail {
        Detail::Number(number) => annotation.uint_value = Some(*number),
        Detail::Shared(id) => annotation.string_value_iid = iid(*id),
        Detail::Plain(text) => annotation.string_value = Some(text.clone()),
        Detail::Triple(triple) => {
            spell_triple(*triple, annotation.string_value.insert(String::with_capacity(16)))
        }
    }
    annotation
}

fn parent(uuid: u64) -> TrackDescriptor {
    TrackDescriptor { uuid, child_ordering: ORDERING_EXPLICIT, ..TrackDescriptor::default() }
}

impl<W: Write> Perfetto<W> {
    pub fn new(output: W, trace: &Trace) -> Result<Self> {
        let (buffer, texts, groups) = Default::default();
        let mut perfetto = Self { output, buffer, texts, groups };
        let fixed = InternedData {
            event_categories: interned(Category::LABELS, 0),
            debug_annotation_names: interned(Key::LABELS, 0),
            ..InternedData::default()
        };
        perfetto.share(SEQ_INCREMENTAL_STATE_CLEARED, fixed)?;
        let name = match &trace.processes[..] {
            [process] => process.label(),
            processes => format!("{} processes", processes.len()),
        };
        perfetto.describe(TrackDescriptor { name, ..parent(ROOT) })?;
        Ok(perfetto)
    }

    fn share(&mut self, sequence_flags: u32, data: InternedData) -> Result<()> {
        self.write(TracePacket {
            sequence_flags,
            interned_data: Some(data.into()),
            ..TracePacket::default()
        })
    }

    fn describe(&mut self, track: TrackDescriptor) -> Result<()> {
        self.write(TracePacket { track_descriptor: Some(track.into()), ..TracePacket::default() })
    }

    fn event(&mut self, track: &Track, time: u64, r#type: u32, event: TrackEvent) -> Result<()> {
        self.write(TracePacket {
            timestamp: Some(time),
            sequence_flags: if event.category_iids == 0 { 0 } else { SEQ_NEEDS_INCREMENTAL_STATE },
            track_event: Some(TrackEvent { r#type, track_uuid: track.id.into(), ..event }),
            ..TracePacket::default()
        })
    }

    fn write(&mut self, packet: TracePacket) -> Result<()> {
        self.buffer.clear();
        messages::Trace { packet: TracePacket { trusted_packet_sequence_id: 1, ..packet } }
            .encode(&mut self.buffer)?;
        Ok(self.output.write_all(&self.buffer)?)
    }

    /// The id of a group's track, which is described at its first use.
    fn group(&mut self, group: &Group) -> Result<u64> {
        if let Some(&uuid) = self.groups.get(&group.name) {
            return Ok(uuid);
        }
        let (uuid, name) = (ROOT + 1 + self.groups.len() as u64, group.name.clone());
        self.groups.insert(name.clone(), uuid);
        let (parent_uuid, sibling_order_rank) = (ROOT, group.order);
        self.describe(TrackDescriptor { name, parent_uuid, sibling_order_rank, ..parent(uuid) })?;
        Ok(uuid)
    }
}

impl<W: Write> Format for Perfetto<W> {
    const IS_DRAWN: bool = true;
    const SHARES_TEXTS: bool = true;

    fn intern(&mut self, role: Role, text: &str) -> Result<TextId> {
        let (id, mut data) = (self.texts, InternedData::default());
        self.texts += 1;
        *match role {
            Role::Name => &mut data.event_names,
            Role::Detail => &mut data.debug_annotation_string_values,
        } = interned(&[text], id);
        self.share(SEQ_NEEDS_INCREMENTAL_STATE, data)?;
        Ok(id)
    }

    /// Describes a process, for queries. It gets no tracks, whose order the viewer would ignore.
    fn process(&mut self, process: &Process, pid: u32) -> Result<()> {
        let uuid = 2 * ROOT + u64::from(pid);
        let cmdline = process.input.writer.command.iter().map(|word| decode(word)).collect();
        let process = Some(ProcessDescriptor { pid, cmdline, process_name: process.label() });
        self.describe(TrackDescriptor { uuid, process, ..TrackDescriptor::default() })
    }

    /// Describes a track. The lanes of a row have one name, and so Perfetto draws them as one
    /// track.
    fn track(&mut self, track: &Track) -> Result<()> {
        let counter = match &track.kind {
            TrackKind::Counter { unit, .. } => {
                Some(CounterDescriptor { unit: 0, unit_name: unit.clone() })
            }
            TrackKind::Memory => {
                Some(CounterDescriptor { unit: UNIT_SIZE_BYTES, unit_name: String::new() })
            }
            _ => None,
        };
        let parent_uuid = track.group.as_ref().map_or(Ok(ROOT), |group| self.group(group))?;
        self.describe(TrackDescriptor {
            uuid: track.id.into(),
            name: track.name.clone(),
            parent_uuid,
            sibling_order_rank: track.order,
            counter,
            ..TrackDescriptor::default()
        })
    }

    fn slice(&mut self, track: &Track, slice: &Slice) -> Result<()> {
        let mut event = TrackEvent {
            category_iids: iid(slice.category as usize),
            name_iid: iid(slice.name),
            debug_annotations: slice.details.iter().map(annotation).collect(),
            ..TrackEvent::default()
        };
        match slice.arrow {
            Some(Arrow::Tail { launch, count }) => {
                event.flow_ids.extend((0..count).map(|index| flow_id(launch, index)))
            }
            Some(Arrow::Head { launch, index }) => {
                event.terminating_flow_ids = Some(flow_id(launch, index))
            }
            None => {}
        }
        if slice.duration == 0 {
            return self.event(track, slice.start, TYPE_INSTANT, event);
        }
        self.event(track, slice.start, TYPE_SLICE_BEGIN, event)?;
        self.event(
            track,
            slice.start.saturating_add(slice.duration),
            TYPE_SLICE_END,
            TrackEvent::default(),
        )
    }

    fn value(&mut self, track: &Track, time: u64, value: f64) -> Result<()> {
        let event = TrackEvent { double_counter_value: Some(value), ..TrackEvent::default() };
        self.event(track, time, TYPE_COUNTER, event)
    }

    fn finish(&mut self) -> Result<()> {
        Ok(self.output.flush()?)
    }
}
