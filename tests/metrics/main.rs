//! The counter APIs: against Intel's library, against what the device ran, and their additions.
//! The structures are the library's own, which `tests/abi` holds against Intel's.

#[allow(dead_code, unused_imports, reason = "these tests use only the types of the counter APIs")]
#[path = "../../src/abi/mod.rs"]
mod abi;
#[macro_use]
mod client;

mod additions;
mod collection;
mod old;
mod scope;
mod stalls;
