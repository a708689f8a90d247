//! What timing costs with no library around it: the driver calls and clock readings that a record
//! needs. It writes no record, and is right for these workloads only.

use super::empty_tracer::{Callback, EmptyTracer};
use harness::level_zero::{Event, EventKind, Gpu};
use harness::{ze, ze_ok};
use level_zero_sys::*;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::hint::black_box;
use std::sync::OnceLock;
use std::time::Instant;

const POOL_SIZE: u32 = 256;

/// Where events are made, and whether calls are timed too.
static SETUP: OnceLock<(Gpu, bool)> = OnceLock::new();

#[derive(Default)]
struct Events {
    free: Vec<Event>,
    in_flight: VecDeque<Event>,
}

thread_local!(static EVENTS: RefCell<Events> = RefCell::default());

pub fn enable(gpu: Gpu, times_calls: bool) -> EmptyTracer {
    SETUP.get_or_init(|| (gpu, times_calls));
    let mut hooks: Vec<(&str, Callback, Callback)> = vec![
        ("zeCommandListAppendLaunchKernel", before_launch, after_launch),
        ("zeCommandListHostSynchronize", read_clock, after_list_wait),
        ("zeEventHostSynchronize", read_clock, after_event_wait),
    ];
    if times_calls {
        hooks.push(("zeDriverGetApiVersion", read_clock, read_clock));
    }
    EmptyTracer::enable_with(&hooks)
}

extern "C" fn read_clock(_: *mut c_void, _: ze_result_t, _: *mut c_void, _: *mut *mut c_void) {
    black_box(SETUP.get().is_some_and(|(_, times_calls)| *times_calls).then(Instant::now));
}

extern "C" fn before_launch(
    arguments: *mut c_void,
    _: ze_result_t,
    _: *mut c_void,
    programs_event: *mut *mut c_void,
) {
    let event = EVENTS.with_borrow_mut(Events::take);
    // SAFETY: the loader passes a launch's arguments, and a slot that lasts until its epilogue.
    unsafe {
        let signal =
            (*arguments.cast::<ze_command_list_append_launch_kernel_params_t>()).phSignalEvent;
        *programs_event = signal.replace(event.raw()).cast();
    }
    black_box(Instant::now());
}

extern "C" fn after_launch(
    arguments: *mut c_void,
    result: ze_result_t,
    user: *mut c_void,
    programs_event: *mut *mut c_void,
) {
    read_clock(arguments, result, user, programs_event);
    // SAFETY: as in `before_launch`.
    let (list, signal) = unsafe {
        let launch = arguments.cast::<ze_command_list_append_launch_kernel_params_t>();
        (*(*launch).phCommandList, *programs_event)
    };
    if !signal.is_null() {
        ze_ok!(zeCommandListAppendSignalEvent(list, signal.cast()));
    }
}

extern "C" fn after_list_wait(_: *mut c_void, _: ze_result_t, _: *mut c_void, _: *mut *mut c_void) {
    EVENTS.with_borrow_mut(|events| while events.read_oldest().is_some() {});
}

extern "C" fn after_event_wait(
    _: *mut c_void,
    _: ze_result_t,
    _: *mut c_void,
    _: *mut *mut c_void,
) {
    EVENTS.with_borrow_mut(Events::read_oldest);
}

impl Events {
    fn take(&mut self) -> Event {
        if self.free.is_empty() {
            self.make_pool();
        }
        let event = self.free.pop().expect("a pool has events");
        self.in_flight.push_back(event);
        event
    }

    fn make_pool(&mut self) {
        let (gpu, _) = SETUP.get().expect("`enable` has run");
        let pool = gpu.event_pool(EventKind::Timestamp, POOL_SIZE);
        self.free.extend((0..POOL_SIZE).map(|index| pool.event(index)));
        // Without this, Intel's driver would make them counter-based, and they could not be reset.
        let list = gpu.regular_list(0);
        self.free.iter().for_each(|&event| list.reset_event(event));
        list.destroy();
    }

    /// `None` if it has not finished.
    fn read_oldest(&mut self) -> Option<()> {
        let event = self.in_flight.pop_front_if(|event| {
            ze!(zeEventQueryKernelTimestamp(event.raw(), &mut Default::default()))
                == ZE_RESULT_SUCCESS
        })?;
        event.reset();
        self.free.push(event);
        Some(())
    }
}
