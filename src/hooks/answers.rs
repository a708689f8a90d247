//! The program's queries for the times in its events. Where an operation signalled our event
//! instead, the driver's answer has the times of a later command, and is put right here.

use super::argument::Argument;
use super::arguments;
use super::frame::Frame;
use crate::driver::{QueryDestination, Ticks};
use crate::gpu::{collect, signal};
use crate::os;
use level_zero_sys::*;

pub fn kernel_timestamp(
    a: &arguments::zeEventQueryKernelTimestamp,
    frame: &mut Frame,
) -> Option<()> {
    let answer = a.dstptr.output();
    let (ticks, _) =
        collect::substitute_times(frame.gpu, a.hEvent.handle()?, answer.as_ref(), frame.cache)?;
    a.dstptr.answer(ticks);
    None
}

/// Notes how many entries a call asks for. With none or too many, it is only told their number.
pub fn note_count(count: &Argument<*mut u32>, frame: &mut Frame) {
    frame.state.asked_for = count.output().unwrap_or(0);
}

/// The entries that the driver has written.
///
/// # Safety
/// `start` must be null or the call's array for `count`, with no other reference to it in use.
unsafe fn written<'a, T>(start: *mut T, count: &Argument<*mut u32>, frame: &Frame) -> &'a mut [T] {
    let asked = frame.state.asked_for;
    if start.is_null() || count.output() != Some(asked) {
        return &mut [];
    }
    // SAFETY: the specification has the array hold as many as were asked for.
    unsafe { std::slice::from_raw_parts_mut(start, asked as usize) }
}

pub fn timestamps(a: &arguments::zeEventQueryTimestampsExp, frame: &mut Frame) -> Option<()> {
    // SAFETY: it is the call's array.
    let entries = unsafe { written(a.pTimestamps.get(), &a.pCount, frame) };
    let (ticks, _) =
        collect::substitute_times(frame.gpu, a.hEvent.handle()?, entries.first(), frame.cache)?;
    entries.fill(ticks);
    None
}

pub fn mapped_timestamps(
    a: &arguments::zeEventQueryKernelTimestampsExt,
    frame: &mut Frame,
) -> Option<()> {
    let results = a.pResults.output()?;
    // SAFETY: it is the first of the call's two arrays.
    let entries: &mut [Ticks] =
        unsafe { written(results.pKernelTimestampsBuffer, &a.pCount, frame) };
    let (ticks, counter) =
        collect::substitute_times(frame.gpu, a.hEvent.handle()?, entries.first(), frame.cache)?;
    // SAFETY: it is the second.
    let mapped = unsafe { written(results.pSynchronizedTimestampsBuffer, &a.pCount, frame) };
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

/// Gives a query on the device our events to read.
pub fn redirect(
    a: &arguments::zeCommandListAppendQueryKernelTimestamps,
    frame: &mut Frame,
) -> Option<()> {
    frame.state.query = None;
    let (events, waits) = (a.events().handles(), a.waits().handles());
    // The driver is to refuse a null among them.
    (waits.len() == a.numWaitEvents.get() as usize).then_some(())?;
    let query = signal::before_query(frame.gpu, a.hCommandList.handle()?, events, waits)?;
    let query = frame.state.query.insert(query);
    // SAFETY: the thread keeps the query until its next one, and that has as many events as the call.
    unsafe {
        a.events().replace(&mut query.events);
        a.waits().replace(&mut query.waits);
    }
    None
}

/// Notes where a query on the device writes. Call once the driver has accepted it.
pub fn note_destinations(
    a: &arguments::zeCommandListAppendQueryKernelTimestamps,
    frame: &mut Frame,
) -> Option<()> {
    let (sources, offsets) = (a.events().handles(), a.pOffsets.get());
    let asked = frame.state.query.as_ref().map_or(sources, |query| &query.asked);
    // SAFETY: the driver has accepted the query, so there is an offset for each event, or none.
    let destinations = (0..sources.len()).map(|index| unsafe {
        let offset =
            if offsets.is_null() { index * size_of::<Ticks>() } else { *offsets.add(index) };
        QueryDestination::new(a.dstptr.get().expose_provenance().wrapping_add(offset))
    });
    let events = asked.iter().copied().zip(sources.iter().copied());
    signal::after_query(frame.gpu, a.hCommandList.handle()?, events.zip(destinations))
}
