//! What the library, its 0.x front and the agent need from the operating system.
//!
//! Each of them is a shared object with its own copy of this crate's statics, and is never unloaded.

mod background;
mod keepers;
mod linux;
mod load;
mod memory;
mod needs;
mod processor;
mod threads;

pub use background::{Background, Pause};
pub use keepers::enlist as keep_threads;
pub use linux::*;
pub use load::{loaded_libraries_named, loaded_library, own_path, set_variables};
pub use memory::{MemoryReader, export_of, replace_word, variables_of_library};
pub use needs::is_linked_against;
pub use processor::prefetch;
