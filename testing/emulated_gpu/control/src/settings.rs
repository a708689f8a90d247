//! The environment variables that the emulated GPU reads, once.
//! A value that it does not understand aborts the program with a message.

/// The loader's variable that names Intel's driver. The C library that it needs lies beside it.
pub const DRIVER_PATH: &str = "ZE_ENABLE_ALT_DRIVERS";

/// `b580` (default) for an Arc B580, or `lnl` for a Lunar Lake.
pub const PRODUCT: &str = "EMULATED_GPU_PRODUCT";

/// How long a kernel takes, in nanoseconds. The default is 20,000.
pub const KERNEL_NS: &str = "EMULATED_GPU_KERNEL_NS";

/// The most GPU memory that the process may hold, in bytes. The default is all that the product has.
pub const MEMORY_LIMIT: &str = "EMULATED_GPU_MEMORY_LIMIT";

/// `1` logs the ground truth from the start; see [`Control::log_ground_truth`](crate::Control::log_ground_truth).
pub const GROUND_TRUTH: &str = "EMULATED_GPU_GROUND_TRUTH";

/// `1` lists each command on stderr as it starts.
pub const LIST_COMMANDS: &str = "EMULATED_GPU_LIST_COMMANDS";

/// `1` takes each kernel for that of `pti-trace doctor --self-test`, and imitates its results. Its
/// length then follows from its arguments.
pub const SELF_TEST: &str = "EMULATED_GPU_SELF_TEST";
