//! The types of `ptix_metrics.h`: what this library adds to Intel's counter APIs.

use super::*;
use std::ffi::{c_char, c_void};

c_enum! {
    /// The bits of `ptixMetricsGetCapabilities`.
    #[repr(C)]
    pub enum ptix_metrics_capability {
        /// `ptixMetricsRead` tells the tiles apart.
        PTIX_METRICS_CAN_SPLIT_TILES = 0x1,
        /// `ptixMetricsToViewTime`, and the `_view_timestamp` fields.
        PTIX_METRICS_CAN_MAP_TIME = 0x2,
        /// `ptixMetricsPlanPasses`.
        PTIX_METRICS_CAN_PLAN_PASSES = 0x4,
        /// `ptixMetricsCreateGroups`.
        PTIX_METRICS_CAN_PROGRAM = 0x8,
        /// `ptixMetricsGetTraceEntries`.
        PTIX_METRICS_CAN_TRACE = 0x10,
        /// `ptixMetricsExport`.
        PTIX_METRICS_CAN_EXPORT_DATA = 0x20,
        /// `ptixMetricsCalculateExported`.
        PTIX_METRICS_CAN_CALCULATE_EXPORTED = 0x40,
        /// `ptixMetricsGetExportedMemory`, for some group.
        PTIX_METRICS_CAN_EXPORT_MEMORY = 0x80,
        /// `ptixMetricsAppendMarker`, for some group.
        PTIX_METRICS_CAN_MARK = 0x100,
        /// `ptiMetricsEnable` works without `ZET_ENABLE_METRICS=1`.
        PTIX_METRICS_CAN_ENABLE_AT_RUN_TIME = 0x200,
        /// `ptixEngineGetActivity`.
        PTIX_METRICS_CAN_READ_ENGINES = 0x400,
        PTIX_METRICS_CAPABILITY_FORCE_UINT32 = 0x7fffffff,
    }
}

/// Where and when a row of values was measured.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_metrics_row {
    /// The row's `QueryBeginTime` on the clock of view records; 0 if unknown.
    pub _view_timestamp: u64,
    /// 0 on a device without tiles.
    pub _tile: u32,
    /// 1 if samples were lost since the read that gave the rows before.
    pub _follows_loss: u32,
}

/// How the collection of one group is going.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ptix_metrics_status {
    /// Set by the caller to this structure's size.
    pub _struct_size: usize,
    /// The nanoseconds between samples that the driver chose.
    pub _sampling_interval: u32,
    /// 1 on a device without tiles.
    pub _tile_count: u32,
    /// Rows or trace entries that wait to be read.
    pub _held: u64,
    /// Rows or trace entries that were dropped at the memory limit.
    pub _lost_to_memory_limit: u64,
    /// How often the driver's buffer overflowed. The driver does not tell how much each cost.
    pub _overflows: u64,
    /// Reads and calculations that the driver refused.
    pub _driver_errors: u64,
    /// Bytes that all collections of the process hold.
    pub _memory_used: u64,
    /// The most that they may hold: 512 MiB, or `PTIX_METRICS_MEMORY_MIB`.
    pub _memory_limit: u64,
}

/// An event of a trace-based group.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_metrics_trace_entry {
    /// As the driver gives it: nanoseconds on the metric clock.
    pub _timestamp: u64,
    /// On the clock of view records; 0 if unknown.
    pub _view_timestamp: u64,
    pub _name: *const c_char,
    pub _value: pti_value_t,
    pub _value_type: raw_pti_metric_value_type,
    /// A `zet_metric_type_t`, which also marks the start and the end of an interval.
    pub _metric_type: u32,
    /// 1 if the event belongs to `_tile`, and 0 if to the whole device.
    pub _on_tile: u32,
    pub _tile: u32,
}

/// A pattern for metrics; on Level Zero, a `zet_metric_programmable_exp_handle_t`.
pub type ptix_metrics_programmable_handle = *mut c_void;

/// A counter from which, with a value for each parameter, metrics can be made.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_metrics_programmable {
    pub _handle: ptix_metrics_programmable_handle,
    pub _name: *const c_char,
    pub _description: *const c_char,
    /// The part of the hardware that it watches.
    pub _component: *const c_char,
    pub _domain: u32,
    /// A mask of `pti_metrics_group_type`.
    pub _group_types: u32,
    pub _parameter_count: u32,
}

