//! The functions that clients give us to call, and the buffers that they lend us.

#![allow(unsafe_code)]

mod buffer;
mod invoke;
mod layout;
mod listener;
mod program_thread;

pub use buffer::{Buffer, Record, next_record, next_usual_record};
pub use invoke::is_inside_callback;
pub use layout::{Layout, describe_launch};
pub use listener::{DomainData, Listener};
pub use program_thread::{ControlCallback, RangeCallback, TagCallback};

use crate::os;
use invoke::call;
use std::ptr;

/// The functions with which a client lends buffers and takes them back.
#[derive(Clone, Copy)]
pub struct BufferCallbacks {
    request: usize,
    complete: usize,
    user_data: usize,
    pub layout: Layout,
}

impl BufferCallbacks {
    /// Takes a client's two callbacks, by their addresses.
    ///
    /// # Safety
    /// Both must be functions with the parameters of Intel's callbacks, and may take `user_data`
    /// after those. They must stay callable from any thread, and `request` must give null or
    /// writable memory.
    pub unsafe fn new(request: usize, complete: usize, user_data: usize, layout: Layout) -> Self {
        Self { request, complete, user_data, layout }
    }

    /// Asks the client for a buffer. A null or failed request gives a buffer with no room.
    pub fn request(self) -> Buffer {
        let (mut start, mut size) = (ptr::null_mut(), 0);
        let arguments = [&raw mut start as usize, &raw mut size as usize, self.user_data];
        // SAFETY: promised to `new`.
        if unsafe { call("buffer request", self.request, arguments) }.is_none() {
            (start, size) = (ptr::null_mut(), 0);
        }
        // SAFETY: promised to `new`.
        unsafe { Buffer::new(start, size, self.layout) }
    }

    pub fn complete(self, buffer: Buffer) {
        let (start, size, used) = buffer.into_parts();
        let arguments = [start as usize, size, used, self.user_data];
        // SAFETY: promised to `new`.
        unsafe { call("buffer completion", self.complete, arguments) };
    }
}

/// The clock on which a client wants its times.
#[derive(Clone, Copy, PartialEq)]
pub struct Clock {
    /// The address of the client's function, or zero for real time.
    function: usize,
    user_data: usize,
}

impl Clock {
    pub const REAL_TIME: Self = Self { function: 0, user_data: 0 };

    /// Takes a client's clock, by the address of its function.
    ///
    /// # Safety
    /// The function must give a `uint64_t`, take nothing or `user_data`, and stay callable from
    /// any thread.
    pub unsafe fn new(function: usize, user_data: usize) -> Self {
        Self { function, user_data }
    }

    /// Reads the clock; `None` if the client's function threw.
    pub fn read(self) -> Option<u64> {
        if self.function == 0 {
            return Some(os::wall_time());
        }
        // SAFETY: promised to `new`.
        unsafe { call("timestamp", self.function, [self.user_data]) }.map(|time| time as u64)
    }
}
