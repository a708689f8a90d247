//! A safe client of the driver's `softDevice*` exports.

use crate::{Executed, LiveObjects, RawExecuted, settings};
use libloading::Library;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};

/// Which calls of a function fail.
#[derive(Clone, Copy, Debug)]
pub enum When {
    /// Only the nth call from now; 1 is the next.
    Nth(u64),
    Always,
}

/// The driver inside this process. No method makes a Level Zero call, so no tracer sees one.
#[derive(Clone, Copy)]
pub struct Control(&'static Library);

/// Calls an export. The types are those in the driver's `control.rs`.
macro_rules! call {
    ($control:expr, $export:ident($($argument:expr => $type:ty),*) -> $result:ty) => {{
        // SAFETY: the driver defines the export with this type, and is never unloaded.
        unsafe {
            let export = $control.0.get::<unsafe extern "C" fn($($type),*) -> $result>(
                stringify!($export).as_bytes(),
            );
            export.expect("the driver is the software device")($($argument),*)
        }
    }};
}

impl Control {
    /// Opens the driver that `ZE_ENABLE_ALT_DRIVERS` names, before or after the loader does.
    ///
    /// # Panics
    /// If the variable does not name a library.
    pub fn open() -> Self {
        let path = std::env::var_os(settings::DRIVER_PATH).expect("ZE_ENABLE_ALT_DRIVERS is set");
        // SAFETY: the loader opens the same file.
        let library = unsafe { Library::new(path) }.expect("ZE_ENABLE_ALT_DRIVERS names a library");
        Self(Box::leak(Box::new(library)))
    }

    /// How often each function has reached the driver, failed calls included. Omits those never called.
    pub fn call_counts(&self) -> BTreeMap<&'static str, u64> {
        type Counts = BTreeMap<&'static str, u64>;
        type Sink = unsafe extern "C" fn(*mut c_void, *const c_char, u64);
        unsafe extern "C" fn insert(counts: *mut c_void, name: *const c_char, count: u64) {
            // SAFETY: `counts` is the map below, and the driver's names are static.
            unsafe { (*counts.cast::<Counts>()).insert(text(name), count) };
        }
        let mut counts = Counts::new();
        call!(self, softDeviceCallCounts(insert => Sink, (&raw mut counts).cast() => *mut c_void) -> ());
        counts
    }

    /// How often a function, such as `zeEventCreate`, has reached the driver.
    pub fn call_count(&self, function: &str) -> u64 {
        self.call_counts().get(function).copied().unwrap_or(0)
    }

    /// Makes a function return `result` without doing anything. Replaces its earlier injection.
    /// An unknown name is misuse.
    pub fn fail(&self, function: &str, when: When, result: u32) {
        let name = CString::new(function).expect("a function name has no NUL");
        let nth = match when {
            When::Nth(nth) => std::num::NonZero::new(nth).expect("calls count from 1").get(),
            When::Always => 0,
        };
        call!(self, softDeviceFail(name.as_ptr() => *const c_char, nth => u64, result => u32) -> ());
    }

    /// Withdraws every injected failure, and tells how many calls have been failed so far.
    pub fn clear_failures(&self) -> u64 {
        call!(self, softDeviceClearFailures() -> u64)
    }

    /// Loses all devices for good: unfinished work never runs, and calls that submit, wait, poll
    /// or read the clock give `ZE_RESULT_ERROR_DEVICE_LOST`.
    pub fn lose_device(&self) {
        call!(self, softDeviceLose() -> ());
    }

    /// Switches the ground-truth log, which is off at first and grows while it is on.
    pub fn log_ground_truth(&self, on: bool) {
        call!(self, softDeviceLogGroundTruth(on => bool) -> ());
    }

    /// Removes and returns the commands logged so far, in order of completion. A command is
    /// logged before its event is signalled.
    pub fn take_ground_truth(&self) -> Vec<Executed> {
        type Sink = unsafe extern "C" fn(*mut c_void, &RawExecuted);
        unsafe extern "C" fn push(log: *mut c_void, raw: &RawExecuted) {
            // SAFETY: `log` is the vector below, and the driver never frees a name.
            unsafe { (*log.cast::<Vec<Executed>>()).push(raw.with_name(text(raw.name))) };
        }
        let mut log = Vec::<Executed>::new();
        call!(self, softDeviceTakeGroundTruth(push => Sink, (&raw mut log).cast() => *mut c_void) -> ());
        log
    }

    pub fn live_objects(&self) -> LiveObjects {
        call!(self, softDeviceLiveObjects() -> LiveObjects)
    }

    /// How many lines the driver has printed for kernels. One whose name begins with `Printf`
    /// writes a line each time that it runs.
    pub fn printed_lines(&self) -> u64 {
        call!(self, softDevicePrintedLines() -> u64)
    }

    /// Stops execution, under any engine. Once this returns, no command starts or ends.
    pub fn pause(&self) {
        call!(self, softDevicePause() -> ());
    }

    pub fn resume(&self) {
        call!(self, softDeviceResume() -> ());
    }

    /// Runs all that can run, under any engine. False if work remains: it is paused, or waits
    /// for an event that nothing submitted will signal.
    pub fn wait_idle(&self) -> bool {
        call!(self, softDeviceWaitIdle() -> bool)
    }

    /// Changes [`settings::KERNEL_NS`] for kernels that have not started.
    pub fn set_kernel_ns(&self, nanoseconds: u64) {
        call!(self, softDeviceSetKernelNs(nanoseconds => u64) -> ());
    }

    /// Makes every streamer and metric tracer lose what has not been read, as an overflow would.
    pub fn overflow_metrics(&self) {
        call!(self, softDeviceOverflowMetrics() -> ());
    }

    /// Moves the metric clocks on, and no other, as fast as the streamers' reports are read.
    /// False if a streamer has notified and is then not read for 10 s.
    pub fn sample_ahead(&self, nanoseconds: u64) -> bool {
        call!(self, softDeviceSampleAhead(nanoseconds => u64) -> bool)
    }
}

/// # Safety
/// `name` must be a C string that is never freed.
unsafe fn text(name: *const c_char) -> &'static str {
    // SAFETY: the caller's duty.
    unsafe { CStr::from_ptr(name) }.to_str().expect("the driver's names are UTF-8")
}
