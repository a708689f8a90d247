//! What the library, its 0.x front and the agent need from the operating system.
//!
//! Each of them is a shared library with its own copy of this crate's statics, and is never unloaded.
//! They link only the C library, so loading them chooses no other runtime for the process.
//!
//! The files in this folder serve every system. `linux` and `windows` each give the same names,
//! which are listed here.

mod background;
mod heap;
mod itanium;
mod libraries;
mod memory;
mod per_thread;
mod processor;
mod watched;

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

pub use background::{Background, Pause, keep_background_threads, prepare_to_wait};
pub use heap::{Allocator, avoid_heap};
pub use libraries::{loader_file, loader_folder, own_path};
pub use memory::{MemoryReader, replace_word};
pub use per_thread::PerThread;
pub use processor::prefetch;
pub use system::clock::{now, wall_time};
pub use system::demangle::demangle;
pub use system::guard::call_guarded;
pub use system::libraries::{
    export_of, is_bound_past, library_at, loaded_libraries_named, loaded_library,
    path_for_variable, variables_of_library, variables_of_users,
};
pub use system::only_here::*;
pub use system::process::{
    HAS_SHUTDOWN, at_exit, in_forked_child, is_shutting_down, set_variables, write_to_stderr,
};
pub use system::thread_end::ThreadKey;
pub use system::threads::thread_id;
pub use system::{names, remedies};
