//! The system's services on Windows.

use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::System::Performance::{QueryPerformanceCounter, QueryPerformanceFrequency};

/// The file name of OpenCL's loader.
pub const OPENCL: &str = "OpenCL.dll";

/// `QueryPerformanceCounter` in nanoseconds.
pub fn host_ns() -> u64 {
    let (mut ticks, mut per_second) = (0, 0);
    // SAFETY: both outputs are writable.
    unsafe { (QueryPerformanceCounter(&mut ticks), QueryPerformanceFrequency(&mut per_second)) };
    (ticks as u128 * 1_000_000_000 / per_second as u128) as u64
}

/// Keeps this library mapped for good. The loader frees its drivers, while the worker thread still
/// runs this code.
pub fn stay_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    // SAFETY: with these flags the name is any address in the library, and is not read.
    unsafe { GetModuleHandleExW(flags, stay_loaded as *const u16, &mut std::ptr::null_mut()) };
}

/// Drops `handler`, which is to stop the worker thread. Windows ends all other threads before it
/// tears down any library.
pub fn before_teardown(_handler: extern "C" fn()) {}

/// Windows has no DMA buffers, so no value of this type exists.
pub enum DmaBuffer {}

impl DmaBuffer {
    pub const IS_SUPPORTED: bool = false;

    pub fn new(_bytes: usize) -> Self {
        unreachable!("no metric group exports memory")
    }

    pub fn descriptor(&self) -> i32 {
        match *self {}
    }

    pub fn write(&self, _bytes: &[u8]) {
        match *self {}
    }

    pub fn map(_descriptor: i32, _bytes: usize) -> Option<usize> {
        None
    }

    pub unsafe fn unmap(_base: usize, _bytes: usize) {
        unreachable!("nothing was mapped")
    }
}
