//! Why a call of the counter APIs failed.

use super::budget;
use crate::abi::pti_result::{self, *};
use crate::driver::DriverError;
use crate::error::Error;
use crate::os::remedies;

#[derive(Debug, thiserror::Error)]
pub enum MetricsError {
    #[error(
        "Metrics are off for some device: call ptiMetricsEnable(NULL), or start the program with ZET_ENABLE_METRICS=1."
    )]
    Off,
    #[error(
        "This driver cannot switch metrics on in a running program: start it with ZET_ENABLE_METRICS=1."
    )]
    NoRuntimeEnable,
    #[error("The driver lists no device.")]
    NoDevice,
    #[error("The driver refused ({0}). Counters need {needs}.", needs = remedies::COUNTERS)]
    Driver(DriverError),
    #[error("The driver refused to give some samples ({0}). The others can be read.")]
    ReadsFailed(DriverError),
    #[error("The driver refused ({0}). Engine counters need {needs}.", needs = remedies::ENGINE_COUNTERS)]
    NoEngineAccess(DriverError),
    #[error("Not implemented by this driver: {0}.")]
    Lacking(String),
    #[error(
        "Another collection has these counters: stop it. A per-kernel collection also keeps them until the regular command lists \
         that it measured are reset or destroyed."
    )]
    Busy,
    #[error(
        "Enable a view of GPU operations first, as with ptiViewEnable(PTI_VIEW_DEVICE_GPU_KERNEL)."
    )]
    NoGpuView,
    #[error(
        "{0} results were dropped at the memory limit of {limit} MiB. Read while collecting (ptixMetricsRead, ptixMetricsScopeRead), \
         or raise PTIX_METRICS_MEMORY_MIB.", limit = budget::limit() >> 20
    )]
    MemoryLimit(u64),

    #[error("Nothing is configured: configure the collection first.")]
    Unconfigured,
    #[error("Bad configuration: {0}.")]
    BadConfiguration(&'static str),
    #[error("The collection is not running.")]
    NotRunning,
    #[error("The collection is running: stop it first.")]
    NotStopped,
    #[error("The collection is not paused.")]
    NotPaused,
    #[error("The collection is paused: resume or stop it.")]
    Paused,
    #[error("The collection is running already.")]
    Running,
    #[error(
        "There are no samples of that group: configure it, and collect for longer than its interval."
    )]
    NoData,
    #[error(
        "An event-based group is measured around kernels: use the functions of pti_metrics_scope.h."
    )]
    EventBased,

    #[error(
        "No event-based group has a metric named {0:?}: ptiMetricsGetMetricsProperties lists the names."
    )]
    UnknownMetric(String),
    #[error("No single event-based group has all these metrics: measure them in several runs.")]
    NoSingleGroup,
    #[error("The devices are of different models: choose devices of one.")]
    MixedDevices,
    #[error(
        "A collection buffer is sized for at most 10,000 records: ask for fewer, and more buffers are used."
    )]
    TooManyScopes,
    #[error("The buffer has no room for one record.")]
    NoRoomForARecord,
    #[error(
        "Only the first records fit: ptiMetricsScopeQueryMetricsBufferSize gives the size for all."
    )]
    NoRoomForAllRecords,

    #[error("A process has one PC sampling session at a time: disable the other.")]
    StallsEnabled,
    #[error("PC sampling is configured already: ptixPcSamplingReset allows another run.")]
    StallsConfigured,
    #[error("PC sampling is running already.")]
    StallsStarted,
    #[error("PC sampling has not been started.")]
    StallsNotStarted,
    #[error(
        "PC sampling has been stopped: ptixPcSamplingResume or ptixPcSamplingReset allows another run."
    )]
    StallsStopped,
    #[error(
        "PC sampling has to be stopped first. For results while it runs, call ptixPcSamplingSnapshot."
    )]
    StallsNotStopped,
    #[error("No device offers the metric group EuStallSampling, which PC sampling needs.")]
    StallsUnsupported,
    #[error("None of the listed devices offers the metric group EuStallSampling.")]
    StallsNotOnThose,
    #[error("PC sampling failed. {0}")]
    StallsFailed(String),
}

