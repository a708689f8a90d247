//! Tracing through a program's life: a late start, threads, load, and the end.

use super::super::features;
use super::super::fixture::Fixture;
use super::super::work::Work;
use super::lists::{mixture, rerun};
use anyhow::Result;
use level_zero::{EventKind, List, catch};
use level_zero_sys::ZE_EVENT_SCOPE_FLAG_HOST;
use std::thread;

/// Checks lists, kernels and events that were in use before the library was loaded.
pub fn late_objects(fixture: &Fixture) -> Result<String> {
    let mut all = Vec::new();
    for kind in [EventKind::Plain, EventKind::Timestamp] {
        for list in features::immediate_lists(fixture.gpu) {
            let (mut work, event) = (Work::new(fixture, list), fixture.event(kind)?);
            work.launch_signalling(event, None);
            work.finish()?;
            event.reset();
            all.push((work, event));
        }
    }
    fixture.start_late()?;
    for (mut work, event) in all {
        work.launch_signalling(event, None);
        work.wait(|| event.wait())?;
    }
    fixture.conclude()
}

/// Checks a list that was built before tracing, whose operations cannot be timed. Each execution
/// gets one record, and is counted.
pub fn late_list(fixture: &Fixture, list: List) -> Result<String> {
    let (mut work, queue) = (Work::new(fixture, list), fixture.gpu.queue());
    let transfer = mixture(&mut work);
    work.list.close();
    work.whole_run = Some("[command list]");
    fixture.start_late()?;
    for _ in 0..2 {
        work.run(queue)?;
        transfer.check()?;
    }
    Ok(format!("{} of whole executions", fixture.conclude()?))
}

pub fn threads(fixture: &Fixture) -> Result<String> {
    const THREADS: usize = 4;
    fixture.start()?;
    let launch = || {
        let mut work = Work::in_order(fixture);
        work.rounds = 1;
        (0..10).try_for_each(|_| {
            work.launches(25);
            work.finish()
        })
    };
    thread::scope(|scope| {
        let threads = [(); THREADS].map(|()| scope.spawn(|| catch(launch)?));
        threads.into_iter().try_for_each(|thread| thread.join().expect("a check does not panic"))
    })?;
    Ok(format!("{} from {THREADS} threads", fixture.conclude()?))
}

/// Checks that work between two profiles has no records, and work in flight at a disable has.
pub fn cycles(fixture: &Fixture) -> Result<String> {
    const CYCLES: usize = 50;
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    for cycle in 0..CYCLES {
        work.launches(2);
        if cycle % 2 == 0 {
            work.finish()?;
        }
        fixture.stop()?;
        work.launches(1);
        work.finish()?;
        fixture.compare()?;
        fixture.start()?;
    }
    Ok(format!("{} in {CYCLES} profiles", fixture.conclude()?))
}

/// Checks many pools' worth of events that are in flight at once, and then used again.
pub fn backlog(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    work.rounds = 1;
    for _ in 0..2 {
        work.launches(2500);
        work.finish()?;
    }
    fixture.conclude()
}

/// Checks that the records outlive all that they are about.
pub fn destroy(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    let pool = fixture.gpu.event_pool(EventKind::Timestamp, 1);
    let (mut immediate, event) =
        (Work::in_order(fixture), pool.event_with_scope(0, ZE_EVENT_SCOPE_FLAG_HOST));
    let (mut regular, queue) =
        (Work::new(fixture, fixture.gpu.regular_list(0)), fixture.gpu.queue());
    immediate.launch_signalling(event, None);
    immediate.finish()?;
    regular.launches(2);
    regular.list.close();
    regular.run(queue)?;
    event.destroy();
    pool.destroy();
    immediate.destroy();
    regular.destroy();
    queue.destroy();
    fixture.conclude()
}

/// Ends the process with the views on, records unflushed and a timed list alive.
pub fn exit(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    let mut work = Work::new(fixture, fixture.gpu.regular_list(0));
    let transfer = mixture(&mut work);
    rerun(&mut work, &transfer)?;
    Ok("the program exits cleanly while it is traced".into())
}
