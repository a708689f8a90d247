//! What the driver needs from the operating system. It shares no code with the library that it judges.

#[cfg_attr(unix, path = "linux.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::{DmaBuffer, OPENCL, before_teardown, host_ns, stay_loaded};
