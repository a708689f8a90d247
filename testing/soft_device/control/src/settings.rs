//! The environment variables that the driver reads, once.
//! A value that it does not understand aborts the program with a message.

/// The loader's variable that names the driver's file.
pub const DRIVER_PATH: &str = "ZE_ENABLE_ALT_DRIVERS";

/// `opencl` (default): run SPIR-V on an OpenCL CPU runtime, opened for the first kernel.
/// `empty`: kernels do nothing, and a module need not be SPIR-V.
pub const KERNELS: &str = "SOFT_DEVICE_KERNELS";

/// The library that has OpenCL's functions, in place of the system's OpenCL loader.
pub const OPENCL: &str = "SOFT_DEVICE_OPENCL";

/// Who executes commands. `thread` (default): a worker thread. `on_sync`: a host thread that
/// waits with a timeout above zero; polls run nothing. `on_append`: the thread that submits.
pub const ENGINE: &str = "SOFT_DEVICE_ENGINE";

/// Which hardware and driver to imitate.
/// - `bmg` (default): 64-bit clocks at 19.2 MHz, every feature.
/// - `pvc`: a 36-bit clock with 32-bit kernel timestamps at 12.5 MHz, just before a wrap; two tiles.
/// - `old`: 36 and 32 bits at 12 MHz; API 1.9; no counter-based events, graphs, visiting or mutable lists.
/// - `traps`, `traps_pvc`, `traps_dg2`, `traps_lnl`: what Intel's driver 26.27 does on those products.
pub const PROFILE: &str = "SOFT_DEVICE_PROFILE";

/// The least time that a kernel takes, in nanoseconds. Every timed command lasts at least a tick.
pub const KERNEL_NS: &str = "SOFT_DEVICE_KERNEL_NS";

/// `1` logs the ground truth from the start; see [`Control::log_ground_truth`](crate::Control::log_ground_truth).
pub const GROUND_TRUTH: &str = "SOFT_DEVICE_GROUND_TRUTH";

/// `function:nth:code` makes the nth call (from 1; 0 for every call) of a function return the
/// hexadecimal code, as in `zeEventCreate:3:0x70000002`. Commas separate several.
pub const FAIL: &str = "SOFT_DEVICE_FAIL";

/// Overrides the profile's `timestampValidBits`, and `kernelTimestampValidBits` with it unless
/// [`KERNEL_CLOCK_BITS`] is set.
pub const CLOCK_BITS: &str = "SOFT_DEVICE_CLOCK_BITS";

/// Overrides the profile's `kernelTimestampValidBits`.
pub const KERNEL_CLOCK_BITS: &str = "SOFT_DEVICE_KERNEL_CLOCK_BITS";

/// Cuts the device time of `zeDeviceGetGlobalTimestamps` to this many bits, and changes neither the
/// stated widths nor the times of events. Linux 6.11 does so on Xe2, with 36.
pub const READ_CLOCK_BITS: &str = "SOFT_DEVICE_READ_CLOCK_BITS";

/// Overrides the frequency that the device reports, in hertz.
pub const CLOCK_HZ: &str = "SOFT_DEVICE_CLOCK_HZ";

/// Overrides how much faster than reported the clock runs, in whole parts per million (may be negative).
/// The clock is a linear function of the host's, in which the ground truth is given.
pub const CLOCK_DRIFT_PPM: &str = "SOFT_DEVICE_CLOCK_DRIFT_PPM";

/// Makes the clocks wrap this many microseconds after the driver is first listed.
pub const CLOCK_WRAP_AFTER_US: &str = "SOFT_DEVICE_CLOCK_WRAP_AFTER_US";

/// Which metric features there are.
/// - `full` (default): all in the specification.
/// - `today` (default of `old` and `traps*`): those of Intel's driver, which has no metric tracer,
///   exported memory, calculation of exported data, or `zesEngineGetActivityExt`.
/// - `no_permission`: metrics cannot be enabled, and engine activity cannot be read.
pub const METRICS: &str = "SOFT_DEVICE_METRICS";

/// How many virtual functions a device has: 0 to 3, and 2 by default. Work on the queues of index
/// `n` counts for function `n`.
pub const VIRTUAL_FUNCTIONS: &str = "SOFT_DEVICE_VIRTUAL_FUNCTIONS";
