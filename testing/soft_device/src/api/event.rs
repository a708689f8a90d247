//! Event pools, events and their timestamps.

use super::prelude::*;

pub fn zeEventPoolCreate(
    context: Ref<Context>,
    desc: &ze_event_pool_desc_t,
    count: u32,
    devices: Array<ze_device_handle_t>,
    pool: &mut ze_event_pool_handle_t,
) -> Outcome {
    devices.objects::<Device, Vec<_>>(count)?;
    let counter_based = chained!(desc, ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC
        => &ze_event_pool_counter_based_exp_desc_t);
    supported(counter_based.is_none() || CONFIG.profile.is_recent())?;
    let list_kinds = counter_based.map_or(0, |desc| list_kinds(desc.flags));
    let places = (0..desc.count).map(|_| Default::default()).collect();
    give(pool, Ref::create(EventPool { context, flags: desc.flags, list_kinds, places }).handle())
}

pub fn zeEventPoolDestroy(pool: Ref<EventPool>) -> Outcome {
    pool.retire();
    pool.destroy();
    Ok(())
}

pub fn zeEventPoolGetContextHandle(pool: Ref<EventPool>, out: &mut ze_context_handle_t) -> Outcome {
    give(out, pool.context.handle())
}

/// Intel's driver hides the plain timestamp flag behind the mapped one.
pub fn zeEventPoolGetFlags(pool: Ref<EventPool>, flags: &mut ze_event_pool_flags_t) -> Outcome {
    let mapped = pool.flags & ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP != 0;
    give(flags, pool.flags & !if mapped { ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP } else { 0 })
}

pub fn zeEventCreate(
    pool: Ref<EventPool>,
    desc: &ze_event_desc_t,
    event: &mut ze_event_handle_t,
) -> Outcome {
    if !pool.context.is_live() {
        misuse("an event is created in a pool whose context was destroyed");
    }
    give(event, Ref::create(Event::in_pool(pool, desc)?).handle())
}

pub fn zeEventCounterBasedCreate(
    context: Ref<Context>,
    _: Ref<Device>,
    desc: &ze_event_counter_based_desc_t,
    event: &mut ze_event_handle_t,
) -> Outcome {
    give(event, Ref::create(Event::without_pool(context, desc)?).handle())
}

/// Its descriptor has the same layout and flags.
pub use zeEventCounterBasedCreate as zexCounterBasedEventCreate2;

pub fn zeEventDestroy(event: Ref<Event>) -> Outcome {
    event.retire();
    event.destroy();
    Ok(())
}

pub fn zeEventHostSignal(event: Ref<Event>) -> Outcome {
    event.signal_from_host()
}

pub fn zeEventHostReset(event: Ref<Event>) -> Outcome {
    event.reset_from_host()
}

pub fn zeEventHostSynchronize(event: Ref<Event>, timeout_ns: u64) -> Outcome {
    super::refuse_if_capturing(event.captured().is_some_and(|captured| captured.graph.is_open()))?;
    event.synchronize(timeout_ns)
}

pub fn zeEventQueryStatus(event: Ref<Event>) -> Outcome {
    event.status()
}

pub fn zeEventQueryKernelTimestamp(
    event: Ref<Event>,
    result: &mut ze_kernel_timestamp_result_t,
) -> Outcome {
    give(result, event.timestamps()?)
}

fn packets(event: &Event) -> u32 {
    event.times().map_or(1, |times| times.packets)
}

/// As in Intel's driver, a count that is too large is only corrected.
pub fn zeEventQueryTimestampsExp(
    event: Ref<Event>,
    _: Ref<Device>,
    count: &mut u32,
    mut results: Array<ze_kernel_timestamp_result_t>,
) -> Outcome {
    if !(1..=packets(&event)).contains(count) {
        return give(count, packets(&event));
    }
    results.write(*count as usize)?.fill(event.timestamps()?);
    Ok(())
}

pub fn zeEventQueryKernelTimestampsExt(
    event: Ref<Event>,
    _: Ref<Device>,
    count: &mut u32,
    results: Option<&mut ze_event_query_kernel_timestamps_results_ext_properties_t>,
) -> Outcome {
    let Some(results) = results.filter(|_| *count > 0) else { return give(count, packets(&event)) };
    let ticks = event.timestamps()?;
    // SAFETY: each of the program's buffers is null or has `count` elements.
    let (mut device, mut host) = unsafe {
        (
            Array::new(results.pKernelTimestampsBuffer),
            Array::new(results.pSynchronizedTimestampsBuffer),
        )
    };
    device.enumerate(count, packets(&event) as usize).fill(ticks);
    if let Some(times) = event.times() {
        let span = ze_synchronized_timestamp_data_ext_t {
            kernelStart: times.start_ns,
            kernelEnd: times.end_ns,
        };
        let result = ze_synchronized_timestamp_result_ext_t { global: span, context: span };
        host.enumerate(count, times.packets as usize).fill(result);
    }
    Ok(())
}

pub fn zeEventGetEventPool(event: Ref<Event>, pool: &mut ze_event_pool_handle_t) -> Outcome {
    give(pool, Ref::handle_or_null(event.pool))
}

/// Intel's driver reports only the kinds of list, and none of the other flags.
pub fn zeEventGetCounterBasedFlags(event: Ref<Event>, flags: &mut u32) -> Outcome {
    give(flags, event.list_kinds())
}

pub fn zeEventCounterBasedGetDeviceAddress(
    event: Ref<Event>,
    value: &mut u64,
    address: &mut u64,
) -> Outcome {
    let position = event.position()?;
    (*value, *address) = (position.value, position.address);
    Ok(())
}

pub use zeEventCounterBasedGetDeviceAddress as zexEventGetDeviceAddress;

pub fn zeEventGetSignalScope(event: Ref<Event>, scope: &mut ze_event_scope_flags_t) -> Outcome {
    give(scope, event.signal_scope)
}

pub fn zeEventGetWaitScope(event: Ref<Event>, scope: &mut ze_event_scope_flags_t) -> Outcome {
    give(scope, event.wait_scope)
}
