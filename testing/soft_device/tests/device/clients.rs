//! Intel's own software accepts the device: each loader, its layers, and its tracing library.

use crate::*;
use workbench::packages::LOADERS;

/// Uses only what the oldest loader has. Runs two launches and a fill.
fn program(gpu: Gpu) {
    let (kernel, memory, event) = (gpu.kernel("Square"), gpu.host_memory(8), gpu.gate());
    gpu.unordered_immediate_list().signalling(event).launch(kernel);
    event.wait();
    gpu.queue().run(gpu.regular_list(0).build(|list| {
        list.launch(kernel);
        list.barrier();
        list.fill(memory, &[3]);
    }));
    assert_eq!(memory.read(), [3; 8]);
}

#[test]
fn every_loader_and_layer() {
    let layers: [&[_]; 3] = [
        &[],
        &[("ZE_ENABLE_LOADER_INTERCEPT", "1"), ("ZE_ENABLE_TRACING_LAYER", "1")],
        &[("ZE_ENABLE_VALIDATION_LAYER", "1"), ("ZE_ENABLE_PARAMETER_VALIDATION", "1")],
    ];
    for version in LOADERS {
        for variables in layers {
            let setup = empty_kernels().with_loader(workbench::Loader::Version(version));
            child::pass(&setup, variables, || {
                let (gpu, device) = open();
                program(gpu);
                assert_eq!(finished(device), ["Square"; 2]);
                assert_eq!(ze!(zesInit(0)) == ZE_RESULT_SUCCESS, !version.starts_with("1.8."));
            });
        }
    }
}

#[test]
fn intels_library_traces_every_profile_in_every_mode() {
    let setup = Setup::new(workbench::Pti::Intel, Driver::SoftwareEmptyKernels);
    for profile in ["bmg", "pvc", "old", "traps", "traps_pvc", "traps_dg2"] {
        for (mode, engine) in [("0", "on_append"), ("1", "on_sync"), ("2", "thread")] {
            let variables = [
                (settings::PROFILE, profile),
                (settings::ENGINE, engine),
                (settings::KERNEL_NS, "1000000"),
                ("PTI_COLLECTION_MODE", mode),
            ];
            child::pass(&setup, &variables, || {
                let pti = Pti::open("libpti_view.so.1");
                pti.start(&[view::KERNEL]);
                let (gpu, device) = open();
                program(gpu);
                let (records, truth) = (pti.take(), device.take_ground_truth());
                let kernels = truth.iter().filter(|command| command.kind == CommandKind::Kernel);
                assert_eq!(records.names(), ["Square"; 2]);
                for (record, truth) in records.operations().iter().zip(kernels) {
                    let ratio =
                        (record.end - record.start) as f64 / (truth.end_ns - truth.start_ns) as f64;
                    assert!((0.99..1.01).contains(&ratio), "{record:?} against {truth:?}");
                }
            });
        }
    }
}
