//! The callbacks that run on the program's thread, in the middle of what it does.

use super::invoke;
use crate::abi::{ptix_control_event, ptix_view_record_range};
use crate::os;

/// Gives a client's tag for a call.
#[derive(Clone, Copy)]
pub struct TagCallback {
    function: usize,
    user_data: usize,
}

impl TagCallback {
    /// # Safety
    /// The function must be a `ptix_fptr_get_tag`, and stay callable from any thread.
    pub unsafe fn new(function: usize, user_data: usize) -> Self {
        Self { function, user_data }
    }

    /// Calls the function, and gives zero if it threw.
    pub fn call(self, api: u32) -> u32 {
        // SAFETY: promised to `new`.
        unsafe { invoke::call("tag", self.function, [api as usize, self.user_data]) }.unwrap_or(0)
            as u32
    }
}

/// Hears of the ranges that no client gets.
#[derive(Clone, Copy, PartialEq)]
pub struct RangeCallback(usize);

impl RangeCallback {
    /// # Safety
    /// The function must be a `ptix_fptr_range`, and stay callable from any thread.
    pub unsafe fn new(function: usize) -> Self {
        Self(function)
    }

    pub fn call(self, range: &ptix_view_record_range, end: u64) {
        let arguments = [std::ptr::from_ref(range) as usize, end as usize];
        // SAFETY: promised to `new`.
        if unsafe { os::call_guarded(self.0, arguments) }.is_none() {
            log::warn!("a range callback threw an exception");
        }
    }
}

/// Hears of the program's control. It runs with no lock held, so it may call any of our functions.
#[derive(Clone, Copy, PartialEq)]
pub struct ControlCallback {
    function: usize,
    user_data: usize,
}

impl ControlCallback {
    /// # Safety
    /// The function must be a `ptix_fptr_control`, and stay callable from any thread.
    pub unsafe fn new(function: usize, user_data: usize) -> Self {
        Self { function, user_data }
    }

    pub fn call(self, event: ptix_control_event) {
        // SAFETY: promised to `new`.
        if unsafe { os::call_guarded(self.function, [event as usize, self.user_data]) }.is_none() {
            log::warn!("a control callback threw an exception");
        }
    }
}
