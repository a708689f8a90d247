//! Executes commands. Each queue or immediate list is a [`Lane`]; this module decides which thread
//! advances a lane, and when. Submitting to a busy lane touches nothing that other lanes share.

mod command;
mod completion;
mod lane;
mod operation;
pub mod printf;
pub mod truth;
mod wait;

pub use command::{Command, Signal, Wait};
pub use completion::{Completion, Times, UNWRITTEN};
pub use lane::{Lane, Ticket};
pub use operation::*;
pub use wait::{Goal, wait, wait_idly};

use crate::config::{self, CONFIG, Engine};
use crate::failure::{Outcome, require};
use level_zero_sys::*;
use parking_lot::{Condvar, Mutex};
use soft_device_control::settings;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::sync::{Arc, LazyLock, Once};
use std::time::Duration;

/// How many commands a lane runs before others get their turn.
const TURN: u32 = 64;
/// A worker without work looks again a few times before it sleeps, which spares a program that
/// keeps appending the system call to wake it.
const NAPS: u32 = 20;
const NAP: Duration = Duration::from_micros(100);

static LANES: Mutex<Vec<Arc<Lane>>> = Mutex::new(Vec::new());
static READY: Mutex<Ready> = Mutex::new(Ready { lanes: VecDeque::new(), worker_sleeps: false });
static WORKER: Condvar = Condvar::new();
static PAUSED: AtomicBool = AtomicBool::new(false);
static LOST: AtomicBool = AtomicBool::new(false);
static KERNEL_NS: LazyLock<AtomicU64> =
    LazyLock::new(|| config::number(settings::KERNEL_NS).unwrap_or(0).into());

/// Every lane that has a command it could run is here, or is being advanced.
struct Ready {
    lanes: VecDeque<Arc<Lane>>,
    worker_sleeps: bool,
}

fn register(lane: &Arc<Lane>) {
    static START: Once = Once::new();
    LANES.lock().push(lane.clone());
    if CONFIG.engine == Engine::Thread {
        let worker = || std::thread::Builder::new().name("soft_device".into()).spawn(work);
        START.call_once(|| drop(worker().expect("a thread can be started")));
    }
}

fn unregister(lane: &Arc<Lane>) {
    LANES.lock().retain(|other| !Arc::ptr_eq(other, lane));
    READY.lock().lanes.retain(|other| !Arc::ptr_eq(other, lane));
}

fn work() {
    let mut naps = 0;
    loop {
        if run_ready(|| false) {
            naps = 0;
        }
        let mut ready = READY.lock();
        if !ready.lanes.is_empty() && !is_halted() {
            continue;
        }
        if naps < NAPS {
            naps += 1;
            WORKER.wait_for(&mut ready, NAP);
        } else {
            ready.worker_sleeps = true;
            WORKER.wait(&mut ready);
            ready.worker_sleeps = false;
        }
    }
}

fn mark_ready(lane: &Arc<Lane>) {
    if lane.listed.load(SeqCst) || lane.listed.swap(true, SeqCst) {
        return;
    }
    let mut ready = READY.lock();
    ready.lanes.push_back(lane.clone());
    if ready.worker_sleeps {
        WORKER.notify_one();
    }
    drop(ready);
    if CONFIG.engine == Engine::OnSync {
        wait::ring();
    }
}

/// Gives the ready lanes their turns until `enough`. Tells whether there was any.
fn run_ready(enough: impl Fn() -> bool) -> bool {
    let mut ran = false;
    while !is_halted() && !enough() {
        let Some(lane) = READY.lock().lanes.pop_front() else { break };
        lane.listed.store(false, SeqCst);
        let mut turn = 0..TURN;
        lane.advance(|_| turn.next().is_some() && !enough());
        ran = true;
    }
    ran
}

fn submitted(lane: &Arc<Lane>) {
    if CONFIG.engine == Engine::OnAppend {
        lane.advance(|_| true);
        unblocked();
    } else if !lane.blocked.load(SeqCst) {
        mark_ready(lane);
    }
}

/// To be called after the host has signalled something.
pub fn unblocked() {
    if CONFIG.engine == Engine::OnAppend {
        run_ready(|| false);
    }
}

/// What has been submitted and has not finished.
pub fn in_flight() -> Vec<Ticket> {
    LANES.lock().iter().map(Lane::ticket).filter(|ticket| !ticket.is_reached()).collect()
}

/// Runs commands on this thread until `done`, or until none can run. Gives `done`.
pub fn settle(done: impl Fn() -> bool) -> bool {
    settle_where(|_| true, done)
}

/// Whether an object is `unused` by the device, so that it may be destroyed. A program that has
/// seen its last kernel finish cannot wait for the signals and barriers that trail it, and hardware
/// is through with those in no time; so they get the chance to run.
pub fn has_let_go(unused: impl Fn() -> bool) -> bool {
    LOST.load(SeqCst) || settle_where(|command| !command.operation.is_work(), unused)
}

fn settle_where(may_run: impl Fn(&Command) -> bool, done: impl Fn() -> bool) -> bool {
    while !done() {
        let lanes = LANES.lock().clone();
        let progress = || lanes.iter().map(|lane| lane.completed()).sum::<u64>();
        let before = progress();
        for lane in &lanes {
            lane.advance(&may_run);
        }
        if progress() == before {
            return done();
        }
    }
    true
}

fn is_halted() -> bool {
    PAUSED.load(SeqCst) || LOST.load(SeqCst)
}

pub fn pause() {
    PAUSED.store(true, SeqCst);
    // Outwaits the commands that have started.
    settle(|| false);
}

pub fn resume() {
    PAUSED.store(false, SeqCst);
    // The lock puts this after the worker's last look at the flag.
    drop(READY.lock());
    WORKER.notify_one();
    wait::ring();
    unblocked();
}

pub fn lose() {
    LOST.store(true, SeqCst);
    settle(|| false);
    wait::ring();
}

pub fn alive() -> Outcome {
    require(!LOST.load(SeqCst), ZE_RESULT_ERROR_DEVICE_LOST)
}

pub fn set_kernel_ns(nanoseconds: u64) {
    KERNEL_NS.store(nanoseconds, Relaxed);
}
