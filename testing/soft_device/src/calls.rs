//! Counts calls, and fails the ones that a test has chosen.

use crate::entry::Function;
use crate::failure::{Outcome, misuse};
use level_zero_sys::ze_result_t;
use parking_lot::Mutex;
use soft_device_control::settings;
use std::cell::Cell;
use std::collections::HashMap;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// Counters and free lists come in this many copies, so that threads seldom share one.
pub const SHARDS: usize = 32;

#[repr(align(128))]
struct Counts([AtomicU64; Function::ALL.len()]);

static COUNTS: [Counts; SHARDS] =
    [const { Counts([const { AtomicU64::new(0) }; Function::ALL.len()]) }; SHARDS];

thread_local! {
    static SHARD: Cell<Option<usize>> = const { Cell::new(None) };
    static CURRENT: Cell<Option<Function>> = const { Cell::new(None) };
}

pub fn shard() -> usize {
    static THREADS: AtomicUsize = AtomicUsize::new(0);
    SHARD.get().unwrap_or_else(|| {
        let shard = THREADS.fetch_add(1, Relaxed) % SHARDS;
        SHARD.set(Some(shard));
        shard
    })
}

/// The function that this thread entered last.
pub fn current() -> Option<Function> {
    CURRENT.get()
}

pub fn count(function: Function) -> u64 {
    COUNTS.iter().map(|shard| shard.0[function as usize].load(Relaxed)).sum()
}

/// Begins every call.
pub fn enter(function: Function) -> Outcome {
    CURRENT.set(Some(function));
    COUNTS[shard()].0[function as usize].fetch_add(1, Relaxed);
    if FAULTS.any.load(Relaxed) { FAULTS.strike(function) } else { Ok(()) }
}

struct Fault {
    /// Counts down to the call that fails; 0 means that all do.
    nth: u64,
    result: ze_result_t,
}

#[derive(Default)]
pub struct Faults {
    any: AtomicBool,
    planned: Mutex<HashMap<Function, Fault>>,
    struck: AtomicU64,
}

pub static FAULTS: LazyLock<Faults> = LazyLock::new(|| {
    let faults = Faults::default();
    for item in std::env::var(settings::FAIL).iter().flat_map(|list| list.split(',')) {
        let (name, nth, result) = parse_fault(item).unwrap_or_else(|| {
            misuse(format!("{item} in {} is not function:nth:0xcode", settings::FAIL))
        });
        faults.plan(name, nth, result);
    }
    faults
});

fn parse_fault(item: &str) -> Option<(&str, u64, ze_result_t)> {
    let (name, rest) = item.split_once(':')?;
    let (nth, code) = rest.split_once(":0x")?;
    Some((name, nth.parse().ok()?, ze_result_t::from_str_radix(code, 16).ok()?))
}

impl Faults {
    pub fn plan(&self, name: &str, nth: u64, result: ze_result_t) {
        let function = Function::named(name)
            .unwrap_or_else(|| misuse(format!("cannot fail {name}: there is no such function")));
        self.planned.lock().insert(function, Fault { nth, result });
        self.any.store(true, Relaxed);
    }

    /// Tells how many calls have been failed.
    pub fn clear(&self) -> u64 {
        self.any.store(false, Relaxed);
        self.planned.lock().clear();
        self.struck.load(Relaxed)
    }

    #[cold]
    fn strike(&self, function: Function) -> Outcome {
        let mut planned = self.planned.lock();
        let Some(fault) = planned.get_mut(&function) else { return Ok(()) };
        let result = fault.result;
        match fault.nth {
            0 => {}
            1 => drop(planned.remove(&function)),
            _ => {
                fault.nth -= 1;
                return Ok(());
            }
        }
        self.struck.fetch_add(1, Relaxed);
        Err(result)
    }
}
