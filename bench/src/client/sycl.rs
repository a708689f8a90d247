//! A SYCL queue, reached through `sycl.cpp`.

use anyhow::{Context, Result};
use libloading::Library;
use std::ffi::c_void;

/// The variable that names the library built from `sycl.cpp`.
pub const SYCL_LIBRARY: &str = "BENCH_SYCL_LIBRARY";

pub struct SyclQueue {
    queue: *mut c_void,
    submit: extern "C" fn(*mut c_void),
    wait: extern "C" fn(*mut c_void),
}

impl SyclQueue {
    /// Starts the SYCL runtime, which looks for a tracing library only now.
    pub fn open() -> Result<Self> {
        let path = std::env::var_os(SYCL_LIBRARY).context(SYCL_LIBRARY)?;
        // SAFETY: these are the signatures in `sycl.cpp`, and the library is never closed.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path)?));
            Ok(Self {
                queue: library.get::<extern "C" fn() -> *mut c_void>(b"bench_sycl_open")?(),
                submit: *library.get(b"bench_sycl_submit")?,
                wait: *library.get(b"bench_sycl_wait")?,
            })
        }
    }

    pub fn submit(&self) {
        (self.submit)(self.queue);
    }

    pub fn wait(&self) {
        (self.wait)(self.queue);
    }
}
