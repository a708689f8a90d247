use super::arrays::{self, Array};
use super::guard::guard;
use crate::abi::*;
use crate::runtime::with_metrics;

/// Lists the engines of a root device. Metrics need not be on.
///
/// # Safety
/// As for `ptiMetricsGetDevices`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixEngineGetList(
    device: pti_device_handle_t,
    engines: *mut ptix_engine_properties,
    engine_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let (device, array) =
            (arrays::device(device)?, unsafe { Array::new(engines, engine_count) }?);
        array.fill(with_metrics(|metrics| metrics.devices.get_even_if_off(device)?.engine_list())?);
        Ok(())
    })
}

/// Lists an engine's counters: first the physical function's, then those of each virtual function.
///
/// # Safety
/// As for `ptiMetricsGetDevices`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ptixEngineGetActivity(
    engine: ptix_engine_handle,
    activity: *mut ptix_engine_activity,
    activity_count: *mut u32,
) -> pti_result {
    guard(|| {
        // SAFETY: the caller's duty.
        let array = unsafe { Array::new(activity, activity_count) }?;
        array.fill(with_metrics(|metrics| metrics.devices.engine_activity(engine.addr()))?);
        Ok(())
    })
}
