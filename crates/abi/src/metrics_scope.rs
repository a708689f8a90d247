//! The types of `pti_metrics_scope.h`.

use super::{pti_backend_queue_t, pti_device_handle_t, pti_value_t, raw_pti_metric_value_type};
use std::ffi::c_char;

pub struct _pti_scope_collection_handle_t;

/// One per-kernel collection, from `ptiMetricsScopeEnable` to `ptiMetricsScopeDisable`.
pub type pti_scope_collection_handle_t = *mut _pti_scope_collection_handle_t;

c_enum! {
    /// What is measured as one scope.
    #[repr(C)]
    pub enum pti_metrics_scope_mode_t {
        PTI_METRICS_SCOPE_INVALID_MODE = 0,
        /// Each kernel.
        PTI_METRICS_SCOPE_AUTO_KERNEL = 1,
        /// Not implemented.
        PTI_METRICS_SCOPE_USER = 2,
        PTI_METRICS_SCOPE_MODE_FORCE_UINT32 = 0x7fffffff,
    }
}

/// What a collection buffer holds.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_metrics_scope_collection_buffer_properties_t {
    /// Set by the caller to this structure's size.
    pub _struct_size: usize,
    pub _device_handle: pti_device_handle_t,
    /// How many records it has.
    pub _num_scopes: usize,
    /// The bytes that its records count for.
    pub _buffer_size: usize,
    /// Always 0.
    pub _host_time_first_scope_append: u64,
    /// Always 0.
    pub _host_time_last_scope_append: u64,
    pub _metric_group_name: *const c_char,
}

/// One run of one kernel.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_metrics_scope_record_t {
    /// As in the kernel's view record.
    pub _kernel_id: u64,
    /// Null for an immediate list.
    pub _queue: pti_backend_queue_t,
    pub _kernel_name: *const c_char,
    /// In the order of the request. They lie in the same buffer, behind the records.
    pub _metrics_values: *mut pti_value_t,
}

/// Describes the values of each record. The arrays last until the next configuration or the disable.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_metrics_scope_record_metadata_t {
    /// Set by the caller to this structure's size.
    pub _struct_size: usize,
    /// How many values a record has, and the length of these arrays.
    pub _metrics_count: usize,
    pub _value_types: *mut raw_pti_metric_value_type,
    pub _metric_names: *mut *const c_char,
    pub _metric_units: *mut *const c_char,
}
