//! The Level Zero calls that we make for ourselves, as safe functions.
//!
//! They rest on one rule: a [`handles`] value names a live object. The hooks make such values from
//! the program's arguments, and whoever keeps one drops it when the object is destroyed.
//!
//! A module uses only those in the groups below it.

#![allow(unsafe_code)]

mod commands;

mod memory;

mod events;

mod devices;
mod dispatch;
mod extensions;
pub mod metrics;
mod queries;
mod start;
mod tracer;

mod instance;

mod calls;

pub mod activation;
mod handles;
mod mute;

pub use calls::{DriverError, Result, api_of};
pub use commands::QueryDestination;
pub use devices::DeviceProperties;
pub use dispatch::{DispatchSlot, DispatchSlots};
pub use events::Ticks;
pub use extensions::{CounterValue, Extensions};
pub use handles::*;
pub use instance::Driver;
pub use memory::{MemoryKind, TickBuffer};
pub use mute::{is_muted, muted};
pub use queries::{KernelProperties, ListProperties};
pub use tracer::{Tracer, TracerCallback};
