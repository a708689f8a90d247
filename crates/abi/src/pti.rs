//! The types of `pti.h`.

use std::ffi::c_void;

/// Bytes in a device's UUID.
pub const PTI_MAX_DEVICE_UUID_SIZE: usize = 16;

c_enum! {
    /// What a call came to. `ptiResultTypeToString` gives its name.
    #[repr(C)]
    pub enum pti_result {
        PTI_SUCCESS = 0,
        /// The buffer has no further record. Not a failure.
        PTI_STATUS_END_OF_BUFFER = 1,
        /// This library, or the driver, lacks the feature.
        PTI_ERROR_NOT_IMPLEMENTED = 2,
        /// A pointer is null, or a value or handle is unknown.
        PTI_ERROR_BAD_ARGUMENT = 3,
        /// `ptiViewSetCallbacks` has to come first.
        PTI_ERROR_NO_CALLBACKS_SET = 4,
        /// The calling thread has no external id of that kind to pop.
        PTI_ERROR_EXTERNAL_ID_QUEUE_EMPTY = 5,
        /// Never returned.
        PTI_ERROR_BAD_TIMESTAMP = 6,
        /// No function of that API group has this id.
        PTI_ERROR_BAD_API_ID = 7,
        /// Per-kernel counters and PC sampling need a view of GPU operations.
        PTI_ERROR_NO_GPU_VIEWS_ENABLED = 8,
        /// The Level Zero loader or driver is missing, or failed to start.
        PTI_ERROR_DRIVER = 50,
        /// The loader's tracing layer is not available.
        PTI_ERROR_TRACING_NOT_INITIALIZED = 51,
        /// Tracing cannot be switched on in a program that is already running.
        PTI_ERROR_L0_LOCAL_PROFILING_NOT_SUPPORTED = 52,
        /// Never returned.
        PTI_ERROR_METRICS_ENABLE_FAILED = 98,
        /// This driver needs `ZET_ENABLE_METRICS=1`.
        PTI_ERROR_METRICS_RUNTIME_ENABLE_UNSUPPORTED = 99,
        /// The collection is not running.
        PTI_ERROR_METRICS_COLLECTION_NOT_ENABLED = 100,
        /// The collection has to be stopped first.
        PTI_ERROR_METRICS_COLLECTION_NOT_DISABLED = 101,
        /// There is no pause to resume from.
        PTI_ERROR_METRICS_COLLECTION_NOT_PAUSED = 102,
        /// The collection has to be resumed or stopped.
        PTI_ERROR_METRICS_COLLECTION_ALREADY_PAUSED = 103,
        /// The collection is running already.
        PTI_ERROR_METRICS_COLLECTION_ALREADY_ENABLED = 104,
        /// Nothing is configured, or the groups cannot be collected together.
        PTI_ERROR_METRICS_BAD_COLLECTION_CONFIGURATION = 105,
        /// There are no samples of that group.
        PTI_ERROR_METRICS_NO_DATA_COLLECTED = 106,
        /// No event-based group has a metric of that name.
        PTI_ERROR_METRICS_SCOPE_METRIC_NOT_FOUND = 151,
        /// No one event-based group has all those metrics.
        PTI_ERROR_METRICS_SCOPE_NOT_A_SINGLE_GROUP = 152,
        /// Results were dropped at the memory limit. The others can be read.
        PTI_ERROR_METRICS_SCOPE_OUT_OF_MEMORY = 153,
        /// The buffer has no room for one record.
        PTI_ERROR_METRICS_SCOPE_COLLECTION_BUFFER_TOO_SMALL = 154,
        /// Never returned.
        PTI_ERROR_METRICS_SCOPE_INSUFFICIENT_BUFFER = 155,
        /// Never returned.
        PTI_ERROR_METRICS_SCOPE_INVALID_COLLECTION_BUFFER = 156,
        /// Only some of the records fit.
        PTI_WARN_METRICS_SCOPE_PARTIAL_BUFFER = 157,
        /// Never returned.
        PTI_WARN_BUFFER_NOT_FINALIZED = 158,
        /// The devices are of different models.
        PTI_ERROR_METRICS_SCOPE_DEVICE_TYPE_NOT_UNIFORM = 159,
        /// Any other failure, such as a call in a forked child or from inside a buffer callback.
        PTI_ERROR_INTERNAL = 200,
        /// A process has one session at a time.
        PTI_ERROR_PC_SAMPLING_ALREADY_ENABLED = 250,
        /// Never returned.
        PTI_ERROR_PC_SAMPLING_NOT_CONFIGURED = 251,
        /// `ptixPcSamplingReset` allows another configuration.
        PTI_ERROR_PC_SAMPLING_ALREADY_CONFIGURED = 252,
        /// The session is sampling already.
        PTI_ERROR_PC_SAMPLING_ALREADY_STARTED = 253,
        /// The session has to be started first.
        PTI_ERROR_PC_SAMPLING_NOT_STARTED = 254,
        /// `ptixPcSamplingResume` or `ptixPcSamplingReset` allows another run.
        PTI_ERROR_PC_SAMPLING_ALREADY_STOPPED = 255,
        /// Results need a stop, or `ptixPcSamplingSnapshot`.
        PTI_ERROR_PC_SAMPLING_NOT_STOPPED = 256,
        /// No device has the group `EuStallSampling`.
        PTI_ERROR_PC_SAMPLING_UNSUPPORTED = 257,
        /// None of the listed devices has that group.
        PTI_ERROR_PC_SAMPLING_CONFIGURATION_FAIL = 258,
        PTI_RESULT_FORCE_UINT32 = 0x7fffffff,
    }
}

/// A device; on Level Zero, a `ze_device_handle_t`.
pub type pti_device_handle_t = *mut c_void;

/// A context; on Level Zero, a `ze_context_handle_t`.
pub type pti_backend_ctx_t = *mut c_void;

/// A queue; on Level Zero, a command queue or an immediate command list.
pub type pti_backend_queue_t = *mut c_void;

/// An event; on Level Zero, a `ze_event_handle_t`.
pub type pti_backend_evt_t = *mut c_void;

/// A command list; on Level Zero, a `ze_command_list_handle_t`.
pub type pti_backend_command_list_t = *mut c_void;

/// A kernel; on Level Zero, a `ze_kernel_handle_t`.
pub type pti_backend_kernel_t = *mut c_void;

/// A module; on Level Zero, a `ze_module_handle_t`.
pub type pti_backend_module_t = *mut c_void;
