//! The loader's functions, looked up at run time so that old loaders work too.

use crate::*;

/// The file name under which the system finds the loader.
pub const LOADER_NAME: &str = if cfg!(windows) { "ze_loader.dll" } else { "libze_loader.so.1" };

function_table::define! {
    /// An open Level Zero loader. A function that it lacks gives
    /// `ZE_RESULT_ERROR_UNSUPPORTED_FEATURE`, null or false.
    pub struct Loader = for_each_function;
}

impl function_table::Missing<Loader> for ze_result_t {
    const MISSING: Self = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}
