//! Turns records into slices and values on tracks.

use super::extents::Extents;
use super::feed::{self, Item};
use super::format::{Arrow, Category, Detail, Format, Key, Role, Slice, TextId};
use super::memory::{Level, Live, Pool};
use super::slices::{Describer, names_of};
use super::texts::{Text, Texts};
use super::tracks::{Layout, Place, Row, Tracks};
use super::window::Event;
use super::work::{Stretch, WorkRow};
use crate::report::analysis::Analysis;
use crate::report::tables;
use crate::report::trace::{DeviceId, Process, Trace};
use anyhow::Result;
use itertools::Itertools;
use pti_capture::{Allocation, Ending, Free, Operation, RangeKind, Sample};
use std::collections::BTreeMap;
use std::mem;

pub fn write<F: Format>(trace: &Trace, analysis: &Analysis, format: &mut F) -> Result<()> {
    let (mut layout, mut texts) = (Layout::new(trace), Texts::new(trace, analysis));
    feed::run(trace, |items| {
        for (place, process) in trace.processes.iter().enumerate() {
            let tracks = Tracks::new(process, &mut layout, format)?;
            let (external_ids, details, work, extents, live) = Default::default();
            let pen =
                Describer { process, place, texts: &mut texts, format, external_ids, details };
            let mut timeline = Timeline { trace, process, tracks, pen, work, extents, live };
            while let Some(Some(item)) = items.next() {
                timeline.item(item)?;
            }
            timeline.derived_rows()?;
            timeline.end_of_memory()?;
            timeline.gaps(analysis)?;
            timeline.pauses()?;
            timeline.warnings()?;
        }
        Ok(())
    })?;
    format.finish()
}

/// One process's part of the timeline.
struct Timeline<'a, 'b, F> {
    trace: &'a Trace<'a>,
    process: &'a Process<'a>,
    tracks: Tracks<'a, 'b>,
    pen: Describer<'a, 'b, F>,
    work: BTreeMap<DeviceId, WorkRow>,
    extents: Extents,
    live: Live,
}

/// A start and a duration.
type Time = (u64, u64);

impl<F: Format> Timeline<'_, '_, F> {
    fn item(&mut self, item: Item) -> Result<()> {
        match item {
            Item::Event(event, arrow) => return self.event(&event, arrow),
            Item::Sample(sample) => return self.sample(&sample),
            Item::ExternalId(id) => self.pen.external_ids.add(id),
            Item::Origin(origin) if F::IS_DRAWN => self.extents.learn(origin),
            Item::Origin(_) => {}
        }
        Ok(())
    }

    fn event(&mut self, event: &Event, arrow: Option<Arrow>) -> Result<()> {
        match event {
            Event::Call { call, .. } => {
                let time = (call.start, call.duration);
                let place = self.tracks.nest(Row::Thread(call.thread), time);
                let label = self.pen.call(call)?;
                self.put(place, label, time, arrow)
            }
            Event::Operation(operation) => self.operation(operation, arrow),
            &Event::Range { range, duration } => {
                let (row, time) = (Row::Thread(range.thread), (range.start, duration));
                // An event need not nest, and would push the calls that cross its end aside.
                let place = match range.kind() {
                    RangeKind::Event => self.tracks.set_aside(row, time),
                    _ => self.tracks.nest(row, time),
                };
                let label = self.pen.range(&range)?;
                self.put(place, label, time, None)?;
                if F::IS_DRAWN && label.0 == Category::Marker {
                    self.pen.known(Key::Thread, range.thread);
                    self.put(Row::Markers.into(), (Category::MarkerCopy, label.1), time, None)?;
                }
                Ok(())
            }
            &Event::Mark { thread, time } if F::IS_DRAWN => {
                let label = (Category::Launch, self.pen.name(Text::Word("launch"))?);
                self.put(Row::Thread(thread).into(), label, (time, 0), arrow)
            }
            Event::Mark { .. } => Ok(()),
            Event::Allocation(allocation) => self.allocation(allocation),
            Event::Free(free) => self.free(free),
        }
    }

    fn operation(&mut self, operation: &Operation, arrow: Option<Arrow>) -> Result<()> {
        let time = (operation.start, operation.duration);
        let place = self.tracks.line_up(Row::Queue(operation.queue), time);
        let label = self.pen.operation(operation)?;
        self.put(place, label, time, arrow)?;

        let is_work = matches!(label.0, Category::Kernel | Category::Copy | Category::Fill);
        let device = self.process.device_of_queue(operation.queue);
        let Some(device) = device.filter(|_| F::IS_DRAWN && is_work) else { return Ok(()) };
        let (start, end) = (operation.start, operation.start.saturating_add(operation.duration));
        if operation.range != 0 {
            self.extents.add(operation.range, device, start, end);
        }
        let names = Some(names_of(self.process, operation));
        let next = Stretch { start, end, names, operations: 1 };
        let finished = self.work.entry(device).or_default().add(next);
        finished.map_or(Ok(()), |stretch| self.stretch(device, stretch))
    }

