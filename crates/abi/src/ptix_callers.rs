//! The types of `ptix.h` that tell who asked for the work: ranges, tags, and the program's control.

use super::{pti_view_record_base, raw_ptix_control_event, raw_ptix_range_kind};
use std::ffi::{c_char, c_void};

/// The view of the program's ranges, and the `_view_kind` of a `ptix_view_record_range`.
pub const PTIX_VIEW_RANGE: u32 = 0x10002;
/// The `_view_kind` of a `ptix_view_record_range_end`. It comes with `PTIX_VIEW_RANGE`.
pub const PTIX_VIEW_RANGE_END: u32 = 0x10003;
/// The `_view_kind` of a `ptix_view_record_caller`. It comes with `PTIX_VIEW_RANGE`, and with
/// `ptixClientSetTagCallback`.
pub const PTIX_VIEW_CALLER: u32 = 0x10004;

/// How many ranges can be open on one thread.
pub const PTIX_MAX_OPEN_RANGES: u32 = 4096;

c_enum! {
    /// How a range relates to the others of its thread.
    #[repr(C)]
    pub enum ptix_range_kind {
        /// An ITT task, or a range of `ptixRangePush`. Those of one domain nest.
        PTIX_RANGE_TASK = 1,
        /// An ITT event or overlapped task, which may overlap others.
        PTIX_RANGE_EVENT = 2,
        /// A moment, which has no end record.
        PTIX_RANGE_MARKER = 3,
        PTIX_RANGE_FORCE_UINT32 = 0x7fffffff,
    }
}

/// The start of a phase that the program has named. Its strings last as long as the process, need not
/// be UTF-8, and have one address for each text.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_view_record_range {
    /// Holds `PTIX_VIEW_RANGE`.
    pub _view_kind: pti_view_record_base,
    pub _kind: raw_ptix_range_kind,
    /// Ids count up from 1 in the process.
    pub _range_id: u32,
    /// The innermost range that was open on the thread, or 0.
    pub _parent_id: u32,
    pub _thread_id: u32,
    pub _start_timestamp: u64,
    pub _name: *const c_char,
    /// Empty for an ITT event, which has none.
    pub _domain: *const c_char,
}

/// The end of a range. A client that got the start gets this too, even if its view is off by then.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_view_record_range_end {
    /// Holds `PTIX_VIEW_RANGE_END`.
    pub _view_kind: pti_view_record_base,
    pub _range_id: u32,
    pub _end_timestamp: u64,
}

/// Who asked for the next call, wait, operation, collective or change of memory in the client's
/// records. It is left out if both the range and the tag are 0.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_view_record_caller {
    /// Holds `PTIX_VIEW_CALLER`.
    pub _view_kind: pti_view_record_base,
    /// That of the record which it describes, or 0 for a collective.
    pub _correlation_id: u32,
    /// The innermost range that was open on the thread, or 0.
    pub _range_id: u32,
    /// What the client's tag callback gave, or 0.
    pub _tag: u32,
}

/// Hears of a range on the program's thread: with an `end_timestamp` of 0 as it begins, and again as
/// it ends. Its times are those of `CLOCK_MONOTONIC_RAW`. At the end, `_parent_id` is 0.
pub type ptix_fptr_range =
    Option<unsafe extern "C" fn(range: *const ptix_view_record_range, end_timestamp: u64)>;

/// Gives a number, such as the id of a stack, for the Level Zero call that this thread is making.
pub type ptix_fptr_get_tag =
    Option<unsafe extern "C" fn(api_id: u32, user_data: *mut c_void) -> u32>;

c_enum! {
    /// What the program has done to steer its profilers.
    #[repr(C)]
    pub enum ptix_control_event {
        /// `__itt_pause` or `__itt_pause_scoped`.
        PTIX_CONTROL_PAUSE = 1,
        /// `__itt_resume` or `__itt_resume_scoped`.
        PTIX_CONTROL_RESUME = 2,
        /// `__itt_detach`.
        PTIX_CONTROL_DETACH = 3,
        /// A range with the subscribed name is about to begin.
        PTIX_CONTROL_RANGE_BEGIN = 4,
        /// Such a range has ended.
        PTIX_CONTROL_RANGE_END = 5,
        PTIX_CONTROL_FORCE_UINT32 = 0x7fffffff,
    }
}

/// Hears of a control event, on the program's thread.
pub type ptix_fptr_control =
    Option<unsafe extern "C" fn(event: raw_ptix_control_event, user_data: *mut c_void)>;
