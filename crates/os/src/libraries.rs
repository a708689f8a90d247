//! The libraries that are in this process.

use crate::system::libraries::registered_loader_folder;
use crate::{library_at, loaded_library};
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

/// The file of this shared library. The path is absolute, since the program may change its directory.
pub fn own_path() -> Option<PathBuf> {
    std::path::absolute(library_at(own_path as *const () as usize)?).ok()
}

/// The folder from which Level Zero takes its own libraries, if one has been chosen.
pub fn loader_folder() -> Option<PathBuf> {
    let chosen = env::var_os("ZEL_LIBRARY_PATH").filter(|folder| !folder.is_empty());
    chosen.or_else(registered_loader_folder).map(Into::into)
}

/// What to open for the loader of this name. SYCL opens the one in [`loader_folder`], and its calls
/// would pass by any other copy. Another is taken only if the program has that one and not this.
pub fn loader_file(name: &str) -> OsString {
    let chosen = loader_folder().map(|folder| folder.join(name)).filter(|file| file.is_file());
    let is_in_use = |file: &OsString| loaded_library(file).is_some();
    let name = OsString::from(name);
    chosen.map(Into::into).filter(|file| is_in_use(file) || !is_in_use(&name)).unwrap_or(name)
}
