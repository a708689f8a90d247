//! What the library, its 0.x front and the agent need from the operating system.
//!
//! Each of them is a shared object with its own copy of this crate's statics, and is never unloaded.
//! They link only the C library, so loading them chooses no other runtime for the process.

mod background;
mod clock;
mod demangle;
mod elf;
mod guard;
mod heap;
mod libraries;
mod memory;
mod per_thread;
mod process;
mod processor;
mod symbols;
mod threads;
mod watched;

pub use background::{Background, Pause, keep_background_threads};
pub use clock::{now, wall_time};
pub use demangle::demangle;
pub use elf::{Object as LoadedObject, find as find_object};
pub use guard::call_guarded;
pub use heap::{Allocator, avoid_heap};
pub use libraries::*;
pub use memory::{MemoryReader, replace_word};
pub use per_thread::{PerThread, ThreadKey};
pub use process::*;
pub use processor::prefetch;
pub use symbols::{MappedLibrary, for_each_library_named};
pub use threads::{NativeMutex, prepare_to_wait, thread_id, try_with_mutex};
