//! The one GPU of the process, and the thread that runs it.

use crate::clock;
use crate::config::CONFIG;
use crate::engine::{Device, Progress, Streamer};
use crate::memory::Objects;
use parking_lot::{Mutex, MutexGuard};
use std::collections::BTreeMap;
use std::sync::{LazyLock, Once};
use std::{mem, ptr, thread, time::Duration};

/// A shorter wait is spun out, because a sleep would take longer.
const SHORTEST_SLEEP_NS: u64 = 10_000;
/// Nothing announces a write to memory that a queue waits for, so the thread looks this often.
const SHORTEST_POLL_NS: u64 = 20_000;
const LONGEST_POLL_NS: u64 = 1_000_000;

pub struct Gpu {
    pub device: Device,
    pub objects: Objects,
    pub queues: BTreeMap<u32, Streamer>,
    pub memory_limit: u64,
    is_paused: bool,
}

pub fn lock() -> MutexGuard<'static, Gpu> {
    static GPU: LazyLock<Mutex<Gpu>> = LazyLock::new(|| {
        Mutex::new(Gpu {
            device: Device::new(),
            objects: Objects::new(),
            queues: BTreeMap::new(),
            memory_limit: CONFIG.memory_limit,
            is_paused: false,
        })
    });
    GPU.lock()
}

impl Gpu {
    pub fn memory_held(&self) -> u64 {
        self.objects.bytes() + self.device.memory.host_bytes()
    }

    pub fn has_room_for(&self, bytes: u64) -> bool {
        self.memory_held().saturating_add(bytes) <= self.memory_limit
    }

    pub fn pause(&mut self, is_paused: bool) {
        if mem::replace(&mut self.is_paused, is_paused) {
            self.queues.values_mut().for_each(Streamer::catch_up);
        }
    }

    /// Gives each queue a turn, and tells of the one that can go on soonest.
    fn advance(&mut self) -> Progress {
        if self.is_paused {
            let is_idle = self.queues.values().all(|queue| queue.is_idle(&self.device));
            return if is_idle { Progress::Idle } else { Progress::Blocked };
        }
        let turns = self.queues.values_mut().map(|queue| queue.advance(&mut self.device));
        turns.min().unwrap_or(Progress::Idle)
    }
}

/// Starts the thread that executes commands, unless it runs already.
pub fn start() {
    static START: Once = Once::new();
    START.call_once(|| {
        let thread = thread::Builder::new().name("emulated-gpu".into()).spawn(run);
        thread.unwrap_or_else(|error| fatal!("its thread does not start: {error}"));
    });
}

fn run() {
    // SAFETY: both calls change only this thread. It takes none of the program's signals, and
    // its sleeps end on time.
    unsafe {
        let mut signals = mem::zeroed();
        libc::sigfillset(&mut signals);
        libc::pthread_sigmask(libc::SIG_BLOCK, &signals, ptr::null_mut());
        libc::prctl(libc::PR_SET_TIMERSLACK, 1_u64);
    }
    let mut last_move = clock::now();
    loop {
        let progress = lock().advance();
        let now = clock::now();
        let poll = now + ((now - last_move) / 8).clamp(SHORTEST_POLL_NS, LONGEST_POLL_NS);
        match progress {
            Progress::Moved => last_move = now,
            Progress::BusyUntil(end) => wait_until(end.min(poll)),
            Progress::Blocked | Progress::Idle => wait_until(poll),
        }
    }
}

/// Runs the queues until none can go on, and tells whether all their work is done.
pub fn wait_idle() -> bool {
    loop {
        let progress = lock().advance();
        match progress {
            Progress::Moved => {}
            Progress::BusyUntil(end) => wait_until(end),
            Progress::Blocked | Progress::Idle => return progress == Progress::Idle,
        }
    }
}

fn wait_until(time: u64) {
    loop {
        match time.saturating_sub(clock::now()) {
            0 => return,
            1..SHORTEST_SLEEP_NS => std::hint::spin_loop(),
            left => thread::sleep(Duration::from_nanos(left)),
        }
    }
}
