//! Each way in which a program learns that its work has finished.

use super::super::features::{self, require};
use super::super::{fixture::Fixture, work::Work};
use anyhow::{Result, ensure};
use level_zero::{Event, EventKind, Fence, Queue, catch, check};
use std::thread;
use std::time::{Duration, Instant};

const TURNS: usize = 3;
const LAUNCHES: usize = 4;

/// Checks one way to wait for an immediate list. Only the last launch of each turn signals the
/// event. The flush comes with the views on.
fn on_immediate_list(
    fixture: &Fixture,
    wait: impl Fn(&mut Work, Event) -> Result<()>,
) -> Result<String> {
    fixture.start()?;
    let mut work = Work::in_order(fixture);
    for _ in 0..TURNS {
        let event = fixture.event(EventKind::Plain)?;
        work.launches(LAUNCHES - 1);
        work.launch_signalling(event, None);
        wait(&mut work, event)?;
        fixture.compare()?;
    }
    fixture.conclude()
}

fn on_queue(
    fixture: &Fixture,
    wait: impl Fn(&mut Work, Queue, Fence) -> Result<()>,
) -> Result<String> {
    fixture.start()?;
    let (mut work, queue) = (Work::new(fixture, fixture.gpu.regular_list(0)), fixture.gpu.queue());
    let fence = queue.fence();
    work.launches(LAUNCHES);
    work.list.close();
    for _ in 0..TURNS {
        work.execute_with_fence(queue, fence);
        wait(&mut work, queue, fence)?;
        fixture.compare()?;
        fence.reset();
    }
    fixture.conclude()
}

pub fn event(fixture: &Fixture) -> Result<String> {
    on_immediate_list(fixture, |work, event| work.wait(|| event.wait()))
}

pub fn event_query(fixture: &Fixture) -> Result<String> {
    on_immediate_list(fixture, |work, event| work.wait(|| event.poll()))
}

pub fn event_poll(fixture: &Fixture) -> Result<String> {
    on_immediate_list(fixture, |work, event| work.wait(|| event.poll_by_waits()))
}

pub fn barrier(fixture: &Fixture) -> Result<String> {
    on_immediate_list(fixture, |work, _| {
        let passed = fixture.event(EventKind::Plain)?;
        work.list.signalling(passed).barrier();
        work.wait(|| passed.wait())
    })
}

pub fn list(fixture: &Fixture) -> Result<String> {
    require(
        features::can_wait_for_lists(fixture.gpu),
        "this loader or driver cannot wait for a list",
    )?;
    on_immediate_list(fixture, |work, _| work.finish())
}

pub fn device(fixture: &Fixture) -> Result<String> {
    features::require_api(fixture.gpu, 14)?;
    on_immediate_list(fixture, |work, _| work.wait(|| fixture.gpu.device.wait()))
}

pub fn other_thread(fixture: &Fixture) -> Result<String> {
    on_immediate_list(fixture, |work, event| {
        let elsewhere = || thread::scope(|scope| scope.spawn(|| catch(|| event.wait())).join());
        work.wait(|| {
            if let Err(refusal) = elsewhere().expect("a wait does not panic") {
                check(refusal.function, refusal.code);
            }
        })
    })
}

/// Checks a program that never waits, and only flushes until the records have come.
pub fn none(fixture: &Fixture) -> Result<String> {
    const PATIENCE: Duration = Duration::from_secs(10);
    on_immediate_list(fixture, |work, event| {
        fixture.with_client(|client| {
            let (began, mut found) = (Instant::now(), 0);
            while found < LAUNCHES && began.elapsed() < PATIENCE {
                thread::sleep(Duration::from_millis(1));
                found = client.flush()?;
            }
            ensure!(
                found >= LAUNCHES,
                "{PATIENCE:?} of flushes found {found} of {LAUNCHES} kernels"
            );
            Ok(())
        })?;
        work.wait(|| event.wait())
    })
}

pub fn queue(fixture: &Fixture) -> Result<String> {
    on_queue(fixture, |work, queue, _| work.wait(|| queue.wait()))
}

pub fn fence(fixture: &Fixture) -> Result<String> {
    on_queue(fixture, |work, _, fence| work.wait(|| fence.wait()))
}

pub fn fence_query(fixture: &Fixture) -> Result<String> {
    on_queue(fixture, |work, _, fence| work.wait(|| fence.poll()))
}
