//! The C library's functions through which the driver finds a GPU and talks to it.
//!
//! `open` and `ioctl` are variadic. On x86-64 their last argument is passed like a fixed one.

use crate::{gpu, xe};
use libc::{DIR, c_char, c_int, c_ulong, c_void, mode_t};
use std::ffi::CStr;
use std::ptr::null_mut;

const DEVICE_FOLDER: &[u8] = b"/dev/dri/";
const DEVICE_NAME: &[u8] = b"renderD128";

/// The rest of a path in the folder of GPUs. The machine's own are hidden.
///
/// # Safety
/// `path` must be null or a C string.
unsafe fn device_name<'a>(path: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's duty.
    unsafe { CStr::from_ptr(path.as_ref()?) }.to_bytes().strip_prefix(DEVICE_FOLDER)
}

fn fail(error: c_int) -> c_int {
    // SAFETY: each thread has an `errno`.
    unsafe { *libc::__errno_location() = error };
    -1
}

#[unsafe(no_mangle)]
unsafe extern "C" fn open(path: *const c_char, flags: c_int, mode: mode_t) -> c_int {
    // SAFETY: the arguments are those of `open`.
    unsafe {
        match device_name(path) {
            Some(DEVICE_NAME) => {
                gpu::start();
                libc::fcntl(gpu::lock().objects.file(), libc::F_DUPFD_CLOEXEC, 0)
            }
            Some(_) => fail(libc::ENOENT),
            None => libc::openat(libc::AT_FDCWD, path, flags, mode),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn open64(path: *const c_char, flags: c_int, mode: mode_t) -> c_int {
    // SAFETY: it is the same function.
    unsafe { open(path, flags, mode) }
}

/// What `_FORTIFY_SOURCE` makes of an `open` without a mode.
#[unsafe(no_mangle)]
unsafe extern "C" fn __open_2(path: *const c_char, flags: c_int) -> c_int {
    // SAFETY: it is the same function.
    unsafe { open(path, flags, 0) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __open64_2(path: *const c_char, flags: c_int) -> c_int {
    // SAFETY: it is the same function.
    unsafe { open(path, flags, 0) }
}

/// The driver tries the render nodes by number only if it cannot list `/dev/dri/by-path`.
#[unsafe(no_mangle)]
unsafe extern "C" fn opendir(path: *const c_char) -> *mut DIR {
    // SAFETY: the argument is that of `opendir`, and the stream takes over the descriptor.
    unsafe {
        match open(path, libc::O_RDONLY | libc::O_DIRECTORY | libc::O_CLOEXEC, 0) {
            -1 => null_mut(),
            folder => libc::fdopendir(folder),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn ioctl(file: c_int, request: c_ulong, argument: *mut c_void) -> c_int {
    let [number, family, ..] = request.to_le_bytes();
    // SAFETY: the argument is what the request takes.
    unsafe {
        if family == xe::IOCTL_FAMILY {
            xe::ioctl(number, argument).map_or_else(fail, |()| 0)
        } else {
            libc::syscall(libc::SYS_ioctl, file, request, argument) as c_int
        }
    }
}
