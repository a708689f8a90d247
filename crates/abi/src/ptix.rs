//! The types of `ptix.h`: what this library adds to Intel's API.

use super::pti_view_record_base;

c_enum! {
    /// Why records were lost. `ptixLossReasonToString` gives the remedy for each.
    #[repr(C)]
    pub enum ptix_loss_reason {
        /// The sum of all reasons that are certain losses: all but `PTIX_LOSS_LIST_SEEN_IN_PART`,
        /// `PTIX_LOSS_ONECCL_NOT_CONNECTED` and `PTIX_LOSS_PROCESS_ENDED`.
        PTIX_LOSS_ALL = 0,
        /// The request callback gave no buffer, or one too small for the record.
        PTIX_LOSS_NO_BUFFER = 1,
        /// Records waiting behind a slow buffer callback reached their memory budget.
        PTIX_LOSS_BACKLOG = 2,
        /// A driver call that is needed to time an operation failed.
        PTIX_LOSS_DRIVER_ERROR = 3,
        /// A list or graph that was built while tracing was off ran. If the number of its
        /// operations is unknown, each execution counts once.
        PTIX_LOSS_BUILT_BEFORE_TRACING = 4,
        /// An operation's times were overwritten before they could be read.
        PTIX_LOSS_OVERWRITTEN = 5,
        /// An operation had not finished when its list or context was destroyed.
        PTIX_LOSS_NEVER_FINISHED = 6,
        /// Too many operations were in flight on one device.
        PTIX_LOSS_TOO_MANY_IN_FLIGHT = 7,
        /// Level Zero offers no way to time the operation.
        PTIX_LOSS_UNSUPPORTED_OPERATION = 8,
        /// A fault in this library.
        PTIX_LOSS_INTERNAL_ERROR = 9,
        /// Executions of a regular list that was open when tracing began. What was appended to it
        /// before, if anything, has no records, and no driver call tells whether there was any.
        PTIX_LOSS_LIST_SEEN_IN_PART = 10,
        /// Collectives whose name or size oneCCL no longer reports, because their thread ran a
        /// collective before this library was loaded.
        PTIX_LOSS_ONECCL_RAN_FIRST = 11,
        /// Times that the communication view was on while a loaded oneCCL could not report to this
        /// library. Its collectives, if any ran, have no records.
        PTIX_LOSS_ONECCL_NOT_CONNECTED = 12,
        /// Ranges that began while `PTIX_MAX_OPEN_RANGES` were open on their thread.
        PTIX_LOSS_TOO_MANY_RANGES = 13,
        /// Submissions, and flushes with a view still on or in vain, that came after Windows had ended
        /// the process's other threads. Calls and operations that were not yet collected have no records.
        PTIX_LOSS_PROCESS_ENDED = 14,
        PTIX_LOSS_FORCE_UINT32 = 0x7fffffff,
    }
}

impl ptix_loss_reason {
    /// Whether a count means that records were lost, and not only that some may have been.
    pub fn is_certain(self) -> bool {
        !matches!(
            self,
            Self::PTIX_LOSS_LIST_SEEN_IN_PART
                | Self::PTIX_LOSS_ONECCL_NOT_CONNECTED
                | Self::PTIX_LOSS_PROCESS_ENDED
        )
    }
}

/// The `_view_kind` of a `ptix_view_record_launch_geometry`.
pub const PTIX_VIEW_LAUNCH_GEOMETRY: u32 = 0x10001;

/// How a kernel was launched. It comes directly before the kernel's record, and only after
/// `ptixViewEnableLaunchGeometry`. Zero means unknown.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_view_record_launch_geometry {
    /// Holds `PTIX_VIEW_LAUNCH_GEOMETRY`.
    pub _view_kind: pti_view_record_base,
    /// Shared local memory of one group.
    pub _local_memory_bytes: u32,
    /// The `_kernel_id` of the kernel's record.
    pub _kernel_id: u64,
    /// Groups in x, y and z. Unknown for an indirect launch.
    pub _group_count: [u32; 3],
    /// Work-items of one group in x, y and z. Unknown if it was set before geometry was traced.
    pub _group_size: [u32; 3],
}
