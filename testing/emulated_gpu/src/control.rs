//! The exports for tests. `emulated_gpu_control::Control` calls them, and says what each does.

use crate::gpu;
use emulated_gpu_control::{Counts, Operation};
use std::mem::MaybeUninit;

#[unsafe(export_name = "emulatedGpuLogGroundTruth")]
extern "C" fn log_ground_truth(on: bool) {
    gpu::lock().device.log.keeps_operations = on;
}

#[unsafe(export_name = "emulatedGpuTakeOperation")]
extern "C" fn take_operation(to: &mut MaybeUninit<Operation>) -> bool {
    let oldest = gpu::lock().device.log.take_operation();
    oldest.map(|operation| to.write(operation)).is_some()
}

#[unsafe(export_name = "emulatedGpuLabelKernel")]
extern "C" fn label_kernel(address: u64, label: u64) {
    gpu::lock().device.log.label_kernel(address, label);
}

#[unsafe(export_name = "emulatedGpuCounts")]
extern "C" fn counts() -> Counts {
    gpu::lock().device.log.counts
}

#[unsafe(export_name = "emulatedGpuMemoryHeld")]
extern "C" fn memory_held() -> u64 {
    gpu::lock().memory_held()
}

#[unsafe(export_name = "emulatedGpuSetMemoryLimit")]
extern "C" fn set_memory_limit(bytes: u64) {
    gpu::lock().memory_limit = bytes;
}

#[unsafe(export_name = "emulatedGpuPause")]
extern "C" fn pause(is_paused: bool) {
    gpu::lock().pause(is_paused);
}

#[unsafe(export_name = "emulatedGpuWaitIdle")]
extern "C" fn wait_idle() -> bool {
    gpu::wait_idle()
}

#[unsafe(export_name = "emulatedGpuSetKernelNs")]
extern "C" fn set_kernel_ns(nanoseconds: u64) {
    gpu::lock().device.kernel_ns = nanoseconds;
}
