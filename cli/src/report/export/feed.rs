//! Reads and sorts the captures on a second thread, while the first writes.

use super::extents::Origin;
use super::format::Arrow;
use super::window::{CAPACITY, Event, Window, executes_lists};
use crate::report::inputs;
use crate::report::trace::Trace;
use anyhow::{Context, Result};
use pti_capture::{ExternalId, Range, Record, Sample};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::{mem, thread};

const BATCH: usize = 1 << 10;
/// How many batches may wait to be written. The window gives half of its records at once, and is
/// refilled while they are written.
const BATCHES_AHEAD: usize = CAPACITY / 2 / BATCH;

pub enum Item {
    Event(Event, Option<Arrow>),
    Sample(Sample),
    ExternalId(ExternalId),
    Origin(Origin),
}

/// Gives `consume` the items of each process in turn, with `None` after the last of each.
pub fn run(
    trace: &Trace,
    consume: impl FnOnce(&mut dyn Iterator<Item = Option<Item>>) -> Result<()>,
) -> Result<()> {
    let (channel, batches) = sync_channel(BATCHES_AHEAD);
    thread::scope(|scope| {
        let reader = thread::Builder::new()
            .spawn_scoped(scope, || read(trace, Outlet { channel, batch: Vec::new() }))?;
        // If this fails, the closed channel stops the reader.
        let consumed = consume(&mut batches.into_iter().flatten());
        consumed.and(reader.join().ok().context("the reading thread failed")?)
    })
}

fn read(trace: &Trace, mut outlet: Outlet) -> Result<()> {
    let progress = inputs::progress("Writing", trace.processes.iter().map(|process| process.input));
    let executors: Vec<_> = trace.names.iter().map(|name| executes_lists(name)).collect();
    let mut window = Window::default();
    for process in &trace.processes {
        process.input.read(&progress, |record| {
            // A range that ended before the chosen time may have launched work in it.
            if let Record::Range(Range { id, parent, thread, .. }) = record {
                outlet.put(Item::Origin(Origin { range: id, parent, thread }))?;
            }
            let event = match record {
                _ if !trace.keeps(process, &record) => return Ok(()),
                Record::Operation(operation) => Event::Operation(operation),
                Record::Call(call) => {
                    Event::Call { call, executes_lists: executors[process.name(call.name)] }
                }
                Record::Sample(sample) => return outlet.put(Item::Sample(sample)),
                Record::ExternalId(id) => return outlet.put(Item::ExternalId(id)),
                Record::Range(range) => {
                    Event::Range { range, duration: process.range_end(&range) - range.start }
                }
                Record::Allocation(allocation) => Event::Allocation(allocation),
                Record::Free(free) => Event::Free(free),
                _ => return Ok(()),
            };
            window.push(event, |event, arrow| outlet.put(Item::Event(*event, arrow)))
        })?;
        window.flush(|event, arrow| outlet.put(Item::Event(*event, arrow)))?;
        outlet.end_process()?;
    }
    Ok(())
}

struct Outlet {
    channel: SyncSender<Vec<Option<Item>>>,
    batch: Vec<Option<Item>>,
}

impl Outlet {
    fn put(&mut self, item: Item) -> Result<()> {
        self.batch.push(Some(item));
        if self.batch.len() < BATCH { Ok(()) } else { self.send() }
    }

    fn end_process(&mut self) -> Result<()> {
        self.batch.push(None);
        self.send()
    }

    fn send(&mut self) -> Result<()> {
        let batch = mem::replace(&mut self.batch, Vec::with_capacity(BATCH));
        self.channel.send(batch).ok().context("the writer has stopped")
    }
}
