//! The results of Windows' functions.

use std::io;

/// The result of a call that gives zero or null on failure, or else this thread's last error.
pub fn checked<T: Default + PartialEq>(result: T) -> io::Result<T> {
    if result == T::default() { Err(io::Error::last_os_error()) } else { Ok(result) }
}
