//! The arrays and structures through which the counter APIs take and give values.

use crate::abi::pti_device_handle_t;
use crate::driver::{DeviceHandle, GroupHandle, Unchecked};
use crate::error::Error::BadArgument;
use crate::error::Result;
use std::ffi::c_void;

pub fn device(raw: pti_device_handle_t) -> Result<Unchecked<DeviceHandle>> {
    Unchecked::new(raw).ok_or(BadArgument("the device is null"))
}

pub fn group(raw: *mut c_void) -> Result<Unchecked<GroupHandle>> {
    Unchecked::new(raw).ok_or(BadArgument("the metric group is null"))
}

/// # Safety
/// `pointer` must be null or writable.
pub unsafe fn output<'a, T>(pointer: *mut T) -> Result<&'a mut T> {
    // SAFETY: the caller's duty.
    unsafe { pointer.as_mut() }.ok_or(BadArgument("an output pointer is null"))
}

/// An output that begins with its size, which may be that of a later, longer version.
///
/// # Safety
/// `pointer` must be null, or writable for the size that it begins with.
pub unsafe fn sized_output<'a, T>(pointer: *mut T) -> Result<&'a mut T> {
    // SAFETY: the caller's duty.
    unsafe {
        if *output(pointer.cast::<usize>())? < size_of::<T>() {
            return Err(BadArgument("_struct_size is less than the structure's size"));
        }
        output(pointer)
    }
}

/// # Safety
/// `start` must be null or readable for `count` items.
pub unsafe fn input<'a, T>(start: *const T, count: usize) -> Result<&'a [T]> {
    if start.is_null() || count == 0 {
        return Err(BadArgument("an input array is null or empty"));
    }
    // SAFETY: the caller's duty.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

/// Writes the items that fit, and gives their number.
///
/// # Safety
/// `start` must be writable for `room` items. It need not be aligned.
pub unsafe fn write<T>(start: *mut T, room: usize, items: impl IntoIterator<Item = T>) -> usize {
    let mut written = 0;
    for item in items.into_iter().take(room) {
        // SAFETY: the caller's duty.
        unsafe { start.add(written).write_unaligned(item) };
        written += 1;
    }
    written
}

/// The integer types in which C states an array's length.
pub trait Count: Copy {
    fn get(self) -> usize;
    fn saturating(count: usize) -> Self;
}

impl Count for u32 {
    fn get(self) -> usize {
        self as usize
    }

    fn saturating(count: usize) -> Self {
        count.try_into().unwrap_or(Self::MAX)
    }
}

impl Count for usize {
    fn get(self) -> usize {
        self
    }

    fn saturating(count: usize) -> Self {
        count
    }
}

/// An array that is asked for twice: without a buffer for its length, then for its items.
pub struct Array<'a, T, N> {
    start: *mut T,
    count: &'a mut N,
}

impl<T, N: Count> Array<'_, T, N> {
    /// # Safety
    /// `count` must be null or writable, and `start` null or writable for `*count` items.
    pub unsafe fn new(start: *mut T, count: *mut N) -> Result<Self> {
        // SAFETY: the caller's duty.
        Ok(Self { start, count: unsafe { output(count) }? })
    }

    /// Takes a length of zero, too, as the question for the length.
    pub fn asking_if_empty(self) -> Self {
        let start = if self.room() == Some(0) { std::ptr::null_mut() } else { self.start };
        Self { start, ..self }
    }

    /// `None` if only the length is asked for.
    pub fn room(&self) -> Option<usize> {
        (!self.start.is_null()).then(|| self.count.get())
    }

    pub fn set_count(self, count: usize) {
        *self.count = N::saturating(count);
    }

    pub fn fill(self, items: impl IntoIterator<Item = T>) {
        let count = match self.room() {
            // SAFETY: promised to `new`.
            Some(room) => unsafe { write(self.start, room, items) },
            None => items.into_iter().count(),
        };
        self.set_count(count);
    }
}