    fn stretch(&mut self, device: DeviceId, stretch: Stretch) -> Result<()> {
        let time = (stretch.start, stretch.end - stretch.start);
        let name = stretch.names.map_or(Text::Word("overlapping operations"), |names| names.0);
        if let Some((_, full_name)) = stretch.names.filter(|_| F::SHARES_TEXTS) {
            self.pen.text(Key::FullName, full_name)?;
        }
        if stretch.operations > 1 {
            self.pen.number(Key::Operations, stretch.operations);
        }
        let (place, name) = (self.tracks.line_up(Row::Work(device), time), self.pen.name(name)?);
        self.put(place, (Category::Work, name), time, None)
    }

    /// Writes the last of each device's work, and the ranges over it.
    fn derived_rows(&mut self) -> Result<()> {
        for (device, work) in mem::take(&mut self.work) {
            work.finish().map_or(Ok(()), |stretch| self.stretch(device, stretch))?;
        }
        for extent in mem::take(&mut self.extents).finish() {
            let path = self.process.path(extent.range);
            // A range around the chosen one has other work too, which was left out.
            if self.trace.selection.holds_path(path) {
                let time = (extent.start, extent.end - extent.start);
                let row = Row::Ranges { device: extent.device as DeviceId, thread: extent.thread };
                self.pen.path(path)?;
                self.pen.number(Key::Operations, extent.operations.into());
                let name = Text::Name(self.trace.paths.names(path).next().unwrap_or(0));
                let (place, name) = (self.tracks.nest(row, time), self.pen.name(name)?);
                self.put(place, (Category::DeviceRange, name), time, None)?;
            }
        }
        Ok(())
    }

    /// Writes the longest gaps that followed this process's work.
    fn gaps(&mut self, analysis: &Analysis) -> Result<()> {
        let own = self.pen.place;
        for gap in analysis.idle.longest.iter().filter(|gap| gap.process == own) {
            let time = (gap.start, gap.duration);
            let label = (Category::Idle, self.pen.name(Text::Word(gap.cause.label()))?);
            let place = self.tracks.line_up(Row::Idle(gap.device), time);
            self.put(place, label, time, None)?;
        }
        Ok(())
    }

    fn pass_pauses(&mut self, time: u64) -> Result<()> {
        if F::IS_DRAWN {
            for (pool, level) in self.live.pass_pauses(&self.process.windows, time) {
                self.level(pool, level)?;
            }
        }
        Ok(())
    }

    fn allocation(&mut self, allocation: &Allocation) -> Result<()> {
        let Allocation { time, thread, correlation, address, bytes, range, stack, .. } =
            *allocation;
        self.pass_pauses(time)?;
        // The free of an earlier block at this address may have come during a pause.
        if let Some((pool, level, _)) = self.live.free(address, time).filter(|_| F::IS_DRAWN) {
            self.level(pool, level)?;
        }
        let (pool, level) = self.live.allocate(allocation);
        if F::IS_DRAWN {
            return self.level(pool, level);
        }
        if self.trace.selection.holds_time(time, 0) {
            self.pen.caller(thread, correlation, range, stack)?;
            self.pen.line(self.process.line(stack))?;
            self.block(Category::Allocation, time, address, Some((pool, bytes)))?;
        }
        Ok(())
    }

    fn free(&mut self, &Free { time, thread, correlation, address }: &Free) -> Result<()> {
        self.pass_pauses(time)?;
        let (freed, selection) = (self.live.free(address, time), &self.trace.selection);
        if F::IS_DRAWN {
            return freed.map_or(Ok(()), |(pool, level, _)| self.level(pool, level));
        }
        if selection.holds_time(time, 0) && (freed.is_some() || !selection.has_range()) {
            self.pen.caller(thread, correlation, 0, 0)?;
            self.block(Category::Free, time, address, freed.map(|(pool, _, size)| (pool, size)))?;
        }
        Ok(())
    }

