//! Reading and changing the arguments of a call in progress.
//!
//! The safe functions rest on one rule: the arguments are what the specification requires of the
//! call. Whatever could break that rule, or depends on a second argument, is `unsafe`.

use crate::driver::RawHandle;

/// One argument, where the caller's frame holds it. Valid only during the hook that was given it.
#[repr(transparent)]
pub struct Argument<T>(*mut T);

impl<T: Copy> Argument<T> {
    /// Wraps the place of an argument.
    ///
    /// # Safety
    /// The place must hold a caller's argument, outlive the value, and be used only through it.
    #[inline]
    pub unsafe fn at(place: *mut T) -> Self {
        Self(place)
    }

    #[inline]
    pub fn get(&self) -> T {
        // SAFETY: see the type.
        unsafe { *self.0 }
    }

    /// Changes what the driver will be given.
    ///
    /// # Safety
    /// The value must be valid for the call, beside its other arguments, until the hook has ended.
    #[inline]
    pub unsafe fn set(&self, value: T) {
        // SAFETY: see the type.
        unsafe { *self.0 = value }
    }
}

impl<T: RawHandle> Argument<T> {
    #[inline]
    pub fn handle(&self) -> Option<T::Handle> {
        // SAFETY: the specification has the program pass null or a live handle.
        unsafe { self.get().handle() }
    }

    /// Gives the driver another object.
    #[inline]
    pub fn set_handle(&self, handle: T::Handle) {
        // SAFETY: a handle names a live object of this type.
        unsafe { self.set(T::of(handle)) }
    }
}

impl<T: Copy> Argument<*const T> {
    /// The structure that the argument points to.
    #[inline]
    pub fn pointee(&self) -> Option<T> {
        // SAFETY: the specification has such an argument point to one, unless it is null.
        unsafe { self.get().as_ref().copied() }
    }
}

impl<T: Copy> Argument<*mut T> {
    /// The value of an output.
    #[inline]
    pub fn output(&self) -> Option<T> {
        // SAFETY: the specification has an output point to one, unless it is null.
        unsafe { self.get().as_ref().copied() }
    }

    /// Replaces the output that the driver has just written.
    pub fn answer(&self, value: T) {
        // SAFETY: as for `output`, and it may be written.
        if let Some(output) = unsafe { self.get().as_mut() } {
            *output = value;
        }
    }
}

impl<T: RawHandle> Argument<*mut T> {
    /// The handle that the call has made.
    pub fn created(&self) -> Option<T::Handle> {
        // SAFETY: the driver has written it.
        unsafe { self.output()?.handle() }
    }
}

/// Two arguments that give an array: the number of its items, and its address.
#[derive(Clone, Copy)]
pub struct Array<'a, T> {
    count: &'a Argument<u32>,
    start: &'a Argument<*mut T>,
}

impl<'a, T: Copy> Array<'a, T> {
    /// Pairs an array with its count.
    ///
    /// # Safety
    /// The specification must have `start` point to `count` items, unless it is null.
    #[inline]
    pub unsafe fn new(count: &'a Argument<u32>, start: &'a Argument<*mut T>) -> Self {
        Self { count, start }
    }

    #[inline]
    pub fn items(self) -> &'a [T] {
        if self.start.get().is_null() {
            &[]
        } else {
            // SAFETY: promised to `new`.
            unsafe { std::slice::from_raw_parts(self.start.get(), self.count.get() as usize) }
        }
    }
}

impl<'a, T: RawHandle> Array<'a, T> {
    /// The items as handles; empty if any is null, which the driver will refuse.
    #[inline]
    pub fn handles(self) -> &'a [T::Handle] {
        let raw = self.items();
        // SAFETY: the specification has the program pass live handles.
        if raw.iter().any(|raw| unsafe { raw.handle() }.is_none()) {
            return &[];
        }
        // SAFETY: a handle is a transparent non-zero word, and none of these is zero.
        unsafe { std::slice::from_raw_parts(raw.as_ptr().cast(), raw.len()) }
    }

    /// Gives the driver these handles instead, unless there are none.
    ///
    /// # Safety
    /// They must stay where they are until the hook has ended. Any other array with the same count
    /// must have as many items.
    pub unsafe fn replace(self, handles: &mut [T::Handle]) {
        if !handles.is_empty() {
            // SAFETY: the caller's duty.
            unsafe {
                self.count.set(handles.len() as u32);
                self.start.set(handles.as_mut_ptr().cast());
            }
        }
    }
}
