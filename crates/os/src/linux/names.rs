//! The names of other libraries' files and symbols. A *prefix* begins the file name of each release.

use std::ffi::CStr;

pub const LIBRARY: &str = "libpti_view.so.1";
pub const OLD_LIBRARY: &CStr = c"libpti_view.so.0";
pub const LIBRARY_PREFIX: &str = "libpti_view";

pub const LOADER: &CStr = c"libze_loader.so.1";
pub const TRACING_LAYER: &str = "libze_tracing_layer.so.1";
/// That of the loader, its layers and the drivers.
pub const LEVEL_ZERO_PREFIX: &str = "libze_";

pub const XPTI_DISPATCHER: &str = "libxptifw.so";
pub const SYCL_PREFIX: &str = "libsycl";
pub const SYCL_2025: &str = "libsycl.so.8";
pub const UNIFIED_RUNTIME_PREFIX: &str = "libur_loader";
pub const UNIFIED_RUNTIME_2025: &str = "libur_loader.so.0";
pub const LEVEL_ZERO_ADAPTER_PREFIX: &str = "libur_adapter_level_zero";

/// The default constructor of SYCL's `tls_code_loc_t`.
pub const CODE_LOCATION_NEW: &[u8] = b"_ZN4sycl3_V16detail14tls_code_loc_tC1Ev";
/// `tls_code_loc_t::query`.
pub const CODE_LOCATION_QUERY: &[u8] = b"_ZN4sycl3_V16detail14tls_code_loc_t5queryEv";
