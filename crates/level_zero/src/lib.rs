//! Level Zero for short programs: the checks of `pti-trace`, and the tests. The library itself has
//! a layer of its own, so that it shares no mistake with what judges it.
//!
//! Objects are copyable handles that live until `destroy`, as in C. Types cannot follow what a
//! device is still using, so the `unsafe` is at the way in: each object descends from
//! [`Driver::all`] or another `unsafe` function, whose caller promises to keep the rules.
//!
//! # The rules
//! - An object is not used after it is destroyed, nor destroyed while a command or another object
//!   needs it. Objects that meet in a call belong to one driver.
//! - One thread at a time uses a list or changes a kernel.
//! - The host does not read or write memory while a command uses it.
//!
//! # Errors
//! A call that the driver refuses panics with the function's name and its code. [`catch`] gives
//! that as a [`Refusal`] instead.

#[macro_use]
mod call;
#[macro_use]
mod handle;

mod device;
mod event;
mod graph;
mod kernel;
mod list;
mod memory;
mod queue;

pub use call::{FOREVER, Refusal, catch, check, loader, loader_version, try_loader};
pub use device::{Context, Device, Driver, Engine, Gpu};
pub use event::{ANY_LIST, Event, EventKind, EventPool};
pub use graph::{ExecutableGraph, Graph};
pub use handle::observe_creations;
pub use kernel::{Kernel, Module};
pub use list::{Launch, List};
pub use memory::{Image, Memory, MemoryKind};
pub use queue::{Fence, Queue};
