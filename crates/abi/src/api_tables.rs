//! The name and class of each API id, from the two `api-ids-*.tsv` tables.

use super::pti_api_class;
use std::ffi::CStr;

pub use super::generated::tables::{LEVEL_ZERO_APIS, SYCL_APIS, level_zero_id};

/// What is known about one function.
#[derive(Clone, Copy, Debug)]
pub struct ApiInfo {
    pub name: &'static CStr,
    pub class: Option<pti_api_class>,
}
