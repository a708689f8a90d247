//! The program's queries for the times in its events. Where an operation signalled our event
//! instead, the driver's answer has the times of a later command, and is put right here.

use super::arguments::{self, Argument};
use super::entry::Scope;
use crate::driver::Ticks;
use crate::gpu::{collect, signal};
use crate::os;
use level_zero_sys::*;

pub fn kernel_timestamp(
    a: &arguments::zeEventQueryKernelTimestamp,
    scope: &mut Scope,
) -> Option<()> {
    let answer = a.dstptr.items(1).first();
    let (ticks, _) = collect::substitute_times(scope.gpu, a.hEvent.handle()?, answer, scope.cache)?;
    a.dstptr.answer(ticks);
    None
}

/// A call that asks for no entries, or for more than there are, is only told their number.
pub fn note_count(count: &Argument<*mut u32>, scope: &mut Scope) {
    scope.carried.asked_for = count.items(1).first().copied().unwrap_or(0);
}

/// The entries that the driver has written.
fn written<'a, T>(start: *mut T, count: &Argument<*mut u32>, scope: &Scope) -> &'a mut [T] {
    let asked = scope.carried.asked_for;
    if start.is_null() || count.items(1) != [asked] {
        return &mut [];
    }
    // SAFETY: the specification has the array hold as many as were asked for.
    unsafe { std::slice::from_raw_parts_mut(start, asked as usize) }
}

pub fn timestamps(a: &arguments::zeEventQueryTimestampsExp, scope: &mut Scope) -> Option<()> {
    let entries = written(a.pTimestamps.get(), &a.pCount, scope);
    let (ticks, _) =
        collect::substitute_times(scope.gpu, a.hEvent.handle()?, entries.first(), scope.cache)?;
    entries.fill(ticks);
    None
}

pub fn mapped_timestamps(
    a: &arguments::zeEventQueryKernelTimestampsExt,
    scope: &mut Scope,
) -> Option<()> {
    let results = a.pResults.items(1).first()?;
    let entries: &mut [Ticks] = written(results.pKernelTimestampsBuffer, &a.pCount, scope);
    let (ticks, counter) =
        collect::substitute_times(scope.gpu, a.hEvent.handle()?, entries.first(), scope.cache)?;
    let mapped = written(results.pSynchronizedTimestampsBuffer, &a.pCount, scope);
    for (later, mapped) in entries.iter().zip(mapped) {
        // The driver's own mapping is kept, and it has none for an event that is not of that kind.
        let lead = counter.between(ticks.global.kernelStart, later.global.kernelStart);
        if let Some(start) =
            mapped.global.kernelStart.checked_sub(lead).filter(|it| (1..os::now()).contains(it))
        {
            let span = |it: ze_kernel_timestamp_data_t| ze_synchronized_timestamp_data_ext_t {
                kernelStart: start,
                kernelEnd: start + counter.between(it.kernelStart, it.kernelEnd),
            };
            (mapped.global, mapped.context) = (span(ticks.global), span(ticks.context));
        }
    }
    entries.fill(ticks);
    None
}

/// A query on the device is given our events to read.
pub fn redirect(
    a: &arguments::zeCommandListAppendQueryKernelTimestamps,
    scope: &mut Scope,
) -> Option<()> {
    let (events, waits) =
        (a.phEvents.handles(a.numEvents.get()), a.phWaitEvents.handles(a.numWaitEvents.get()));
    // The driver is to refuse a null among them.
    (waits.len() == a.numWaitEvents.get() as usize).then_some(())?;
    let query = signal::before_query(scope.gpu, a.hCommandList.handle()?, events, waits)?;
    let query = scope.carried.query.insert(query);
    a.phEvents.set(query.events.as_mut_ptr().cast());
    if !query.waits.is_empty() {
        a.numWaitEvents.set(query.waits.len() as u32);
        a.phWaitEvents.set(query.waits.as_mut_ptr().cast());
    }
    None
}
