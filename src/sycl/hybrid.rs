//! The hybrid records of PTI 0.x: a runtime record for a launch that no other record describes.
//! Through it PyTorch finds the operator of a kernel that bypassed SYCL.

use super::thread;
use crate::filter::Views;
use crate::pipeline::event::{Call, HostEvent};
use crate::pipeline::publish;
use level_zero_sys::ZE_RESULT_SUCCESS;

/// For a launch that has just returned, and has no driver record.
#[cold]
pub fn report_launch(call: &Call) {
    if call.result == ZE_RESULT_SUCCESS
        && Views::KERNEL.is_on()
        && Views::RUNTIME_API.is_on()
        && !thread::with(|thread| thread.will_record(call.correlation))
    {
        let Call { thread, correlation, .. } = *call;
        publish::with_external_ids(|| HostEvent::Hybrid { thread, correlation }, correlation);
    }
}
