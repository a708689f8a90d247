//! Every kind of event on every kind of list.

use super::same_answers;
use crate::calls::ONE_GROUP;
use crate::{ask, note, ze_named};
use harness::prelude::*;
use std::ptr::{null, null_mut};

fn counter_flags(event: Event) -> Result<u32, ze_result_t> {
    ask!(u32, zeEventGetCounterBasedFlags(event.raw()))
}

fn pool_flags(event: Event) -> Option<u32> {
    let pool: ze_event_pool_handle_t = ze_get!(zeEventGetEventPool(event.raw()));
    (!pool.is_null()).then(|| flags_of(pool))
}

fn flags_of(pool: ze_event_pool_handle_t) -> u32 {
    ze_get!(zeEventPoolGetFlags(pool))
}

fn lists(gpu: Gpu) -> [List; 4] {
    let in_order = gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER);
    [gpu.immediate_list(), gpu.unordered_immediate_list(), in_order, gpu.regular_list(0)]
}

fn launch(list: List, kernel: Kernel, signal: Event) -> ze_result_t {
    let (list, kernel, signal) = (list.raw(), kernel.raw(), signal.raw());
    ze!(zeCommandListAppendLaunchKernel(list, kernel, &ONE_GROUP, signal, 0, null_mut()))
}

fn wait_on(list: List, event: Event) -> ze_result_t {
    ze!(zeCommandListAppendWaitOnEvents(list.raw(), 1, &mut event.raw()))
}

fn counter_desc(flags: u32) -> ze_event_counter_based_desc_t {
    let stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC;
    ze_event_counter_based_desc_t { stype, flags, ..Default::default() }
}

#[test]
fn new_events() {
    same_answers(|gpu| {
        for kind in EventKind::ALL {
            let event = gpu.event(kind);
            note!((kind, counter_flags(event), pool_flags(event), event.status()));
            if kind.has_timestamps() {
                let times =
                    ask!(ze_kernel_timestamp_result_t, zeEventQueryKernelTimestamp(event.raw()));
                note!(times.map(|times| times.global.kernelEnd));
            }
            note!(wait_on(gpu.regular_list(0), event));
            note!(ze!(zeEventHostSignal(event.raw())));
            note!(event.status());
            note!(ze!(zeEventHostReset(event.raw())));
            note!(event.status());
            note!(ze!(zeCommandListAppendEventReset(gpu.regular_list(0).raw(), event.raw())));
        }
        let stype = ZE_STRUCTURE_TYPE_EVENT_DESC;
        let beyond = ze_event_desc_t { stype, index: 4, ..Default::default() };
        let pool = gpu.event_pool(EventKind::Plain, 4);
        note!(ask!(ze_event_handle_t, zeEventCreate(pool.raw(), &beyond)).err());
        let stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC;
        // On Lunar Lake, Intel's driver aborts on a pool without events.
        let fewest = u32::from(std::env::var(settings::PROFILE).unwrap() == "traps_lnl");
        for (flags, count) in [(1, fewest), (0, 1), (13, 1)] {
            let (desc, context) =
                (ze_event_pool_desc_t { stype, pNext: null(), flags, count }, gpu.context);
            let pool = ask!(
                ze_event_pool_handle_t,
                zeEventPoolCreate(context.raw(), &desc, 0, null_mut())
            );
            note!(pool.map(flags_of));
        }
    });
}

#[test]
fn counter_based_flags_against_kinds_of_list() {
    same_answers(|gpu| {
        let (kernel, lists) = (gpu.kernel("Square"), lists(gpu));
        let (context, device) = (gpu.context.raw(), gpu.device.raw());
        for flags in [0, 1, 2, 3, 0x15, 0x12, 0x23, 0x31, 0x19, 0x43] {
            let desc = counter_desc(flags);
            let event = ask!(ze_event_handle_t, zeEventCounterBasedCreate(context, device, &desc));
            // SAFETY: the driver has just made it.
            let event = event.map(|event| unsafe { Event::from_raw(event) });
            note!((flags, event.map(counter_flags)));
            // Without hardware, Intel's driver crashes on a command with host timestamps.
            let usable = flags & ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP == 0;
            let Some(event) = event.ok().filter(|_| usable) else { continue };
            for list in lists {
                note!(launch(list, kernel, event));
                note!(ze!(zeCommandListAppendBarrier(list.raw(), event.raw(), 0, null_mut())));
                note!(ze!(zeCommandListAppendSignalEvent(list.raw(), event.raw())));
            }
        }
        let desc = ze_event_counter_based_desc_t { stype: 0x3001c, ..counter_desc(0x17) };
        let mut event: ze_event_handle_t = null_mut();
        note!(ze_named!(gpu, zexCounterBasedEventCreate2(context, device, &desc, &mut event)));
        // SAFETY: the driver has just made it.
        let event = unsafe { Event::from_raw(event) };
        note!((counter_flags(event), pool_flags(event)));
    });
}

#[test]
fn signals_that_have_not_happened_yet() {
    same_answers(|gpu| {
        let kernel = gpu.kernel("Square");
        for kind in [EventKind::Plain, EventKind::CounterFromPool, EventKind::Counter] {
            for list in lists(gpu) {
                let event = gpu.event(kind);
                note!((kind, launch(list, kernel, event), counter_flags(event), event.status()));
                note!(wait_on(gpu.regular_list(0), event));
            }
        }
    });
}

#[test]
fn pool_events_that_turn_counter_based() {
    same_answers(|gpu| {
        let (kernel, [in_order, others @ ..]) = (gpu.kernel("Square"), lists(gpu));
        let regular = gpu.regular_list(0);
        let signal = |list, event| (launch(list, kernel, event), counter_flags(event));

        let event = gpu.gate();
        note!(signal(in_order, event));
        note!(ze!(zeEventHostSignal(event.raw())));
        event.reset();
        note!((event.status(), counter_flags(event), wait_on(regular, event)));

        let event = gpu.gate();
        regular.reset_event(event);
        note!(signal(in_order, event));

        let event = gpu.gate();
        event.signal();
        event.reset();
        note!(signal(in_order, event));

        for other in others {
            let event = gpu.gate();
            note!([signal(in_order, event), signal(other, event), signal(in_order, event)]);
        }
    });
}

#[test]
fn device_addresses() {
    same_answers(|gpu| {
        let (kernel, [immediate, _, regular, _]) = (gpu.kernel("Square"), lists(gpu));
        let position = |event: Event| {
            let (mut value, mut address) = (0u64, 0u64);
            let result =
                ze_named!(gpu, zexEventGetDeviceAddress(event.raw(), &mut value, &mut address));
            (result, value, address)
        };
        for kind in EventKind::ALL {
            let event = gpu.event(kind);
            note!((kind, position(event).0, position(event).1));
            note!(ze!(zeEventCounterBasedGetDeviceAddress(event.raw(), &mut 0, &mut 0)));
        }
        for kind in [EventKind::Counter, EventKind::CounterTimestamp] {
            let event = gpu.event(kind);
            let signal = |list| (launch(list, kernel, event), position(event)).1;
            let [first, second, third] = [immediate, immediate, regular].map(signal);
            note!((kind, first.0, second.1 - first.1, first.2 == second.2, second.2 == third.2));
            regular.reset();
            // Whether the address comes again too is up to the driver's allocator.
            note!(signal(regular).1 == third.1);
            regular.reset();
        }
    });
}