    /// Writes a table's row for an allocation or a free, with the block's pool and size if known.
    fn block(
        &mut self,
        category: Category,
        time: u64,
        address: u64,
        block: Option<(Pool, u64)>,
    ) -> Result<()> {
        self.pen.details.push((Key::Address, Detail::Plain(format!("{address:#x}"))));
        if let Some((pool, size)) = block {
            self.pen.number(Key::Bytes, size);
            self.pen.memory(Key::Memory, pool.kind)?;
        }
        let row = block.map_or(Row::Thread(0), |(pool, _)| Row::Memory(pool));
        let name = self.pen.name(Text::Word(category.label()))?;
        self.put(row.into(), (category, name), (time, 0), None)
    }

    /// Ends the memory tracks with the process, if others go on.
    fn end_of_memory(&mut self) -> Result<()> {
        let (trace, end) = (self.trace, self.process.span.map_or(0, |span| span.1));
        let has_ended = self.process.ending == Ending::Complete;
        if F::IS_DRAWN && has_ended && end < trace.end.min(trace.selection.to) {
            for (pool, level) in mem::take(&mut self.live).into_levels() {
                self.level(pool, Level { time: end, bytes: 0, ..level })?;
            }
        }
        Ok(())
    }

    fn level(&mut self, pool: Pool, level: Level) -> Result<()> {
        // SYCL tries each kind of memory on each device with one byte, which is worth no track.
        if level.peak <= 1 {
            return Ok(());
        }
        let time = level.time.max(self.trace.selection.from).max(self.trace.start);
        let track = self.tracks.get(Row::Memory(pool).into(), self.pen.format)?;
        self.pen.format.value(track, time, level.bytes as f64)
    }

    /// Writes a sample's values. A value with no time, or one that is not a number, cannot be
    /// drawn.
    fn sample(&mut self, sample: &Sample) -> Result<()> {
        let Some(set) = self.process.counter_sets.get(&sample.set) else { return Ok(()) };
        for (index, (&value, counter)) in sample.values.iter().zip(&set.counters).enumerate() {
            let is_wanted = !(F::IS_DRAWN && is_bookkeeping(&counter.name));
            if is_wanted && value.is_finite() && sample.time != 0 {
                let row = Row::Counter { set: sample.set, index };
                let track = self.tracks.get(row.into(), self.pen.format)?;
                self.pen.format.value(track, sample.time, value)?;
            }
        }
        Ok(())
    }

    /// Writes the times that were not recorded, which would otherwise look idle.
    fn pauses(&mut self) -> Result<()> {
        let Some((start, end)) = self.process.span else { return Ok(()) };
        let selection = &self.trace.selection;
        let recorded = self.process.recorded().into_iter().flat_map(<[u64; 2]>::from);
        for (start, end) in [start].into_iter().chain(recorded).chain([end]).tuples() {
            let (start, end) = (start.max(selection.from), end.min(selection.to));
            if start < end {
                let label = (Category::Pause, self.pen.name(Text::Word("not recorded"))?);
                self.put(Row::Pauses.into(), label, (start, end - start), None)?;
            }
        }
        Ok(())
    }

    /// Writes the losses and notes, since who gets only the timeline must also learn what it lacks.
    fn warnings(&mut self) -> Result<()> {
        let (process, selection) = (self.process, &self.trace.selection);
        let losses = process.losses.iter().filter(|loss| *loss.1 > 0);
        let losses =
            losses.map(|((reason, uncertain), &count)| tables::loss(reason, *uncertain, count));
        let notes = process.notes.iter().filter(|note| !note.1).map(|note| note.0.clone());
        let time = process.span.map_or(self.trace.start, |span| span.1);
        let time = time.min(selection.to).max(selection.from);
        losses.chain(notes).chain(process.defects()).try_for_each(|text| {
            let label = (Category::Warning, self.pen.format.intern(Role::Name, &text)?);
            self.put(Row::Warnings.into(), label, (time, 0), None)
        })
    }

    /// Writes a slice, with the details that were gathered since the last.
    fn put(
        &mut self,
        place: Place,
        (category, name): (Category, TextId),
        (start, duration): Time,
        arrow: Option<Arrow>,
    ) -> Result<()> {
        let track = self.tracks.get(place, self.pen.format)?;
        let slice = Slice { category, name, start, duration, arrow, details: &self.pen.details };
        self.pen.format.slice(track, &slice)?;
        self.pen.details.clear();
        Ok(())
    }
}

/// Whether a counter tells of the sample itself, and not of the GPU's work.
fn is_bookkeeping(counter: &str) -> bool {
    const STARTS: [&str; 6] = ["Report", "Query", "MidQuery", "ContextId", "SourceId", "Stream"];
    const NAMES: [&str; 5] =
        ["GpuTime", "GpuCoreClocks", "CoreFrequencyChanged", "OverrunOccured", "ResultUncertainty"];
    NAMES.contains(&counter) || STARTS.iter().any(|start| counter.starts_with(start))
}
