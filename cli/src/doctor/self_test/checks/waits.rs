//! Each way in which a program learns that its work has finished.

use super::super::features::{self, require};
use super::super::{lab::Lab, work::Work};
use anyhow::{Result, ensure};
use level_zero::{Event, EventKind, Fence, Queue, catch, check};
use std::thread;
use std::time::{Duration, Instant};

const TURNS: usize = 3;
const LAUNCHES: usize = 4;

/// Only the last launch of each turn signals the event. The flush comes with the views on.
fn on_immediate_list(lab: &Lab, wait: impl Fn(&mut Work, Event) -> Result<()>) -> Result<String> {
    lab.start()?;
    let mut work = lab.in_order();
    for _ in 0..TURNS {
        let event = lab.event(EventKind::Plain)?;
        work.launches(LAUNCHES - 1);
        work.launch_signalling(event, None);
        wait(&mut work, event)?;
        lab.compare()?;
    }
    lab.conclude()
}

fn on_queue(lab: &Lab, wait: impl Fn(&mut Work, Queue, Fence) -> Result<()>) -> Result<String> {
    lab.start()?;
    let (mut work, queue) = (lab.work(lab.gpu.regular_list(0)), lab.gpu.queue());
    let fence = queue.fence();
    work.launches(LAUNCHES);
    work.list.close();
    for _ in 0..TURNS {
        work.execute_with_fence(queue, fence);
        wait(&mut work, queue, fence)?;
        lab.compare()?;
        fence.reset();
    }
    lab.conclude()
}

pub fn event(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, event| work.wait(|| event.wait()))
}

pub fn event_query(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, event| work.wait(|| event.poll()))
}

pub fn event_poll(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, event| work.wait(|| event.poll_by_waits()))
}

pub fn barrier(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, _| {
        let passed = lab.event(EventKind::Plain)?;
        work.list.signalling(passed).barrier();
        work.wait(|| passed.wait())
    })
}

pub fn list(lab: &Lab) -> Result<String> {
    require(features::can_wait_for_lists(lab.gpu), "this loader or driver cannot wait for a list")?;
    on_immediate_list(lab, |work, _| work.finish())
}

pub fn device(lab: &Lab) -> Result<String> {
    features::require_api(lab.gpu, 14)?;
    on_immediate_list(lab, |work, _| work.wait(|| lab.gpu.device.wait()))
}

pub fn other_thread(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, event| {
        let elsewhere = || thread::scope(|scope| scope.spawn(|| catch(|| event.wait())).join());
        work.wait(|| {
            if let Err(refusal) = elsewhere().expect("a wait does not panic") {
                check(refusal.function, refusal.code);
            }
        })
    })
}

/// The program only flushes, until the records have come.
pub fn none(lab: &Lab) -> Result<String> {
    const PATIENCE: Duration = Duration::from_secs(10);
    on_immediate_list(lab, |work, event| {
        lab.with_client(|client| {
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

pub fn queue(lab: &Lab) -> Result<String> {
    on_queue(lab, |work, queue, _| work.wait(|| queue.wait()))
}

pub fn fence(lab: &Lab) -> Result<String> {
    on_queue(lab, |work, _, fence| work.wait(|| fence.wait()))
}

pub fn fence_query(lab: &Lab) -> Result<String> {
    on_queue(lab, |work, _, fence| work.wait(|| fence.poll()))
}
