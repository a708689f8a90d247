//! The libraries that are in this process.

use crate::library_at;
use std::path::PathBuf;

/// The file of this shared library. The path is absolute, since the program may change its directory.
pub fn own_path() -> Option<PathBuf> {
    std::path::absolute(library_at(own_path as *const () as usize)?).ok()
}
