//! The client's side: its callbacks, and the buffers that it lends us.

#![allow(unsafe_code)]

mod buffer;
mod layout;
mod listener;

pub use buffer::{Buffer, Record, next_record};
pub use layout::Layout;
pub use listener::Listener;

use crate::os;
use std::cell::Cell;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::*};

type Request = unsafe extern "C" fn(*mut *mut u8, *mut usize);
type Complete = unsafe extern "C" fn(*mut u8, usize, usize);
type Timestamp = unsafe extern "C" fn() -> u64;

thread_local!(static INSIDE_CALLBACK: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is running one of these callbacks, and so may hold the drain's lock.
pub fn is_inside_callback() -> bool {
    INSIDE_CALLBACK.get()
}

/// Calls a callback. Gives its result, or `None` if it threw.
///
/// # Safety
/// It must be callable with these arguments.
unsafe fn call<const N: usize>(
    name: &str,
    callback: usize,
    arguments: [usize; N],
) -> Option<usize> {
    let outer = INSIDE_CALLBACK.replace(true);
    // SAFETY: the caller's duty.
    let result = unsafe { os::call_guarded(callback, arguments) };
    INSIDE_CALLBACK.set(outer);
    if result.is_none() {
        log::warn!("the {name} callback threw an exception");
    }
    result
}

#[derive(Clone, Copy)]
pub struct Callbacks {
    request: Request,
    complete: Complete,
    pub layout: Layout,
}

impl Callbacks {
    /// # Safety
    /// Both must stay callable from any thread, and `request` must give null or writable memory.
    pub unsafe fn new(request: Request, complete: Complete, layout: Layout) -> Self {
        Self { request, complete, layout }
    }

    /// Where this library comes before `libpti_view.so.0`, old clients are bound to it too.
    pub fn for_their_reader(mut self) -> Self {
        if self.layout == Layout::Current
            && os::is_linked_against(self.complete as usize, c"libpti_view.so.0")
        {
            self.layout = Layout::OldFields;
        }
        self
    }

    /// A null or failed request gives a buffer with no room.
    pub fn request(self) -> Buffer {
        let (mut start, mut size) = (ptr::null_mut(), 0);
        let outputs = [&raw mut start as usize, &raw mut size as usize];
        // SAFETY: promised to `new`.
        if unsafe { call("buffer request", self.request as usize, outputs) }.is_none() {
            (start, size) = (ptr::null_mut(), 0);
        }
        // SAFETY: promised to `new`.
        unsafe { Buffer::new(start, size, self.layout) }
    }

    pub fn complete(self, buffer: Buffer) {
        let (start, size, used) = buffer.into_parts();
        // SAFETY: promised to `new`.
        unsafe { call("buffer completion", self.complete as usize, [start as usize, size, used]) };
    }
}

/// The clock on which the client wants its times.
#[derive(Clone, Copy)]
pub struct Clock(Option<Timestamp>);

static CLOCK: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

impl Clock {
    /// # Safety
    /// The function must stay callable from any thread.
    pub unsafe fn new(function: Timestamp) -> Self {
        Self(Some(function))
    }

    pub fn current() -> Self {
        // SAFETY: `install` stores only such functions, and null is `None`.
        Self(unsafe { std::mem::transmute::<*mut (), Option<Timestamp>>(CLOCK.load(Acquire)) })
    }

    pub fn install(self) {
        CLOCK.store(self.address(), Release);
    }

    pub fn is_current(self) -> bool {
        CLOCK.load(Acquire) == self.address()
    }

    fn address(self) -> *mut () {
        self.0.map_or(ptr::null_mut(), |function| function as *mut ())
    }

    /// `None` if the client's function threw.
    pub fn read(self) -> Option<u64> {
        let Some(function) = self.0 else { return Some(os::wall_time()) };
        // SAFETY: promised to `new`.
        unsafe { call("timestamp", function as usize, []) }.map(|time| time as u64)
    }
}
