//! The system's services on Linux.

use std::fs::File;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;

/// The file name of OpenCL's loader.
pub const OPENCL: &str = "libOpenCL.so.1";

/// `CLOCK_MONOTONIC_RAW` in nanoseconds.
pub fn host_ns() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Keeps this library mapped for good. Here the flag in `build.rs` has seen to that.
pub fn stay_loaded() {}

/// Has `handler` run at exit, before the exit handlers that exist now.
pub fn before_teardown(handler: extern "C" fn()) {
    // SAFETY: this library is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// A file in memory, which stands in for a DMA buffer.
pub struct DmaBuffer(File);

impl DmaBuffer {
    pub const IS_SUPPORTED: bool = true;

    pub fn new(bytes: usize) -> Self {
        // SAFETY: the name is a C string.
        let fd = unsafe { libc::memfd_create(c"soft_device".as_ptr(), libc::MFD_CLOEXEC) };
        assert!(fd >= 0, "a file can be made in memory");
        // SAFETY: the descriptor is new, and nothing else owns it.
        let file = unsafe { File::from_raw_fd(fd) };
        file.set_len(bytes as u64).expect("a file in memory can hold a page");
        Self(file)
    }

    pub fn descriptor(&self) -> i32 {
        self.0.as_raw_fd()
    }

    /// Overwrites the buffer's first bytes.
    pub fn write(&self, bytes: &[u8]) {
        self.0.write_all_at(bytes, 0).expect("the bytes fit into the file");
    }

    /// Maps the buffer behind a descriptor, and gives its address.
    pub fn map(descriptor: i32, bytes: usize) -> Option<usize> {
        let (anywhere, access) = (std::ptr::null_mut(), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: the kernel picks a free address, and checks the descriptor.
        let base = unsafe { libc::mmap(anywhere, bytes, access, libc::MAP_SHARED, descriptor, 0) };
        (base != libc::MAP_FAILED).then_some(base as usize)
    }

    /// # Safety
    /// The range must be one that [`Self::map`] gave, and be no longer in use.
    pub unsafe fn unmap(base: usize, bytes: usize) {
        // SAFETY: the caller's duty.
        unsafe { libc::munmap(base as _, bytes) };
    }
}
