//! GPU tracing over Level Zero, behind the C ABI of Intel's PTI.
//!
//! A module uses only those in the groups below it. `docs/architecture.md` follows a record through.

#![deny(unsafe_code)]
// Some of what the lower modules offer serves ITT alone.
#![cfg_attr(not(has_itt), allow(dead_code))]

mod capi;

mod runtime;

mod hooks;

mod gpu;
mod metrics;

#[cfg_attr(not(has_itt), path = "itt/absent.rs")]
mod itt;
mod sycl;

mod subscribers;

mod clients;

mod pipeline;

mod callbacks;

mod driver;

mod correlation;
mod labels;
mod names;

mod clock_map;
mod demand;
mod environment;
mod error;
mod interner;
mod logging;
mod loss;
mod settings;

use pti_abi as abi;
use pti_os as os;

#[global_allocator]
static ALLOCATOR: os::Allocator = os::Allocator;

os::on_load!(on_load);

/// Notes the loading thread, and makes the library known to the runtimes. It starts nothing.
extern "C" fn on_load() {
    let _ = std::panic::catch_unwind(|| {
        os::keep_background_threads();
        if let Some(path) = os::own_path() {
            os::set_variables(&environment::changes(&path, std::env::var_os));
        }
        itt::connect_loaded_oneccl();
    });
}
