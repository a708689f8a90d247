//! The types of `pti_metrics.h`.

use super::{
    pti_device_handle_t, raw_pti_metric_type, raw_pti_metric_value_type, raw_pti_metrics_group_type,
};
use std::ffi::{c_char, c_void};

/// A metric; on Level Zero, a `zet_metric_handle_t`.
pub type pti_metric_handle_t = *mut c_void;

/// Metrics that are measured together; on Level Zero, a `zet_metric_group_handle_t`.
pub type pti_metrics_group_handle_t = *mut c_void;

c_enum! {
    /// Which member of a `pti_value_t` holds a metric's value.
    #[repr(C)]
    pub enum pti_metric_value_type {
        PTI_METRIC_VALUE_TYPE_UINT32 = 0,
        PTI_METRIC_VALUE_TYPE_UINT64 = 1,
        PTI_METRIC_VALUE_TYPE_FLOAT32 = 2,
        PTI_METRIC_VALUE_TYPE_FLOAT64 = 3,
        PTI_METRIC_VALUE_TYPE_BOOL8 = 4,
        /// Has no member, and reads as 0.
        PTI_METRIC_VALUE_TYPE_STRING = 5,
        /// Read it as `ui32`.
        PTI_METRIC_VALUE_TYPE_UINT8 = 6,
        /// Read it as `ui32`.
        PTI_METRIC_VALUE_TYPE_UINT16 = 7,
        PTI_METRIC_VALUE_TYPE_FORCE_UINT32 = 0x7fffffff,
    }
}

c_enum! {
    /// What a metric measures. A driver may report further values of `zet_metric_type_t`.
    #[repr(C)]
    pub enum pti_metric_type {
        PTI_METRIC_TYPE_DURATION = 0,
        PTI_METRIC_TYPE_EVENT = 1,
        PTI_METRIC_TYPE_EVENT_WITH_RANGE = 2,
        PTI_METRIC_TYPE_THROUGHPUT = 3,
        PTI_METRIC_TYPE_TIMESTAMP = 4,
        PTI_METRIC_TYPE_FLAG = 5,
        PTI_METRIC_TYPE_RATIO = 6,
        PTI_METRIC_TYPE_RAW = 7,
        /// An instruction's address, in units of 8 bytes.
        PTI_METRIC_TYPE_IP = 0x7ffffffe,
        PTI_METRIC_TYPE_FORCE_UINT32 = 0x7fffffff,
    }
}

c_enum! {
    /// How a group is measured.
    #[repr(C)]
    pub enum pti_metrics_group_type {
        /// Around a kernel: see `pti_metrics_scope.h`.
        PTI_METRIC_GROUP_TYPE_EVENT_BASED = 1,
        /// At a fixed interval, for the whole device.
        PTI_METRIC_GROUP_TYPE_TIME_BASED = 2,
        /// Whenever the hardware has an event to report.
        PTI_METRIC_GROUP_TYPE_TRACE_BASED = 4,
        PTI_METRIC_GROUP_TYPE_FORCE_UINT32 = 0x7fffffff,
    }
}

/// A PCI address, with each part cut to 8 bits.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_pci_properties_t {
    pub _domain: u8,
    pub _bus: u8,
    pub _device: u8,
    pub _function: u8,
}

/// A root device. The library's strings last until the process ends.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_device_properties_t {
    pub _handle: pti_device_handle_t,
    pub _address: pti_pci_properties_t,
    pub _model_name: *const c_char,
    /// The `_device_uuid` of view records.
    pub _uuid: [u8; 16],
}

/// One value of a metric. The bytes beyond a narrow member are zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub union pti_value_t {
    pub ui32: u32,
    pub ui64: u64,
    pub fp32: f32,
    pub fp64: f64,
    pub b8: bool,
}

/// A metric of a group.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_metric_properties_t {
    pub _handle: pti_metric_handle_t,
    pub _name: *const c_char,
    pub _description: *const c_char,
    pub _metric_type: raw_pti_metric_type,
    /// Which member of a `pti_value_t` to read.
    pub _value_type: raw_pti_metric_value_type,
    pub _units: *const c_char,
}

/// A group. Names repeat, so select one by name and type.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_metrics_group_properties_t {
    pub _handle: pti_metrics_group_handle_t,
    pub _type: raw_pti_metrics_group_type,
    /// Two groups of one domain cannot be measured at once.
    pub _domain: u32,
    /// How many values a row of this group has.
    pub _metric_count: u32,
    /// Set to null; the caller may keep its own array here.
    pub _metric_properties: *mut pti_metric_properties_t,
    pub _name: *const c_char,
    pub _description: *const c_char,
}

/// A group to collect.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_metrics_group_collection_params_t {
    /// Ignored.
    pub _struct_size: usize,
    pub _group_handle: pti_metrics_group_handle_t,
    /// Nanoseconds between the samples of a time-based group; 0 means 1 ms.
    pub _sampling_interval: u32,
    /// Nanoseconds over which a trace-based group's events are averaged; 0 means 10 ms.
    pub _time_aggr_window: u64,
}
