//! The counter APIs: against Intel's library, against what the device ran, and their additions.
//! The structures are the library's own, which `tests/abi` holds against Intel's.

#[macro_use]
mod client;

mod additions;
mod collection;
mod old;
mod scope;
mod stalls;
