//! Appends that order, signal and time other commands.

use super::prelude::*;
use crate::engine::TimestampQuery;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;

pub fn zeCommandListAppendBarrier(
    list: Ref<List>,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(Operation::Barrier, signal, waits.objects(count)?);
    list.append(call, replay!(|visit| ; events))
}

pub fn zeCommandListAppendMemoryRangesBarrier(
    list: Ref<List>,
    ranges: u32,
    sizes: Array<usize>,
    starts: Array<*const c_void>,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let sizes = sizes.read(ranges as usize)?.to_vec();
    let starts = starts.read(ranges as usize)?.to_vec();
    let call = Call::new(Operation::Barrier, signal, waits.objects(count)?);
    list.append(call, replay!(|visit| ranges, sizes.as_ptr(), starts.as_ptr(); events))
}

pub fn zeCommandListAppendSignalEvent(list: Ref<List>, event: Ref<Event>) -> Outcome {
    let call = Call::new(Operation::SignalEvent, Some(event), smallvec![]);
    list.append(call, replay!(|visit| visit.signal))
}

pub fn zeCommandListAppendWaitOnEvents(list: Ref<List>, count: u32, waits: WaitEvents) -> Outcome {
    let call = Call::new(Operation::WaitOnEvents, None, waits.objects(count)?);
    list.append(call, replay!(|visit| count, visit.waits.as_ptr()))
}

pub fn zeCommandListAppendEventReset(list: Ref<List>, event: Ref<Event>) -> Outcome {
    let call = Call::new(Operation::ResetEvent(event.bind_reset()?), None, smallvec![]);
    list.append(call, replay!(|visit| event.handle()))?;
    if list.immediate.is_some() && list.state().capture.is_none() {
        event.note_submission(list);
    }
    Ok(())
}

pub fn zeCommandListAppendWriteGlobalTimestamp(
    list: Ref<List>,
    to: &mut u64,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let to = std::ptr::from_mut(to) as usize;
    let call = Call::new(Operation::WriteGlobalTimestamp { to }, signal, waits.objects(count)?);
    list.append(call, replay!(|visit| to; events))
}

pub fn zeCommandListAppendQueryKernelTimestamps(
    list: Ref<List>,
    queried: u32,
    events: Array<ze_event_handle_t>,
    to: *mut c_void,
    offsets: Array<usize>,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    require(!to.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER)?;
    let objects: Vec<Ref<Event>> = events.objects(queried)?;
    let (given, is_captured) = (offsets.read(objects.len()), list.state().capture.is_some());
    let kept_offsets =
        given.ok().filter(|_| !is_captured).map(|it| (it.as_ptr() as usize, it.to_vec()));
    let offsets = match given {
        Ok(given) => given.to_vec(),
        // A capture of Intel's driver keeps an array of zeros in place of none.
        Err(_) if CONFIG.profile.traps && is_captured => vec![0; objects.len()],
        Err(_) => {
            (0..objects.len()).map(|n| n * size_of::<ze_kernel_timestamp_result_t>()).collect()
        }
    };
    let query = TimestampQuery {
        sources: Vec::new(),
        kept_offsets,
        destinations: offsets.iter().map(|offset| to as usize + offset).collect(),
    };
    let events = events.read(objects.len())?.to_vec();
    let call =
        Call::new(Operation::QueryTimestamps(Arc::new(query)), signal, waits.objects(count)?);
    let call = Call { queried: objects, ..call };
    list.append(call, replay!(|visit| queried, events.as_ptr(), to, offsets.as_ptr(); events))
}

pub fn zeCommandListAppendHostFunction(
    list: Ref<List>,
    function: ze_host_function_callback_t,
    data: *mut c_void,
    _: *const c_void,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let function = function.ok_or(ZE_RESULT_ERROR_INVALID_NULL_POINTER)?;
    let operation = Operation::HostFunction { function, user_data: data as usize };
    let call = Call::new(operation, signal, waits.objects(count)?);
    list.append(call, replay!(|visit| function, data, NO_EXTENSIONS; events))
}

pub fn zeCommandListImmediateAppendCommandListsExp(
    list: Ref<List>,
    appended: u32,
    lists: Array<ze_command_list_handle_t>,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    supported(CONFIG.profile.is_recent())?;
    let submitter = list.submitter()?;
    let lists: SmallVec<[Ref<List>; 4]> = lists.objects(appended)?;
    lists.iter().for_each(|appended| appended.check_group(submitter));
    list.append(Call::new(List::execution(&lists)?, signal, waits.objects(count)?), || None)?;
    lists.iter().for_each(|appended| appended.note_execution(&submitter.lane));
    Ok(())
}

pub fn zeCommandListImmediateAppendCommandListsWithParameters(
    list: Ref<List>,
    appended: u32,
    lists: Array<ze_command_list_handle_t>,
    _: *const c_void,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    zeCommandListImmediateAppendCommandListsExp(list, appended, lists, signal, count, waits)
}
