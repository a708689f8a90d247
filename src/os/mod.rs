//! Everything that depends on the operating system.

#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
mod background;
#[cfg(target_os = "linux")]
mod keepers;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod load;
#[cfg(target_os = "linux")]
mod memory;
#[cfg(target_os = "linux")]
mod needs;
mod processor;
#[cfg(target_os = "linux")]
mod threads;

pub use processor::prefetch;
#[cfg(target_os = "linux")]
pub use {
    background::{DRAIN_THREAD, METRICS_THREAD, Pause},
    keepers::enlist as keep_threads,
    linux::*,
    load::{loaded_libraries_named, loaded_library, set_variables},
    memory::{MemoryReader, export_of, replace_word, variables_of_library},
    needs::is_linked_against,
};
