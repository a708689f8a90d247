//! A SYCL queue, reached through `sycl.cpp`.

use crate::workloads::Submits;
use anyhow::{Context, Result};
use harness::level_zero::empty_kernel_spirv;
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
    pub fn open(Submits { is_in_order, has_profiling, .. }: Submits) -> Result<Self> {
        type Open = extern "C" fn(bool, bool, *const u32, usize) -> *mut c_void;
        let spirv = empty_kernel_spirv("Empty");
        let path = std::env::var_os(SYCL_LIBRARY).context(SYCL_LIBRARY)?;
        // SAFETY: these are the signatures in `sycl.cpp`, and the library is never closed.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path)?));
            let open = library.get::<Open>(b"bench_sycl_open")?;
            Ok(Self {
                queue: open(is_in_order, has_profiling, spirv.as_ptr(), size_of_val(&spirv[..])),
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
