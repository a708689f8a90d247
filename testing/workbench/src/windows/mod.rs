//! Builds for Windows on Linux, and runs the result under Wine.

mod built;
mod packages;
mod toolchain;
mod wine;

pub use built::{library_dir, package, soft_device};
pub use packages::{LOADER_VERSION, intel_pti, loader, opencl, python, sycl, xpti};
pub use toolchain::{TARGET, cargo, clang, exports, import_library, mingw, msvc_link_flags};
pub use wine::{path, search_path, wine};
