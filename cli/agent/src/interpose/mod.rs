//! The functions that the agent stands in front of. Everything here is particular to Linux, glibc
//! and x86-64.

#![allow(non_snake_case)]

mod leaving;
mod linker;
mod subscribers;
mod trampoline;
mod watched;

pub use leaving::prepare;
