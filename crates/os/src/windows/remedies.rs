//! What a user can do about a missing piece, as parts of the library's error messages.

pub const NO_LOADER: &str = "install Intel's graphics driver, which brings ze_loader.dll, or add that file's folder to PATH";
pub const NO_DRIVER: &str =
    "install Intel's graphics driver, and check that Device Manager shows the GPU as working";
pub const NO_TRACING_LAYER: &str = "reinstall Intel's graphics driver, which brings \
     ze_tracing_layer.dll, or set ZEL_LIBRARY_PATH to that file's folder";
/// What hardware counters need.
pub const COUNTERS: &str = "a current graphics driver from Intel, no other profiler on the device, \
     and perhaps an administrator's rights";
/// What the engines' counters need.
pub const ENGINE_COUNTERS: &str =
    "a current graphics driver from Intel, and perhaps an administrator's rights";
