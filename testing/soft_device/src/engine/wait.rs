//! Waits of the host.

use super::{Completion, Lane, Ticket, WORKER, alive, run_ready};
use crate::config::{CONFIG, Engine};
use crate::failure::{Outcome, require};
use level_zero_sys::*;
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How often the sleepers have been told to look again.
static RINGS: Mutex<u64> = Mutex::new(0);
static BELL: Condvar = Condvar::new();

pub(super) fn ring() {
    *RINGS.lock() += 1;
    BELL.notify_all();
}

pub trait Goal {
    fn is_reached(&self) -> bool;
    /// Asks for a ring when the goal is reached.
    fn watch(&self);
    /// The lane that is expected to reach it.
    fn lane(&self) -> Option<Arc<Lane>>;
}

impl Goal for Ticket {
    fn is_reached(&self) -> bool {
        self.is_reached()
    }
    fn watch(&self) {
        self.lane.ring_at(self.position);
    }
    fn lane(&self) -> Option<Arc<Lane>> {
        Some(self.lane.clone())
    }
}

impl Goal for Completion {
    fn is_reached(&self) -> bool {
        self.is_complete()
    }
    fn watch(&self) {
        self.ring_when_signalled();
    }
    fn lane(&self) -> Option<Arc<Lane>> {
        self.signaller()
    }
}

/// Gives `ZE_RESULT_NOT_READY` when the time is up.
pub fn wait(goal: &impl Goal, timeout_ns: u64) -> Outcome {
    wait_or_help(goal, timeout_ns, CONFIG.engine == Engine::OnSync)
}

/// For a goal that no command reaches, so that running commands would not help.
pub fn wait_idly(goal: &impl Goal, timeout_ns: u64) -> Outcome {
    wait_or_help(goal, timeout_ns, false)
}

fn wait_or_help(goal: &impl Goal, timeout_ns: u64, helps: bool) -> Outcome {
    alive()?;
    if goal.is_reached() {
        return Ok(());
    }
    require(timeout_ns > 0, ZE_RESULT_NOT_READY)?;
    if helps && let Some(lane) = goal.lane() {
        lane.advance(|_| !goal.is_reached());
        if goal.is_reached() {
            return Ok(());
        }
    }
    let deadline = Instant::now() + Duration::from_nanos(timeout_ns);
    WORKER.notify_one();
    loop {
        let rings_seen = *RINGS.lock();
        goal.watch();
        alive()?;
        if goal.is_reached() {
            return Ok(());
        }
        if helps && run_ready(|| goal.is_reached()) {
            continue;
        }
        let mut rings = RINGS.lock();
        if *rings == rings_seen && BELL.wait_until(&mut rings, deadline).timed_out() {
            return Err(ZE_RESULT_NOT_READY);
        }
    }
}
