//! The software device, used through the real loader.

mod calls;
mod child;
mod clients;
mod clocks;
mod control;
mod execution;
mod graphs;
mod kernels;
mod metrics;
mod misuse;
#[cfg(feature = "all-suites")]
mod real_driver;
mod traps;

use harness::prelude::*;
use soft_device_control::{CommandKind, Control};
use workbench::{Driver, Setup};

const ON_SYNC: (&str, &str) = (settings::ENGINE, "on_sync");
const TRAPS: (&str, &str) = (settings::PROFILE, "traps");

fn empty_kernels() -> Setup {
    Setup::new(workbench::Pti::None, Driver::SoftwareEmptyKernels)
}

fn open() -> (Gpu, Control) {
    let (gpu, device) = (Gpu::open(), Control::open());
    device.log_ground_truth(true);
    (gpu, device)
}

/// Runs a case with empty kernels and the ground truth logged.
fn with(variables: &[(&str, &str)], body: impl FnOnce(Gpu, Control)) {
    child::pass(&empty_kernels(), variables, || {
        let (gpu, device) = open();
        body(gpu, device)
    });
}

fn on_each_engine(body: impl Fn(Gpu, Control)) {
    for engine in ["thread", "on_sync", "on_append"] {
        with(&[(settings::ENGINE, engine)], &body);
    }
}

/// The kernels that have finished since the last look, in that order.
fn finished(device: Control) -> Vec<&'static str> {
    let all = device.take_ground_truth().into_iter();
    all.filter(|command| command.kind == CommandKind::Kernel).map(|kernel| kernel.name).collect()
}
