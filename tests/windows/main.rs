//! The Windows build, under Wine. These tests run on Linux, and start the Windows programs.

#![cfg(feature = "all-suites")]

mod abi;
mod dist;
mod life;
mod toolchain;
