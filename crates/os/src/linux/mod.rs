//! Linux, with glibc.

pub mod clock;
pub mod demangle;
mod elf;
pub mod guard;
pub mod libraries;
pub mod memory;
pub mod names;
pub mod process;
pub mod remedies;
pub mod sleeper;
mod symbols;
pub mod thread_count;
pub mod thread_end;
pub mod threads;

/// What only code for Linux may use.
pub mod only_here {
    pub use super::elf::{Object as LoadedObject, find as find_object};
    pub use super::libraries::is_linked_against;
    pub use super::symbols::{MappedLibrary, for_each_library_named};
    pub use super::threads::{NativeMutex, try_with_mutex};
}
