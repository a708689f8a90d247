//! Each kind of signal event, on each kind of list that takes it.

use super::super::{lab::Lab, ledger::Span};
use crate::level_zero::{EventKind, Events, require};
use anyhow::Result;

const TURNS: usize = 3;

pub fn none(lab: &Lab) -> Result<String> {
    lab.start()?;
    for list in lab.gpu.immediate_lists()? {
        let mut work = lab.work(list)?;
        work.launches(TURNS)?;
        work.finish()?;
    }
    for list in lab.gpu.regular_lists()? {
        let mut work = lab.work(list)?;
        work.launches(TURNS)?;
        work.list.close()?;
        work.run(&lab.gpu.queue()?)?;
    }
    lab.conclude()
}

/// The program waits on the event alone, and then uses it again.
pub fn of_kind(lab: &Lab, kind: EventKind) -> Result<String> {
    lab.start()?;
    let gpu = lab.gpu;
    let mut lists = gpu.immediate_lists()?;
    lists.extend(gpu.regular_lists()?);
    lists.retain(|list| list.is_in_order || !kind.is_counter_based());
    require(!lists.is_empty(), "the driver has no in-order lists")?;
    for list in lists {
        let (mut work, event) = (lab.work(list)?, gpu.event(kind)?);
        let queue = work.is_recording.then(|| gpu.queue()).transpose()?;
        if queue.is_some() {
            work.launch(Events::signal(&event))?;
            work.list.close()?;
        }
        for turn in 0..TURNS {
            match &queue {
                Some(queue) => work.execute(queue, None)?,
                None => work.launch(Events::signal(&event))?,
            }
            // Once Intel's driver has seen such an event complete, a new run does not undo that.
            if turn > 0 && kind.is_counter_based() {
                queue.as_ref().map_or(Ok(()), |queue| queue.wait())?;
            }
            work.wait(|_| event.wait())?;
            // A regular list must have ended before it runs again.
            queue.as_ref().map_or(Ok(()), |queue| queue.wait())?;
            if !kind.is_counter_based() {
                event.reset()?;
            }
        }
    }
    lab.conclude()
}

/// A kernel on one list waits for the event of a kernel on another.
pub fn dependency(lab: &Lab) -> Result<String> {
    lab.start()?;
    let mut first = lab.work(lab.gpu.out_of_order_list()?)?;
    let mut second = lab.work(lab.gpu.out_of_order_list()?)?;
    first.rounds *= 20;
    for kind in [EventKind::Pool, EventKind::TimestampPool] {
        let (link, done) = (lab.gpu.event(kind)?, lab.gpu.event(kind)?);
        first.launch(Events::signal(&link))?;
        second.launch(Events { signal: Some(&done), wait: Some(&link) })?;
        // That the second has finished must be enough for the results of the first.
        second.wait(|_| done.wait())?;
        first.wait(|_| Ok(()))?;
        lab.with_client(|_| {
            let mut records = lab.records()?.operations;
            records.sort_by_key(|record| record.append);
            let after_first = Span(records[0].end, records[1].end);
            after_first.must_hold(
                records[1].start,
                "a kernel's start",
                "the end of what it awaited",
            )
        })?;
    }
    lab.conclude()
}
