//! What tracing adds to a launch. It is reported and never judged, since it depends on the machine.

use super::super::{expected::now, fixture::Fixture, work::Work};
use anyhow::Result;

const BATCHES: usize = 9;
const LAUNCHES: u64 = 200;

/// Microseconds for each launch, as medians over the batches.
struct Cost {
    in_call: f64,
    until_done: f64,
}

fn measure(work: &mut Work) -> Result<Cost> {
    let (mut in_calls, mut until_done) = (Vec::new(), Vec::new());
    for _ in 0..BATCHES {
        let (began, mut in_call) = (now(), 0);
        for _ in 0..LAUNCHES {
            let span = work.launch();
            in_call += span.1.saturating_sub(span.0);
        }
        in_calls.push(in_call);
        work.finish()?;
        until_done.push(work.finished.saturating_sub(began));
    }
    let median = |mut batches: Vec<u64>| {
        *batches.select_nth_unstable(BATCHES / 2).1 as f64 / LAUNCHES as f64 / 1e3
    };
    Ok(Cost { in_call: median(in_calls), until_done: median(until_done) })
}

pub fn per_launch(fixture: &Fixture) -> Result<String> {
    let on_new_list = || {
        let mut work = Work::in_order(fixture);
        work.rounds = 1;
        measure(&mut work)
    };
    let untraced = on_new_list()?;
    fixture.start()?;
    let traced = on_new_list()?;
    fixture.conclude()?;
    let line = |what, untraced: f64, traced: f64| {
        let added = traced - untraced;
        format!("{what}: {untraced:.2} µs untraced, {traced:.2} traced ({added:+.2})")
    };
    let host = line("a launch's call", untraced.in_call, traced.in_call);
    Ok(format!("{host}\n{}", line("with its kernel", untraced.until_done, traced.until_done)))
}