c_enum! {
    /// The type of a parameter's choices. Types narrower than 32 bits lie in `ui32`.
    #[repr(C)]
    pub enum ptix_metrics_choice_type {
        PTIX_METRICS_CHOICE_UINT32 = 0,
        PTIX_METRICS_CHOICE_UINT64 = 1,
        PTIX_METRICS_CHOICE_FLOAT32 = 2,
        PTIX_METRICS_CHOICE_FLOAT64 = 3,
        PTIX_METRICS_CHOICE_BOOL8 = 4,
        PTIX_METRICS_CHOICE_UINT8 = 5,
        PTIX_METRICS_CHOICE_UINT16 = 6,
        PTIX_METRICS_CHOICE_UINT64_RANGE = 7,
        PTIX_METRICS_CHOICE_FLOAT64_RANGE = 8,
        PTIX_METRICS_CHOICE_FORCE_UINT32 = 0x7fffffff,
    }
}

/// A parameter of a programmable counter.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_metrics_parameter {
    pub _name: *const c_char,
    pub _default: pti_value_t,
    /// What it does, as a `zet_metric_programmable_param_type_exp_t`: split, normalise and so on.
    pub _purpose: u32,
    pub _choice_type: raw_ptix_metrics_choice_type,
    pub _choice_count: u32,
}

/// The values from `_least` to `_most`, which are equal unless the parameter takes ranges.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_metrics_choice {
    pub _least: pti_value_t,
    pub _most: pti_value_t,
    pub _description: *const c_char,
}

/// A metric to make.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_metrics_request {
    pub _programmable: ptix_metrics_programmable_handle,
    /// Null for the programmable's own name.
    pub _name: *const c_char,
    /// One value for each parameter, or null for the defaults.
    pub _values: *const pti_value_t,
}

/// What became of the kernels that a per-kernel collection was to measure.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ptix_metrics_scope_status {
    /// Set by the caller to this structure's size.
    pub _struct_size: usize,
    /// Records made, also those that were read since.
    pub _measured: u64,
    /// Another collection had the device's counters.
    pub _lost_device_busy: u64,
    /// The kernel did not finish in time for the stop, or for its list's next run or end.
    pub _lost_unfinished: u64,
    /// The kernel was captured into a graph, or appended to a list of a tile.
    pub _lost_unsupported: u64,
    /// The memory limit was reached, or 100,000 kernels were in flight on the device.
    pub _lost_to_memory_limit: u64,
    pub _lost_to_driver_errors: u64,
    /// Replays of graphs, and executions of regular lists on which nothing is measured. Such a list
    /// was built before the start or has no kernel for this collection, and no driver call tells which.
    pub _unmeasured_lists: u64,
}

/// What `pti_pc_sampling_device_status_t` leaves out.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ptix_pc_sampling_status {
    /// Set by the caller to this structure's size.
    pub _struct_size: usize,
    /// The nanoseconds between samples that the driver chose.
    pub _sampling_period: u32,
    /// 1 on a device without tiles.
    pub _tile_count: u32,
    /// Samples at addresses of no known kernel.
    pub _unattributed_samples: u64,
    /// Samples that were dropped at the memory limit.
    pub _lost_to_memory_limit: u64,
    /// How often the driver's buffer overflowed.
    pub _overflows: u64,
    /// Reads and calculations that the driver refused.
    pub _driver_errors: u64,
}

/// An engine or a set of them; on Level Zero, a `zes_engine_handle_t`.
pub type ptix_engine_handle = *mut c_void;

/// An engine of a device.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_engine_properties {
    pub _handle: ptix_engine_handle,
    /// `_type` in words, such as "compute" or "all copy".
    pub _name: *const c_char,
    /// A `zes_engine_group_t`.
    pub _type: u32,
    /// 1 if the engine belongs to `_tile`.
    pub _on_tile: u32,
    pub _tile: u32,
    /// The virtual functions whose share can be read.
    pub _virtual_function_count: u32,
}

/// Two counters in a unit of the driver's choice. Between two readings, utilisation is the
/// change of the first over the change of the second, which can be zero.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_engine_activity {
    pub _active_time: u64,
    pub _total_time: u64,
}
