//! The same calls on the software device and on the host side of Intel's driver must get the same
//! answers. That driver runs no command here and fakes its waits, so no case depends on either.

mod events;
mod graphs;
mod lists;

use crate::{calls, child};
use harness::prelude::*;
use workbench::{Driver, Setup};

const MARK: &str = "answer: ";

/// Reports a value, under its own source text.
#[macro_export]
macro_rules! note {
    ($value:expr) => {
        println!(
            "\n{}{} = {:x?}",
            $crate::real_driver::MARK,
            stringify!($value).replace('\n', " "),
            $value
        )
    };
}

/// The result of a call, and the output that is its last argument.
#[macro_export]
macro_rules! ask {
    ($type:ty, $function:ident($($argument:expr),*)) => {{
        let mut output = <$type>::default();
        let result = ze!($function($($argument,)* &mut output));
        if result == ZE_RESULT_SUCCESS { Ok(output) } else { Err(result) }
    }};
}

fn same_answers(body: impl Fn(Gpu)) {
    let products =
        [("bmg", "traps"), ("pvc", "traps_pvc"), ("dg2", "traps_dg2"), ("lnl", "traps_lnl")];
    for (product, profile) in products {
        let answers = |driver| {
            // Nothing may run here either.
            let variables = [(settings::PROFILE, profile), (settings::ENGINE, "on_sync")];
            let setup = Setup::new(workbench::Pti::None, driver);
            let stdout = child::pass(&setup, &variables, || body(Gpu::open()))?.stdout;
            let answers = stdout.lines().filter_map(|line| line.strip_prefix(MARK));
            Some(answers.map(String::from).collect::<Vec<_>>())
        };
        let both = answers(Driver::Offline(product)).zip(answers(Driver::SoftwareEmptyKernels));
        let Some((real, soft)) = both else { continue };
        assert!(!real.is_empty() && real.len() == soft.len(), "{real:#?}\n{soft:#?}");
        let pairs = real.iter().zip(&soft).enumerate();
        let differences: Vec<_> = pairs.filter(|(_, (real, soft))| real != soft).collect();
        assert!(differences.is_empty(), "on {product}, (real, software): {differences:#?}");
    }
}

#[test]
fn properties_and_functions_by_name() {
    macro_rules! names {
        ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => { [$(stringify!($name)),*] };
    }
    // Served by Intel's driver, but part of what the software device leaves out.
    let absent = ["zeImageGetDeviceOffsetExp", "zeMemGetPitchFor2dImage"];
    same_answers(|gpu| {
        note!(gpu.device.properties().timestampValidBits);
        note!(gpu.device.properties().kernelTimestampValidBits);
        note!(gpu.device.properties().flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED);
        for name in for_each_function!(names) {
            if !absent.iter().any(|part| name.contains(part)) {
                let name = std::ffi::CString::new(name).unwrap();
                note!((&name, calls::by_name(gpu, &name).err()));
            }
        }
    });
}

/// Enabling them cannot be compared: without a GPU, Intel's driver crashes in that call.
#[test]
fn metrics_before_they_are_enabled() {
    use std::ptr::null_mut;
    same_answers(|gpu| {
        let (context, device, mut count) = (gpu.context.raw(), gpu.device.raw(), 0);
        note!(ze!(zetMetricGroupGet(device, &mut 0, null_mut())));
        note!((ze!(zetMetricProgrammableGetExp(device, &mut count, null_mut())), count));
        note!(ze!(zetContextActivateMetricGroups(context, device, 0, null_mut())));
        note!(calls::by_name(gpu, c"zexKernelGetBaseAddress").err());
    });
}
