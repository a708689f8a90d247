//! The exports for tests. `soft_device_control::Control` is their client, and documents them.

use crate::calls::{self, FAULTS};
use crate::counters;
use crate::engine::{self, truth};
use crate::entry::Function;
use crate::model::*;
use soft_device_control::{LiveObjects, RawExecuted};
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::Ordering::Relaxed;

#[unsafe(no_mangle)]
extern "C" fn softDeviceCallCounts(
    sink: extern "C" fn(*mut c_void, *const c_char, u64),
    user_data: *mut c_void,
) {
    for &function in Function::ALL {
        match calls::count(function) {
            0 => {}
            count => sink(user_data, function.c_name().as_ptr(), count),
        }
    }
}

/// # Safety
/// `function` must be a C string.
#[unsafe(no_mangle)]
unsafe extern "C" fn softDeviceFail(function: *const c_char, nth: u64, result: u32) {
    // SAFETY: the caller's duty.
    FAULTS.plan(&unsafe { CStr::from_ptr(function) }.to_string_lossy(), nth, result);
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceClearFailures() -> u64 {
    FAULTS.clear()
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceLose() {
    engine::lose();
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceLogGroundTruth(on: bool) {
    truth::switch(on);
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceTakeGroundTruth(
    sink: extern "C" fn(*mut c_void, &RawExecuted),
    user_data: *mut c_void,
) {
    for executed in truth::take() {
        sink(user_data, &executed.with_name(executed.name.as_ptr()));
    }
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceLiveObjects() -> LiveObjects {
    let devices = DRIVER.devices.iter().flat_map(|device| device.with_tiles());
    LiveObjects {
        contexts: Context::slots().live(),
        allocations: memory::live(),
        queues: Queue::slots().live(),
        lists: List::slots().live(),
        fences: Fence::slots().live(),
        event_pools: EventPool::slots().live(),
        events: Event::slots().live(),
        modules: Module::slots().live(),
        kernels: Kernel::slots().live(),
        images: Image::slots().live(),
        graphs: Graph::slots().live(),
        executable_graphs: ExecutableGraph::slots().live(),
        query_buffers: QueryBuffer::live(),
        streamers: Streamer::slots().live(),
        query_pools: QueryPool::slots().live(),
        queries: Query::slots().live(),
        metric_tracers: MetricTracer::slots().live(),
        metric_decoders: Decoder::slots().live(),
        custom_groups: MetricGroup::slots().live().saturating_sub(BUILT_IN_GROUPS.load(Relaxed)),
        custom_metrics: Metric::slots().live().saturating_sub(BUILT_IN_METRICS.load(Relaxed)),
        active_groups: devices.map(|device| device.metrics.active.lock().len() as u64).sum(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn softDevicePrintedLines() -> u64 {
    engine::printf::printed()
}

#[unsafe(no_mangle)]
extern "C" fn softDevicePause() {
    engine::pause();
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceResume() {
    engine::resume();
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceWaitIdle() -> bool {
    engine::settle(|| engine::in_flight().is_empty())
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceSetKernelNs(nanoseconds: u64) {
    engine::set_kernel_ns(nanoseconds);
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceOverflowMetrics() {
    counters::overflow();
}

#[unsafe(no_mangle)]
extern "C" fn softDeviceSampleAhead(nanoseconds: u64) -> bool {
    counters::sample_ahead(nanoseconds)
}
