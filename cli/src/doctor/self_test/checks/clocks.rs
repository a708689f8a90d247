//! The truth of times. The library keeps a record between its submission and the wait for it
//! whatever the device's clock says, so order alone proves little: these checks measure.

use super::super::expected::{SLACK, Span, now, show};
use super::super::fixture::Fixture;
use super::super::work::Work;
use crate::system::unsteered_now;
use anyhow::{Result, bail, ensure};
use level_zero::{Device, EventKind, check};
use level_zero_sys::ZE_RESULT_NOT_READY;
use std::{thread::sleep, time::Duration};

/// How often a measurement that the scheduler can disturb is repeated. The best one counts.
const TRIES: usize = 20;

/// The device's ticks, and when the host saw them.
struct Reading {
    ticks: u64,
    time: u64,
    error: u64,
}

fn read_clock(device: Device, now: fn() -> u64) -> Reading {
    let mut readings = Vec::new();
    for _ in 0..TRIES {
        let (before, ticks, after) = (now(), device.clock(), now());
        readings.push(Reading {
            ticks,
            time: before.midpoint(after),
            error: after.abs_diff(before),
        });
    }
    readings.into_iter().min_by_key(|reading| reading.error).expect("there were tries")
}

/// Checks that the device's clock runs at the frequency that it states.
pub fn rate(fixture: &Fixture) -> Result<String> {
    const MOST_PPM: f64 = 2000.0;
    let first = read_clock(fixture.gpu.device, unsteered_now);
    sleep(Duration::from_millis(200));
    let second = read_clock(fixture.gpu.device, unsteered_now);
    ensure!(first.ticks != second.ticks, "the device's clock stands still");
    let on_host = second.time.saturating_sub(first.time) as f64;
    let on_device = fixture.gpu.device.between(first.ticks, second.ticks) as f64;
    let drift = (on_device / on_host - 1.0) * 1e6;
    let error = (first.error + second.error) as f64 / 2.0 / on_host * 1e6;
    let seen = format!("the device's clock drifts by {drift:+.0} ± {error:.0} ppm");
    let ratio = on_device / on_host;
    ensure!(
        drift.abs() <= MOST_PPM + error,
        "the device's clock runs at {ratio:.3} times its stated frequency"
    );
    let client = fixture.client()?;
    let (before, theirs, after) = (now(), client.now(), now());
    Span(before, after).must_hold(theirs, "ptiViewGetTimestamp", "the real time")?;
    Ok(seen)
}

/// The rounds for a kernel that dwarfs its launch, and the least time that it takes untraced.
pub fn long_kernel(fixture: &Fixture) -> Result<(u32, u64)> {
    const LONG: u64 = 5_000_000;
    const MOST_ROUNDS: u32 = 1 << 28;
    let mut work = Work::new(fixture, fixture.gpu.unordered_immediate_list());
    loop {
        let mut least = u64::MAX;
        for _ in 0..3 {
            let before = now();
            work.launch();
            work.finish()?;
            least = least.min(work.finished.saturating_sub(before));
        }
        // Below this the time is that of a busy host, not of the kernel.
        if (least >= LONG && work.rounds >= 1 << 17) || work.rounds >= MOST_ROUNDS {
            return Ok((work.rounds, least));
        }
        work.rounds *= 2;
    }
}

/// Checks that a long kernel's record fills most of the time that the host waited for it.
pub fn duration(fixture: &Fixture) -> Result<String> {
    let (rounds, _) = long_kernel(fixture)?;
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    work.rounds = rounds;
    let mut best = (0, 0);
    for _ in 0..TRIES {
        work.launch();
        work.finish()?;
        let record = &fixture.records()?.operations[0];
        let waited = work.finished.saturating_sub(record.submit).max(1);
        best = best.max((100 * (record.end - record.start) / waited, waited));
        if best.0 >= 90 {
            break;
        }
    }
    let seen = format!("a kernel's record covers {}% of a wait of {}", best.0, show(best.1));
    ensure!(best.0 >= 60, "at best, {seen}");
    Ok(seen)
}

/// Checks that a kernel that waits for the host has no record until then, and starts afterwards.
pub fn held_back(fixture: &Fixture) -> Result<String> {
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    for kind in [EventKind::Plain, EventKind::Timestamp] {
        let (gate, done) = (fixture.event(EventKind::Plain)?, fixture.event(kind)?);
        work.launch_signalling(done, Some(gate));
        sleep(Duration::from_millis(20));
        let (status, recorded) = (done.wait_for(0), fixture.compare());
        let opened = now();
        // Before any failure, which would leave the device waiting.
        gate.signal();
        if status != ZE_RESULT_NOT_READY {
            check("zeEventHostSynchronize", status);
            bail!("a kernel's event was signalled before the kernel could run");
        }
        recorded?;
        work.wait(|| done.wait())?;
        fixture.with_client(|_| {
            let start = fixture.records()?.operations[0].start;
            Span(opened, now()).must_hold(start, "a kernel's start", "the signal that it awaited")
        })?;
    }
    fixture.conclude()
}

/// Checks that the program reads the kernel's own times from its event, and the record has the same
/// ones.
pub fn own_timestamps(fixture: &Fixture, kind: EventKind, before_tracing: bool) -> Result<String> {
    let device = fixture.gpu.device;
    let early = before_tracing.then(|| fixture.event(kind)).transpose()?;
    let (rounds, untraced) = long_kernel(fixture)?;
    if before_tracing { fixture.start_late() } else { fixture.start() }?;
    let event = early.map_or_else(|| fixture.event(kind), Ok)?;
    let mut work = Work::in_order(fixture);
    work.rounds = rounds;
    work.launch_signalling(event, None);
    work.wait(|| event.wait())?;
    let ticks = || {
        let global = event.ticks();
        (global.kernelStart, global.kernelEnd)
    };
    let (start, end) = ticks();
    let (own, reading) = (device.between(start, end), read_clock(device, now));
    // A barrier or a signal that had taken the event would be a thousand times shorter.
    let (seen, usual) = (show(own), show(untraced));
    ensure!(own > untraced / 50, "the program's event times {seen} of a kernel of {usual}");

    let record = &fixture.records()?.operations[0];
    let recorded = record.end - record.start;
    let length_error = recorded.abs_diff(own);
    ensure!(
        length_error <= 2_000 + own / 500,
        "a kernel took {seen} by the program's event, and {} by its record",
        show(recorded)
    );
    let since_end = device.between(end, reading.ticks);
    let place_error = record.end.abs_diff(reading.time.saturating_sub(since_end));
    let place = show(place_error);
    ensure!(
        place_error <= SLACK + reading.error + since_end / 500,
        "a kernel's record ends {place} away from where the device's clock puts it"
    );
    ensure!(ticks() == (start, end), "the times of the program's event changed");
    Ok(format!("record and event agree: length to {}, place to {place}", show(length_error)))
}
