//! Each way in which a program learns that its work has finished.

use super::super::{lab::Lab, work::Work};
use crate::level_zero::{Event, EventKind, Events, Fence, List, Queue};
use anyhow::{Result, ensure};
use std::thread;
use std::time::{Duration, Instant};

const TURNS: usize = 3;
const LAUNCHES: usize = 4;

/// Only the last launch of each turn signals the event. The flush comes with the views on.
fn on_immediate_list(lab: &Lab, wait: impl Fn(&mut Work, &Event) -> Result<()>) -> Result<String> {
    lab.start()?;
    let mut work = lab.in_order()?;
    for _ in 0..TURNS {
        let event = lab.gpu.event(EventKind::Pool)?;
        work.launches(LAUNCHES - 1)?;
        work.launch(Events::signal(&event))?;
        wait(&mut work, &event)?;
        lab.compare()?;
    }
    lab.conclude()
}

fn on_queue(lab: &Lab, wait: impl Fn(&mut Work, &Queue, &Fence) -> Result<()>) -> Result<String> {
    lab.start()?;
    let (mut work, queue) = (lab.work(lab.gpu.regular_list(0)?)?, lab.gpu.queue()?);
    let fence = queue.fence()?;
    work.launches(LAUNCHES)?;
    work.list.close()?;
    for _ in 0..TURNS {
        work.execute(&queue, Some(&fence))?;
        wait(&mut work, &queue, &fence)?;
        lab.compare()?;
        fence.reset()?;
    }
    lab.conclude()
}

pub fn event(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, event| work.wait(|_| event.wait()))
}

pub fn event_query(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, event| work.poll(|| event.query()))
}

pub fn event_poll(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, event| work.poll(|| event.try_wait()))
}

pub fn barrier(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, _| {
        let passed = lab.gpu.event(EventKind::Pool)?;
        work.list.barrier(Events::signal(&passed))?;
        work.wait(|_| passed.wait())
    })
}

pub fn list(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, _| work.wait(List::synchronize))
}

pub fn device(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, _| work.wait(|_| lab.gpu.device.wait()))
}

pub fn other_thread(lab: &Lab) -> Result<String> {
    on_immediate_list(lab, |work, event| {
        let elsewhere = || thread::scope(|scope| scope.spawn(|| event.wait()).join());
        work.wait(|_| elsewhere().expect("a wait does not panic"))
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
        work.wait(|_| event.wait())
    })
}

pub fn queue(lab: &Lab) -> Result<String> {
    on_queue(lab, |work, queue, _| work.wait(|_| queue.wait()))
}

pub fn fence(lab: &Lab) -> Result<String> {
    on_queue(lab, |work, _, fence| work.wait(|_| fence.wait()))
}

pub fn fence_query(lab: &Lab) -> Result<String> {
    on_queue(lab, |work, _, fence| work.poll(|| fence.query()))
}
