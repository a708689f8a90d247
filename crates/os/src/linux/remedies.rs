//! What a user can do about a missing piece, as parts of the library's error messages.

pub const NO_LOADER: &str =
    "install it (package libze1 or level-zero) or add its folder to LD_LIBRARY_PATH";
pub const NO_DRIVER: &str = "install Intel's (package libze-intel-gpu1 or intel-level-zero-gpu) \
     and check that you may open /dev/dri/renderD*";
pub const NO_TRACING_LAYER: &str = "install libze_tracing_layer.so.1 beside the loader";
/// What hardware counters need.
pub const COUNTERS: &str = "Intel's metrics-discovery and metrics-library packages, no other \
     profiler on the device, and root or the sysctl dev.i915.perf_stream_paranoid or \
     dev.xe.observation_paranoid set to 0";
/// What the engines' counters need.
pub const ENGINE_COUNTERS: &str =
    "root, CAP_PERFMON or the sysctl kernel.perf_event_paranoid set to 0";
