//! Each kind of signal event, on each kind of list that takes it.

use super::super::features::{self, require};
use super::super::work::Work;
use super::super::{expected::Span, fixture::Fixture};
use anyhow::Result;
use level_zero::{EventKind, Queue};

const TURNS: usize = 3;

pub fn none(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    for list in features::immediate_lists(fixture.gpu) {
        let mut work = Work::new(fixture, list);
        work.launches(TURNS);
        work.finish()?;
    }
    for list in features::regular_lists(fixture.gpu) {
        let mut work = Work::new(fixture, list);
        work.launches(TURNS);
        work.list.close();
        work.run(fixture.gpu.queue())?;
    }
    fixture.conclude()
}

/// Checks a program that waits on an event of this kind alone, and then uses it again.
pub fn of_kind(fixture: &Fixture, kind: EventKind) -> Result<String> {
    fixture.start()?;
    let gpu = fixture.gpu;
    let mut lists = features::immediate_lists(gpu);
    lists.extend(features::regular_lists(gpu));
    lists.retain(|list| list.is_in_order || !kind.is_counter_based());
    require(!lists.is_empty(), "the driver has no in-order lists")?;
    for list in lists {
        let (mut work, event) = (Work::new(fixture, list), fixture.event(kind)?);
        let queue = work.is_recording.then(|| gpu.queue());
        if queue.is_some() {
            work.launch_signalling(event, None);
            work.list.close();
        }
        for turn in 0..TURNS {
            match queue {
                Some(queue) => work.execute(queue),
                None => work.launch_signalling(event, None),
            }
            // Once Intel's driver has seen such an event complete, a new run does not undo that.
            if turn > 0 && kind.is_counter_based() {
                queue.into_iter().for_each(Queue::wait);
            }
            work.wait(|| event.wait())?;
            // A regular list must have ended before it runs again.
            queue.into_iter().for_each(Queue::wait);
            if !kind.is_counter_based() {
                event.reset();
            }
        }
    }
    fixture.conclude()
}

/// Checks a kernel that waits for the event of a kernel on another list.
pub fn dependency(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    let mut first = Work::new(fixture, fixture.gpu.unordered_immediate_list());
    let mut second = Work::new(fixture, fixture.gpu.unordered_immediate_list());
    first.rounds *= 20;
    for kind in [EventKind::Plain, EventKind::Timestamp] {
        let (link, done) = (fixture.event(kind)?, fixture.event(kind)?);
        first.launch_signalling(link, None);
        second.launch_signalling(done, Some(link));
        // That the second has finished must be enough for the results of the first.
        second.wait(|| done.wait())?;
        first.wait(|| ())?;
        fixture.with_client(|_| {
            let mut records = fixture.records()?.operations;
            records.sort_by_key(|record| record.append);
            let after_first = Span(records[0].end, records[1].end);
            after_first.must_hold(
                records[1].start,
                "a kernel's start",
                "the end of what it awaited",
            )
        })?;
    }
    fixture.conclude()
}
