//! A Level Zero driver that runs on the CPU. The loader finds it through `ZE_ENABLE_ALT_DRIVERS`.
//!
//! A module uses only those below it, except for the ids of calls and the header of a handle,
//! which [`entry`] derives from the list of functions:
//! - [`entry`], [`control`]: the exports for the loader and for tests.
//! - [`api`]: one Rust function for each Level Zero function that is implemented.
//! - [`model`]: the objects behind handles, and the rules for appending commands.
//! - [`engine`]: executes commands. [`kernels`]: SPIR-V and OpenCL.
//! - [`counters`]: simulated hardware counters.
//! - [`calls`], [`clock`], [`config`], [`failure`], [`system`].

#![allow(non_snake_case, non_upper_case_globals)]

mod api;
mod calls;
mod clock;
mod config;
mod control;
mod counters;
mod engine;
mod entry;
mod failure;
mod kernels;
mod model;
mod system;
