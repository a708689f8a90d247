//! Windows 10 and later, on x86-64.

pub mod clock;
pub mod demangle;
pub mod guard;
mod image;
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
mod thread_list;
pub mod threads;

/// What only code for Windows may use.
pub mod only_here {
    pub use super::image::{Image, Import};
    pub use super::libraries::{narrow_spellings, pin_this_library};
    pub use super::module::Module;
    pub use super::registry;
    pub use super::thread_end::set_early_end_handler;
    pub use super::thread_list::thread_ids;
    pub use super::threads::{description as thread_description, open as open_thread};
    pub use super::wide;
}

/// A string as the system takes it: in UTF-16, with a terminator.
pub fn wide(text: impl AsRef<std::ffi::OsStr>) -> Vec<u16> {
    std::os::windows::ffi::OsStrExt::encode_wide(text.as_ref()).chain([0]).collect()
}
