//! Windows 10 and later, on x86-64.

pub mod clock;
pub mod demangle;
pub mod guard;
pub mod libraries;
pub mod memory;
mod module;
pub mod names;
pub mod process;
pub mod registry;
pub mod remedies;
pub mod sleeper;
mod stack;
pub mod thread_count;
pub mod thread_end;
pub mod threads;

/// What only code for Windows may use.
pub mod only_here {
    pub use super::libraries::pin_this_library;
    pub use super::registry;
    pub use super::thread_end::set_early_end_handler;
}

/// A string as the system takes it.
fn wide(text: impl AsRef<std::ffi::OsStr>) -> Vec<u16> {
    std::os::windows::ffi::OsStrExt::encode_wide(text.as_ref()).chain([0]).collect()
}
