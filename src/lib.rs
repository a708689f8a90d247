//! GPU tracing over Level Zero, behind the C ABI of `libpti_view.so`.
//!
//! A module uses only those in the groups below it. `docs/architecture.md` follows a record through.

#![deny(unsafe_code)]

mod capi;

mod runtime;

mod hooks;

mod gpu;
mod itt;
mod metrics;
mod sycl;

mod subscribers;

mod pipeline;

mod client;
mod driver;

mod correlation;
mod environment;
mod error;
mod filter;
mod interner;
mod logging;
mod loss;
mod names;
mod settings;
mod timeline;

mod os;
use pti_abi as abi;
