//! The types of `ptix.h` with which a profiler becomes a client of its own.

use super::raw_ptix_record_layout;
use std::ffi::c_void;

/// How many clients can be open at once, beside the default one that Intel's functions act on.
pub const PTIX_MAX_CLIENTS: u32 = 7;

pub struct _ptix_client;

/// Names an open client. No value is ever given out twice.
pub type ptix_client_handle = *mut _ptix_client;

c_enum! {
    /// The structs that a client's records have.
    #[repr(C)]
    pub enum ptix_record_layout {
        /// Those of these headers, as in PTI 1.x.
        PTIX_RECORD_LAYOUT_1 = 0,
        /// Those of PTI 0.13 to 0.17.
        PTIX_RECORD_LAYOUT_0_17 = 1,
        PTIX_RECORD_LAYOUT_FORCE_UINT32 = 0x7fffffff,
    }
}

/// Gives the library an empty buffer: at least 192 bytes, aligned to 8.
pub type ptix_fptr_buffer_requested =
    Option<unsafe extern "C" fn(buffer: *mut *mut u8, size: *mut usize, user_data: *mut c_void)>;

/// Takes a buffer back. Its first `used_bytes` hold records; there may be none.
pub type ptix_fptr_buffer_completed = Option<
    unsafe extern "C" fn(buffer: *mut u8, size: usize, used_bytes: usize, user_data: *mut c_void),
>;

/// Reads the client's own clock, in nanoseconds.
pub type ptix_fptr_get_timestamp = Option<unsafe extern "C" fn(user_data: *mut c_void) -> u64>;

/// How a client takes its records. Its buffer callbacks may be called from any thread, but never two
/// at once. Those of different clients can run at the same time.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_client_desc {
    /// `sizeof(ptix_client_desc)`.
    pub _struct_size: u32,
    pub _layout: raw_ptix_record_layout,
    pub _request: ptix_fptr_buffer_requested,
    pub _complete: ptix_fptr_buffer_completed,
    /// The clock of its records, or null for real time.
    pub _timestamp: ptix_fptr_get_timestamp,
    /// Given to each of the callbacks.
    pub _user_data: *mut c_void,
}
