//! The structs that an ITT client shares with its collector, and those that we make for it.

#![allow(unsafe_code)]

use crate::interner::Interner;
use crate::labels::Label;
use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::ptr;
use std::sync::atomic::AtomicI32;

pub const ONECCL: &CStr = c"oneCCL::API";
/// Marks oneCCL's domain, in a field that ITT leaves to the collector.
pub const FOLLOWED: c_int = 0x707469;

/// The start of `__itt_global`, the state of one ITT client.
#[repr(C)]
pub struct IttGlobal {
    _magic_and_versions: [c_long; 4],
    pub(super) is_initialised: c_long,
    _mutex_state: [c_long; 2],
    pub(super) mutex: crate::os::NativeMutex,
    /// The library that the client has opened as its collector.
    pub(super) collector: *const c_void,
    _error_handler_and_path: [*const c_void; 2],
    pub(super) functions: *const IttApiInfo,
    _next_and_threads: [*const c_void; 2],
    pub(super) domains: *mut IttDomain,
    _strings: *const c_void,
    pub(super) state: c_int,
}

/// `__itt_api_info`. One with no name ends the list.
#[repr(C)]
pub struct IttApiInfo {
    pub name: *const c_char,
    pub pointer: *mut *const c_void,
    _before_init: *const c_void,
    pub without_collector: *const c_void,
    _group: c_int,
}

/// `__itt_domain`.
#[repr(C)]
pub struct IttDomain {
    /// While this is 0, the client's macros skip their calls.
    pub flags: AtomicI32,
    pub name: *const c_char,
    _wide_name: *const c_void,
    pub mark: c_int,
    _reserved: *const c_void,
    pub next: *mut IttDomain,
}

/// `__itt_string_handle`.
#[repr(C)]
pub struct IttStringHandle {
    text: *const c_char,
    _unused: [usize; 4],
}

/// `__itt_id`, which is passed by value.
#[repr(C)]
pub struct IttId(pub [u64; 3]);

/// A domain or handle of our own making, which lives for good.
struct Made<T>(&'static Label, T);

// SAFETY: its pointers are null or lead to the label's text, and only a domain's flags ever change.
unsafe impl<T> Sync for Made<T> {}
// SAFETY: as above.
unsafe impl<T> Send for Made<T> {}

impl<T> Interner<Made<T>> {
    fn named(&'static self, name: &'static Label, make: impl Fn() -> T) -> &'static T {
        &self.get(ptr::from_ref(name), |made| made.0 == name, || Made(name, make())).1
    }
}

impl IttDomain {
    pub fn named(name: &'static Label) -> &'static Self {
        static DOMAINS: Interner<Made<IttDomain>> = Interner::new();
        DOMAINS.named(name, || Self {
            flags: AtomicI32::new(1),
            name: name.text.as_ptr(),
            _wide_name: ptr::null(),
            mark: 0,
            _reserved: ptr::null(),
            next: ptr::null_mut(),
        })
    }
}

impl IttStringHandle {
    pub fn named(name: &'static Label) -> &'static Self {
        static HANDLES: Interner<Made<IttStringHandle>> = Interner::new();
        HANDLES.named(name, || Self { text: name.text.as_ptr(), _unused: [0; 4] })
    }
}

/// A C string, or `None` for null.
///
/// # Safety
/// `pointer` must be null, or a C string that outlives the result.
pub unsafe fn text<'a>(pointer: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's duty.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) })
}

/// The text of a string handle.
///
/// # Safety
/// As for [`text`].
pub unsafe fn text_of<'a>(handle: *const IttStringHandle) -> Option<&'a CStr> {
    // SAFETY: the caller's duty.
    unsafe { text(handle.as_ref()?.text) }
}
