//! The real ITT client of the crate `ittapi-sys`.

use crate::Probe;
use ittapi_sys::*;
use std::ffi::{CStr, c_void};

pub const ONECCL: &CStr = c"oneCCL::API";
pub const NO_ID: __itt_id = __itt_id { d1: 0, d2: 0, d3: 0 };
pub const UNSIGNED_64: u32 = 1;

/// An ITT domain. Each method does what ITT's macro of that name does.
#[derive(Clone, Copy)]
pub struct Domain(pub usize);

impl Domain {
    /// Makes a domain. The client looks for a collector at its first call that creates nothing.
    pub fn new(p: &Probe, name: &CStr) -> Self {
        p.string("ptiVersionString");
        // SAFETY: the name is a C string.
        Self(unsafe { __itt_domain_create_ptr__3_0.unwrap()(name.as_ptr()) }.expose_provenance())
    }

    pub fn connect(self) -> Self {
        // SAFETY: it takes nothing.
        unsafe { __itt_thread_ignore_ptr__3_0.unwrap()() };
        self
    }

    pub fn if_enabled(self) -> Option<&'static __itt_domain> {
        // SAFETY: a domain lives as long as its client.
        let domain = unsafe { &*std::ptr::with_exposed_provenance::<__itt_domain>(self.0) };
        (domain.flags != 0).then_some(domain)
    }

    pub fn begin(self, name: &CStr) {
        // SAFETY: the arguments are a domain and a handle.
        unsafe {
            if let (Some(domain), Some(begin)) = (self.if_enabled(), __itt_task_begin_ptr__3_0) {
                begin(domain, NO_ID, NO_ID, handle(name));
            }
        }
    }

    pub fn add(self, key: &CStr, kind: u32, values: &[u64]) {
        // SAFETY: the values are at least as large as their kind says.
        unsafe {
            if let (Some(domain), Some(add)) = (self.if_enabled(), __itt_metadata_add_ptr__3_0) {
                add(domain, NO_ID, handle(key), kind, values.len(), values.as_ptr() as *mut c_void);
            }
        }
    }

    pub fn end(self) {
        // SAFETY: the argument is a domain.
        unsafe {
            if let (Some(domain), Some(end)) = (self.if_enabled(), __itt_task_end_ptr__3_0) {
                end(domain);
            }
        }
    }

    pub fn task(self, name: &CStr, inside: impl FnOnce()) {
        self.begin(name);
        inside();
        self.end();
    }
}

pub fn handle(text: &CStr) -> *mut __itt_string_handle {
    // SAFETY: the text is a C string.
    unsafe { __itt_string_handle_create_ptr__3_0.unwrap()(text.as_ptr()) }
}