impl MetricsError {
    /// The error for a failure of the call that a feature rests on.
    pub(super) fn of_feature(feature: &str, error: DriverError) -> Error {
        if error.is_unsupported() {
            Self::lacking(&format!("{feature} ({error})"))
        } else {
            error.into()
        }
    }

    pub(super) fn lacking(feature: &str) -> Error {
        Self::Lacking(feature.into()).into()
    }

    fn code(&self) -> pti_result {
        match self {
            Self::Off
            | Self::NoDevice
            | Self::Driver(_)
            | Self::ReadsFailed(_)
            | Self::NoEngineAccess(_)
            | Self::Busy => PTI_ERROR_DRIVER,
            Self::NoRuntimeEnable => PTI_ERROR_METRICS_RUNTIME_ENABLE_UNSUPPORTED,
            Self::Lacking(_) => PTI_ERROR_NOT_IMPLEMENTED,
            Self::NoGpuView => PTI_ERROR_NO_GPU_VIEWS_ENABLED,
            Self::MemoryLimit(_) => PTI_ERROR_METRICS_SCOPE_OUT_OF_MEMORY,
            Self::Unconfigured | Self::BadConfiguration(_) => {
                PTI_ERROR_METRICS_BAD_COLLECTION_CONFIGURATION
            }
            Self::NotRunning => PTI_ERROR_METRICS_COLLECTION_NOT_ENABLED,
            Self::NotStopped => PTI_ERROR_METRICS_COLLECTION_NOT_DISABLED,
            Self::NotPaused => PTI_ERROR_METRICS_COLLECTION_NOT_PAUSED,
            Self::Paused => PTI_ERROR_METRICS_COLLECTION_ALREADY_PAUSED,
            Self::Running => PTI_ERROR_METRICS_COLLECTION_ALREADY_ENABLED,
            Self::NoData => PTI_ERROR_METRICS_NO_DATA_COLLECTED,
            Self::UnknownMetric(_) => PTI_ERROR_METRICS_SCOPE_METRIC_NOT_FOUND,
            Self::NoSingleGroup => PTI_ERROR_METRICS_SCOPE_NOT_A_SINGLE_GROUP,
            Self::MixedDevices => PTI_ERROR_METRICS_SCOPE_DEVICE_TYPE_NOT_UNIFORM,
            Self::NoRoomForARecord => PTI_ERROR_METRICS_SCOPE_COLLECTION_BUFFER_TOO_SMALL,
            Self::TooManyScopes | Self::NoRoomForAllRecords => {
                PTI_WARN_METRICS_SCOPE_PARTIAL_BUFFER
            }
            Self::StallsEnabled => PTI_ERROR_PC_SAMPLING_ALREADY_ENABLED,
            Self::StallsConfigured => PTI_ERROR_PC_SAMPLING_ALREADY_CONFIGURED,
            Self::StallsStarted => PTI_ERROR_PC_SAMPLING_ALREADY_STARTED,
            Self::StallsNotStarted => PTI_ERROR_PC_SAMPLING_NOT_STARTED,
            Self::StallsStopped => PTI_ERROR_PC_SAMPLING_ALREADY_STOPPED,
            Self::StallsNotStopped => PTI_ERROR_PC_SAMPLING_NOT_STOPPED,
            Self::StallsUnsupported => PTI_ERROR_PC_SAMPLING_UNSUPPORTED,
            Self::StallsNotOnThose => PTI_ERROR_PC_SAMPLING_CONFIGURATION_FAIL,
            Self::EventBased | Self::StallsFailed(_) => PTI_ERROR_INTERNAL,
        }
    }
}

impl From<MetricsError> for Error {
    fn from(error: MetricsError) -> Self {
        Self::Counters(error.code(), error.to_string())
    }
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        MetricsError::Driver(error).into()
    }
}
