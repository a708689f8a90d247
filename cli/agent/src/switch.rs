//! Whether this process is to be recorded just now, as the program and the user have said.
//!
//! It takes no lock, so it works before tracing has started, and in a forked child.

use pti_trace_request::control::{Action, Order};
use pti_trace_request::{Request, now};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

/// The last [`Action`], from whichever side, or 0 before the first.
static ACTION: AtomicU32 = AtomicU32::new(0);
/// The last [`Order`] from another shell.
static ORDER: AtomicU32 = AtomicU32::new(0);
/// The [`Occurrences`] of the range that `--capture-range` names.
static RANGES: AtomicU64 = AtomicU64::new(0);

/// Ranges that overlap are one occurrence.
#[derive(Clone, Copy)]
struct Occurrences {
    /// How many have been recorded, with the present one.
    recorded: u32,
    is_recorded: bool,
    open_ranges: u32,
}

impl Occurrences {
    fn unpack(bits: u64) -> Self {
        let (recorded, low) = ((bits >> 32) as u32, bits as u32);
        Self { recorded, is_recorded: low & 1 == 1, open_ranges: low >> 1 }
    }

    fn pack(self) -> u64 {
        u64::from(self.recorded) << 32 | u64::from(self.open_ranges << 1 | self.is_recorded as u32)
    }

    fn change(change: impl Fn(&mut Self)) {
        let _ = RANGES.fetch_update(SeqCst, SeqCst, |bits| {
            let mut occurrences = Self::unpack(bits);
            change(&mut occurrences);
            Some(occurrences.pack())
        });
    }
}

/// Pauses, resumes or stops. Nothing undoes a stop.
pub fn take(action: Action) {
    let next = |last| (last != Action::Stop as u32).then_some(action as u32);
    let _ = ACTION.fetch_update(SeqCst, SeqCst, next);
}

/// Takes the action of an order, unless that has been done.
pub fn obey(order: Order) {
    if ORDER.fetch_max(order.0, SeqCst) < order.0 {
        order.action().into_iter().for_each(take);
    }
}

pub fn is_stopped() -> bool {
    ACTION.load(SeqCst) == Action::Stop as u32
}

fn is_paused(request: &Request) -> bool {
    match ACTION.load(SeqCst) {
        0 => request.starts_paused,
        action => action != Action::Resume as u32,
    }
}

pub fn is_on(request: &Request) -> bool {
    !is_paused(request)
        && (request.range.is_none() || Occurrences::unpack(RANGES.load(SeqCst)).is_recorded)
}

/// Notes that a range with the requested name begins.
pub fn range_begins(request: &Request) {
    let may_record = !is_paused(request) && now() >= request.from;
    Occurrences::change(|it| {
        if it.open_ranges == 0 && may_record && request.range_count.is_none_or(|n| it.recorded < n)
        {
            (it.is_recorded, it.recorded) = (true, it.recorded.saturating_add(1));
        }
        it.open_ranges += 1;
    });
}

pub fn range_ends() {
    Occurrences::change(|it| {
        it.open_ranges = it.open_ranges.saturating_sub(1);
        it.is_recorded &= it.open_ranges > 0;
    });
}
