//! Perfetto's own format: protobuf packets of track events, on one sequence.

mod messages;

use super::format::{
    Arrow, Category, Detail, Details, Format, Name, Slice, Track, TrackKind, spell_triple,
};
use crate::report::text::decode;
use crate::report::trace::{Process, Trace};
use anyhow::Result;
use messages::*;
use prost::Message;
use std::io::Write;

pub struct Perfetto<W> {
    output: W,
    buffer: Vec<u8>,
    pid: u32,
}

/// The interned id of a place in a list. They start at 1.
fn iid(place: usize) -> u64 {
    place as u64 + 1
}

fn interned<'a>(names: impl IntoIterator<Item = &'a str>, first: usize) -> Vec<InternedName> {
    (first..)
        .zip(names)
        .map(|(place, name)| InternedName { iid: iid(place), name: name.into() })
        .collect()
}

/// The id of the flow from a launch to one operation. A flow is a chain, so each of a launch's
/// operations needs its own.
fn flow_id(launch: u64, index: u32) -> u64 {
    launch << 24 | u64::from(index)
}

fn annotation(place: usize, detail: Detail) -> DebugAnnotation {
    let mut annotation =
        DebugAnnotation { name_iid: iid(place), uint_value: None, string_value: None };
    match detail {
        Detail::Number(number) => annotation.uint_value = Some(number),
        Detail::Text(text) => annotation.string_value = Some(text.into()),
        Detail::Triple(triple) => {
            spell_triple(triple, annotation.string_value.insert(String::with_capacity(16)))
        }
    }
    annotation
}

impl<W: Write> Perfetto<W> {
    pub fn new(output: W, trace: &Trace) -> Result<Self> {
        let mut perfetto = Self { output, buffer: Vec::new(), pid: 0 };
        let fixed = InternedData {
            event_categories: interned(Category::LABELS, 0),
            debug_annotation_names: interned(Details::KEYS, 0),
            ..InternedData::default()
        };
        perfetto.intern(SEQ_INCREMENTAL_STATE_CLEARED, fixed)?;
        for (place, name) in trace.names.iter().enumerate() {
            let data = InternedData {
                event_names: interned([name.as_str()], place),
                ..InternedData::default()
            };
            perfetto.intern(SEQ_NEEDS_INCREMENTAL_STATE, data)?;
        }
        Ok(perfetto)
    }

    fn intern(&mut self, sequence_flags: u32, data: InternedData) -> Result<()> {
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

    /// The id of the process's track. The main thread's has the bare pid.
    fn process_uuid(&self) -> u64 {
        1 << 32 | u64::from(self.pid)
    }
}

impl<W: Write> Format for Perfetto<W> {
    fn process(&mut self, process: &Process, pid: u32) -> Result<()> {
        self.pid = pid;
        let cmdline = process.input.writer.command.iter().map(|word| decode(word)).collect();
        let process = Some(ProcessDescriptor { pid, cmdline, process_name: process.label() });
        self.describe(TrackDescriptor {
            uuid: self.process_uuid(),
            process,
            ..TrackDescriptor::default()
        })
    }

    /// Describes a track. The lanes of a queue have one name, and so Perfetto draws them as one
    /// track.
    fn track(&mut self, track: &Track) -> Result<()> {
        let mut descriptor =
            TrackDescriptor { uuid: track.id.into(), ..TrackDescriptor::default() };
        let name = track.name.clone();
        if matches!(track.kind, TrackKind::Thread) && track.lane == 0 {
            descriptor.thread =
                Some(ThreadDescriptor { pid: self.pid, tid: track.id, thread_name: name });
        } else {
            (descriptor.name, descriptor.parent_uuid) = (name, self.process_uuid());
        }
        if let TrackKind::Counter { unit } = &track.kind {
            descriptor.counter = Some(CounterDescriptor { unit_name: unit.clone() });
        }
        self.describe(descriptor)
    }

    fn slice(&mut self, track: &Track, slice: &Slice) -> Result<()> {
        let values = slice.details.values();
        let mut event =
            TrackEvent { category_iids: iid(slice.category as usize), ..TrackEvent::default() };
        event.debug_annotations.reserve_exact(values.iter().flatten().count());
        let known = values
            .iter()
            .enumerate()
            .filter_map(|(place, value)| Some(annotation(place, (*value)?)));
        event.debug_annotations.extend(known);
        match slice.name {
            Name::Known(name) => event.name_iid = iid(name),
            Name::Text(text) => event.name = text.into(),
        }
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
