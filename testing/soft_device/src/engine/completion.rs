//! The memory behind an event or a fence: what the device writes, and the host and other lanes read.

use super::{Lane, mark_ready, wait};
use crate::clock::Clock;
use crate::config::CONFIG;
use crate::failure::misuse;
use level_zero_sys::*;
use parking_lot::{Mutex, MutexGuard};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// What Intel's driver shows for timestamps that nothing has written.
pub const UNWRITTEN: ze_kernel_timestamp_result_t = uniform(1);
/// What it shows after a signal that carried no times.
const UNTIMED: ze_kernel_timestamp_result_t = uniform(2);

const fn uniform(ticks: u64) -> ze_kernel_timestamp_result_t {
    let data = ze_kernel_timestamp_data_t { kernelStart: ticks, kernelEnd: ticks };
    ze_kernel_timestamp_result_t { global: data, context: data }
}

/// When a command ran.
#[derive(Clone, Copy)]
pub struct Times {
    pub clock: &'static Clock,
    pub start_ns: u64,
    pub end_ns: u64,
    /// How long the lane had been off the hardware by then. The context clock stood still meanwhile.
    pub idle_ns: u64,
    /// One for each tile that took part.
    pub packets: u32,
}

impl Times {
    fn ticks(&self) -> ze_kernel_timestamp_result_t {
        let span = |lag: u64| ze_kernel_timestamp_data_t {
            kernelStart: self.clock.kernel_ticks(self.start_ns - lag),
            kernelEnd: self.clock.kernel_ticks(self.end_ns - lag),
        };
        ze_kernel_timestamp_result_t { global: span(0), context: span(self.idle_ns) }
    }
}

#[derive(Default)]
pub struct Completion(Mutex<State>);

/// An ordinary event leaves `issued` at 0, and `done` is 0 or 1. Counter-based events and fences
/// count each submission of their command in `issued`, and each end in `done`.
#[derive(Default)]
struct State {
    issued: u64,
    done: u64,
    times: Option<Times>,
    /// References from submitted commands.
    users: u32,
    /// The live ordinary events that lie here, or `None` if this is not in a pool.
    owners: Option<u32>,
    signaller: Option<Arc<Lane>>,
    blocked: Vec<Arc<Lane>>,
    watched: bool,
}

impl State {
    fn target(&self) -> u64 {
        self.issued.max(1)
    }

    fn add_user(&mut self) {
        if self.owners == Some(0) {
            misuse("a list is executed that refers to a destroyed event");
        }
        self.users += 1;
    }
}

impl Completion {
    /// Makes `this` an unsignalled completion that nothing refers to, without allocating if it can.
    pub fn renew(this: &mut Arc<Self>) {
        match Arc::get_mut(this) {
            Some(unshared) => *unshared = Self::default(),
            None => *this = Arc::default(),
        }
    }

    pub fn is_complete(&self) -> bool {
        let state = self.0.lock();
        state.done >= state.target()
    }

    pub fn is_unused(&self) -> bool {
        self.0.lock().users == 0
    }

    pub fn times(&self) -> Option<Times> {
        self.0.lock().times
    }

    /// `None` until it is complete.
    pub fn timestamps(&self) -> Option<ze_kernel_timestamp_result_t> {
        let state = self.0.lock();
        (state.done >= state.target()).then(|| state.times.map_or(UNTIMED, |times| times.ticks()))
    }

    pub fn reset(&self) {
        let mut state = self.0.lock();
        (state.done, state.times) = (0, None);
    }

    pub fn change_owners(&self, change: impl FnOnce(u32) -> u32) {
        let owners = &mut self.0.lock().owners;
        *owners = Some(change(owners.unwrap_or(0)));
    }

    pub fn signal_from_host(&self) {
        let mut state = self.0.lock();
        state.done = 1;
        Self::announce(state);
    }

    pub(super) fn signal(&self, counted: bool, times: Option<Times>) {
        let mut state = self.0.lock();
        state.done = if counted { state.done + 1 } else { 1 };
        state.times = times;
        state.users -= 1;
        // A wait on a flushing device needs the lane afterwards too.
        if state.users == 0 && !CONFIG.profile.flushes {
            state.signaller = None;
        }
        Self::announce(state);
    }

    fn announce(mut state: MutexGuard<State>) {
        for lane in state.blocked.drain(..) {
            lane.blocked.store(false, SeqCst);
            mark_ready(&lane);
        }
        if std::mem::take(&mut state.watched) {
            drop(state);
            wait::ring();
        }
    }

    pub(super) fn expect_signal(&self, lane: &Arc<Lane>, counted: bool) {
        let mut state = self.0.lock();
        state.add_user();
        state.issued += u64::from(counted);
        state.signaller = Some(lane.clone());
    }

    /// Gives the value that a wait submitted now must see.
    pub(super) fn acquire(&self) -> u64 {
        let mut state = self.0.lock();
        state.add_user();
        state.target()
    }

    pub(super) fn release(&self) {
        self.0.lock().users -= 1;
    }

    /// Lets a wait through and releases it, or else blocks its lane until the next signal.
    pub(super) fn pass(&self, target: u64, lane: &Arc<Lane>) -> bool {
        let mut state = self.0.lock();
        let passes = state.done >= target;
        if passes {
            state.users -= 1;
        } else if !lane.blocked.swap(true, SeqCst) {
            state.blocked.push(lane.clone());
        }
        passes
    }

    pub fn signaller(&self) -> Option<Arc<Lane>> {
        self.0.lock().signaller.clone()
    }

    pub(super) fn ring_when_signalled(&self) {
        self.0.lock().watched = true;
    }
}
