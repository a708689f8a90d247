//! A safe client of the `emulatedGpu*` exports.

use crate::{Counts, Operation};
use libloading::Library;
use std::mem::MaybeUninit;

/// The emulated GPU inside this process. No method makes a Level Zero call, so no tracer sees one.
#[derive(Clone, Copy, Debug)]
pub struct Control(());

#[cfg(unix)]
fn this_process() -> Library {
    libloading::os::unix::Library::this().into()
}

/// Nothing is preloaded on Windows, so no export is found there.
#[cfg(windows)]
fn this_process() -> Library {
    libloading::os::windows::Library::this().expect("the program is loaded").into()
}

/// Calls an export. The types are those in the emulated GPU's `control.rs`.
macro_rules! call {
    ($export:ident($($argument:expr => $type:ty),*) -> $result:ty) => {{
        // SAFETY: the library defines the export with this type, and is never unloaded.
        unsafe {
            let process = this_process();
            let export = process
                .get::<unsafe extern "C" fn($($type),*) -> $result>(stringify!($export).as_bytes());
            export.expect("the emulated GPU is preloaded")($($argument),*)
        }
    }};
}

impl Control {
    /// `None` unless the emulated GPU is preloaded.
    pub fn find() -> Option<Self> {
        // SAFETY: the symbol is not used.
        unsafe { this_process().get::<*const ()>(b"emulatedGpuCounts").is_ok() }.then_some(Self(()))
    }

    /// Switches the ground-truth log, which is off at first and grows while it is on.
    pub fn log_ground_truth(&self, on: bool) {
        call!(emulatedGpuLogGroundTruth(on => bool) -> ());
    }

    /// Removes and returns the operations logged so far, in order of completion. An operation is
    /// logged before its event is signalled.
    pub fn take_ground_truth(&self) -> Vec<Operation> {
        let next = || {
            let mut operation = MaybeUninit::uninit();
            let to = operation.as_mut_ptr();
            let is_written = call!(emulatedGpuTakeOperation(to => *mut Operation) -> bool);
            // SAFETY: the export says that it wrote the value.
            is_written.then(|| unsafe { operation.assume_init() })
        };
        std::iter::from_fn(next).collect()
    }

    /// Sets [`Operation::label`] for the kernel whose code starts at `address`, as
    /// `zexKernelGetBaseAddress` gives it. The hardware knows no names.
    pub fn label_kernel(&self, address: u64, label: u64) {
        call!(emulatedGpuLabelKernel(address => u64, label => u64) -> ());
    }

    /// Since the process began. Commands can follow the one that ends a wait, so call
    /// [`Self::wait_idle`] first.
    pub fn counts(&self) -> Counts {
        call!(emulatedGpuCounts() -> Counts)
    }

    /// The bytes of all buffer objects, and of the host memory that is mapped for the GPU.
    pub fn memory_held(&self) -> u64 {
        call!(emulatedGpuMemoryHeld() -> u64)
    }

    /// Refuses what would take [`Self::memory_held`] above `bytes`.
    pub fn set_memory_limit(&self, bytes: u64) {
        call!(emulatedGpuSetMemoryLimit(bytes => u64) -> ());
    }

    /// Once this returns, no command starts or ends. A call in which the driver itself waits for
    /// the GPU then hangs.
    pub fn pause(&self) {
        call!(emulatedGpuPause(true => bool) -> ());
    }

    pub fn resume(&self) {
        call!(emulatedGpuPause(false => bool) -> ());
    }

    /// Runs all that can run. False if work remains: it is paused, or waits for an event that
    /// nothing submitted will signal.
    pub fn wait_idle(&self) -> bool {
        call!(emulatedGpuWaitIdle() -> bool)
    }

    /// Changes [`settings::KERNEL_NS`](crate::settings::KERNEL_NS) for kernels that have not started.
    pub fn set_kernel_ns(&self, nanoseconds: u64) {
        call!(emulatedGpuSetKernelNs(nanoseconds => u64) -> ());
    }
}
