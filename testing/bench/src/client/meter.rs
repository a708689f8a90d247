//! Measures a stretch of the program, and keeps the emulated GPU's work out of its CPU times.

use crate::Sample;
use emulated_gpu_control::{Control, Counts};
use harness::host::resident_bytes;
use libc::{CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID, clockid_t};
use std::cell::Cell;
use std::fs;
use std::sync::LazyLock;

static EMULATOR: LazyLock<Option<Control>> = LazyLock::new(Control::find);

thread_local! {
    /// The CPU time that this thread has spent as the GPU.
    static EMULATING_NS: Cell<f64> = const { Cell::new(0.0) };
    static STATE: Cell<State> = const { Cell::new(State::Aside) };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The thread has launched nothing, or is inside the emulated GPU.
    Aside,
    Holding,
    Released,
}

pub fn is_emulated() -> bool {
    EMULATOR.is_some()
}

/// Holds the emulated GPU during `submit`, then runs all of that work. The program's next wait
/// therefore does not spin, however busy the machine is.
pub fn with_gpu_held(submit: impl FnOnce()) {
    let Some(gpu) = *EMULATOR else { return submit() };
    emulate(State::Holding, &|| gpu.pause());
    submit();
    emulate(State::Released, &|| {
        gpu.resume();
        assert!(gpu.wait_idle(), "the work did not complete");
    });
}

/// For each turn of a loop in which the driver waits: runs the work that it may be waiting for.
/// A tracer's own waits then do not spin either.
pub fn end_wait() {
    let state = STATE.get();
    if state != State::Aside
        && let Some(gpu) = *EMULATOR
    {
        emulate(state, &|| {
            gpu.resume();
            gpu.wait_idle();
            if state == State::Holding {
                gpu.pause();
            }
        });
    }
}

#[inline(never)]
fn emulate(then: State, work: &dyn Fn()) {
    STATE.set(State::Aside);
    let start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    work();
    EMULATING_NS.set(EMULATING_NS.get() + nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start);
    STATE.set(then);
}

/// The clocks and counts at the start of a stretch.
pub struct Reading {
    gpu_clock: Option<clockid_t>,
    counts: Counts,
    resident: u64,
    times: [f64; 3],
}

impl Reading {
    pub fn start() -> Self {
        let gpu_clock = gpu_clock();
        Self { gpu_clock, counts: counts(), resident: resident_bytes(), times: times(gpu_clock) }
    }

    pub fn stop(self, operations: u64) -> Sample {
        let (now, counts) = (times(self.gpu_clock), counts() - self.counts);
        let each = |total: f64| total / operations as f64;
        let [wall_ns, thread_ns, others_ns] = [0, 1, 2].map(|i| each(now[i] - self.times[i]));
        Sample {
            wall_ns,
            thread_ns,
            others_ns,
            commands: each(counts.commands() as f64),
            submissions: each(counts.submissions as f64),
            growth_bytes: resident_bytes() as f64 - self.resident as f64,
            ..Sample::default()
        }
    }
}

/// The wall time, and the CPU times of this thread and of the others.
fn times(gpu_clock: Option<clockid_t>) -> [f64; 3] {
    let thread = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    let gpu = gpu_clock.map_or(0.0, nanoseconds);
    let others = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - thread - gpu;
    [nanoseconds(CLOCK_MONOTONIC), thread - EMULATING_NS.get(), others]
}

fn counts() -> Counts {
    EMULATOR.map_or_else(Counts::default, |gpu| {
        gpu.wait_idle();
        gpu.counts()
    })
}

/// The CPU clock of the emulated GPU's own thread.
fn gpu_clock() -> Option<clockid_t> {
    let tasks = fs::read_dir("/proc/self/task").expect("Linux has this folder");
    let is_gpu = |task: &fs::DirEntry| {
        fs::read_to_string(task.path().join("comm")).is_ok_and(|name| name == "emulated-gpu\n")
    };
    let thread: clockid_t = tasks.flatten().find(is_gpu)?.file_name().to_str()?.parse().ok()?;
    // Linux's encoding, which `pthread_getcpuclockid` applies too.
    Some(!thread << 3 | 6)
}

fn nanoseconds(clock: clockid_t) -> f64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the output is valid.
    assert_eq!(unsafe { libc::clock_gettime(clock, &mut now) }, 0, "clock {clock}");
    now.tv_sec as f64 * 1e9 + now.tv_nsec as f64
}
