//! Turns records into slices and values on tracks.

use super::feed::{self, Item};
use super::format::{Arrow, Category, Details, Format, Name, Slice};
use super::tracks::{Ids, Place, Tracks};
use super::window::Event;
use crate::report::tables;
use crate::report::trace::{Process, Trace, memory_label};
use anyhow::Result;
use pti_capture::{Call, CallKind, Memory, Operation, OperationKind, Sample};

pub fn write(trace: &Trace, format: &mut dyn Format) -> Result<()> {
    let devices: Vec<_> =
        (0..trace.devices.len()).map(|device| trace.device_label(Some(device))).collect();
    let mut ids = Ids::default();
    feed::run(trace, |items| {
        trace.processes.iter().try_for_each(|process| {
            let tracks = Tracks::new(trace, process, &mut ids, format)?;
            let mut timeline = Timeline { trace, process, devices: &devices, tracks, format };
            while let Some(Some(item)) = items.next() {
                match item {
                    Item::Event(event, arrow) => timeline.event(&event, arrow)?,
                    Item::Sample(sample) => timeline.sample(&sample)?,
                }
            }
            timeline.warnings()
        })
    })?;
    format.finish()
}

/// One process's part of the timeline.
struct Timeline<'a> {
    trace: &'a Trace<'a>,
    process: &'a Process<'a>,
    /// The label of each device.
    devices: &'a [String],
    tracks: Tracks<'a>,
    format: &'a mut dyn Format,
}

impl<'a> Timeline<'a> {
    fn event(&mut self, event: &Event, arrow: Option<Arrow>) -> Result<()> {
        let (place, mut slice) = match event {
            Event::Call { call, .. } => (
                self.tracks.place_on_thread(call.thread, call.start, call.duration),
                self.call(call),
            ),
            Event::Operation(operation) => {
                let place = self.tracks.place_on_queue(
                    operation.queue,
                    operation.start,
                    operation.duration,
                );
                (place, self.operation(operation))
            }
            &Event::Mark { thread, time } => {
                (Place::Thread { id: thread, lane: 0 }, instant(Category::Launch, "launch", time))
            }
        };
        slice.arrow = arrow;
        self.put(place, &slice)
    }

    fn call(&self, call: &Call) -> Slice<'a> {
        let category = match call.kind() {
            CallKind::Runtime => Category::Runtime,
            CallKind::Driver => Category::Driver,
            CallKind::Wait => Category::Wait,
            CallKind::Communication => Category::Communication,
            CallKind::Unknown => Category::Other,
        };
        let communicates = category == Category::Communication;
        let details = Details {
            thread: known(call.thread),
            correlation: known(call.correlation),
            result: known(call.result),
            bytes: communicates.then_some(call.bytes_sent),
            bytes_received: communicates.then_some(call.bytes_received),
            communicator: communicates.then_some(call.communicator),
            ..Details::default()
        };
        let name = Name::Known(self.process.name(call.name));
        Slice { category, name, start: call.start, duration: call.duration, arrow: None, details }
    }

    fn operation(&self, operation: &Operation) -> Slice<'a> {
        let category = match operation.kind() {
            OperationKind::Kernel => Category::Kernel,
            OperationKind::Copy => Category::Copy,
            OperationKind::Fill => Category::Fill,
            OperationKind::Barrier => Category::Barrier,
            OperationKind::Unknown => Category::Other,
        };
        let memory = |memory| (memory != Memory::Unknown).then(|| memory_label(memory));
        let details = Details {
            thread: known(operation.thread),
            correlation: known(operation.correlation),
            queued_ns: operation.since_submit,
            geometry: operation.geometry,
            bytes: matches!(category, Category::Copy | Category::Fill).then_some(operation.bytes),
            from: memory(operation.source()),
            to: memory(operation.destination()),
            peer: self.process.device(operation.peer).map(|peer| self.devices[peer].as_str()),
            file: known(operation.file)
                .map(|file| self.trace.names[self.process.name(file)].as_str()),
            line: known(operation.line),
            ..Details::default()
        };
        let name = Name::Known(self.process.name(operation.name));
        Slice {
            category,
            name,
            start: operation.start,
            duration: operation.duration,
            arrow: None,
            details,
        }
    }

    /// Writes a sample's values. A value with no time, or one that is not a number, cannot be
    /// drawn.
    fn sample(&mut self, sample: &Sample) -> Result<()> {
        let counters =
            self.process.counter_sets.get(&sample.set).map_or(0, |set| set.counters.len());
        for (index, &value) in sample.values.iter().take(counters).enumerate() {
            if value.is_finite() && sample.time != 0 {
                let track =
                    self.tracks.get(Place::Counter { set: sample.set, index }, self.format)?;
                self.format.value(track, sample.time, value)?;
            }
        }
        Ok(())
    }

    /// Writes the losses and notes, since who gets only the timeline must also learn what it lacks.
    fn warnings(&mut self) -> Result<()> {
        let process = self.process;
        let losses = process.losses.iter().filter(|loss| *loss.1 > 0);
        let losses =
            losses.map(|((reason, uncertain), &count)| tables::loss(reason, *uncertain, count));
        let notes = process.notes.iter().filter(|note| !note.1).map(|note| note.0.clone());
        let time = process.span.map_or(self.trace.start, |span| span.1);
        let mut warnings = losses.chain(notes).chain(process.defects());
        warnings.try_for_each(|text| {
            self.put(Place::Warnings, &instant(Category::Warning, &text, time))
        })
    }

    fn put(&mut self, place: Place, slice: &Slice) -> Result<()> {
        let track = self.tracks.get(place, self.format)?;
        self.format.slice(track, slice)
    }
}

fn instant(category: Category, name: &str, start: u64) -> Slice<'_> {
    Slice {
        category,
        name: Name::Text(name),
        start,
        duration: 0,
        arrow: None,
        details: Details::default(),
    }
}

fn known(number: u32) -> Option<u32> {
    (number != 0).then_some(number)
}
