//! The functions that the agent stands in front of. Everything here is particular to Linux, glibc
//! and x86-64.

#![allow(non_snake_case)]

mod handlers;
mod leaving;
mod trampoline;
mod variables;
mod watched;

/// Looks up the real functions that a signal handler may need.
pub fn prepare() {
    handlers::prepare();
    leaving::prepare();
}
