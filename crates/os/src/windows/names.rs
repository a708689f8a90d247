//! The names of other libraries' files and symbols. A *prefix* begins the file name of each release.

use std::ffi::CStr;

pub const LIBRARY: &str = "pti_view-1.dll";
pub const OLD_LIBRARY: &CStr = c"pti_view-0.dll";
pub const LIBRARY_PREFIX: &str = "pti_view";

pub const LOADER: &CStr = c"ze_loader.dll";
pub const TRACING_LAYER: &str = "ze_tracing_layer.dll";
/// That of the loader, its layers and the drivers.
pub const LEVEL_ZERO_PREFIX: &str = "ze_";

pub const XPTI_DISPATCHER: &str = "xptifw.dll";
pub const SYCL_PREFIX: &str = "sycl";
pub const SYCL_2025: &str = "sycl8.dll";
pub const UNIFIED_RUNTIME_PREFIX: &str = "ur_loader";
pub const UNIFIED_RUNTIME_2025: &str = "ur_loader.dll";
pub const LEVEL_ZERO_ADAPTER_PREFIX: &str = "ur_adapter_level_zero";

/// The default constructor of SYCL's `tls_code_loc_t`.
pub const CODE_LOCATION_NEW: &[u8] = b"??0tls_code_loc_t@detail@_V1@sycl@@QEAA@XZ";
/// `tls_code_loc_t::query`.
pub const CODE_LOCATION_QUERY: &[u8] =
    b"?query@tls_code_loc_t@detail@_V1@sycl@@QEAAAEBUcode_location@234@XZ";
