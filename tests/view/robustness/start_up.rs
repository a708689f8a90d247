//! Missing pieces and old loaders.

use super::checked_work;
use harness::prelude::*;
use std::path::{Path, PathBuf};
use std::{env, fs};
use workbench::packages::{self, DEFAULT_LOADER, LOADERS};
use workbench::{Driver, Loader};

const TRACING_LAYER: &str = "libze_tracing_layer.so.1";

/// The enable fails with this code and names these things, and every other call returns.
fn check_refusal(p: &Probe, expected: u32, words: &[&str]) {
    if expected == code::DRIVER {
        assert_ne!(p.local_available(), code::SUCCESS);
    }
    buffers::install(**p);
    for _ in 0..2 {
        assert_eq!(p.enable(view::KERNEL), expected);
        let sentence = p.last_error();
        assert!(words.iter().all(|word| sentence.contains(word)), "{sentence}");
    }
    assert!(p.timestamp().abs_diff(host::real_clock()) < 60_000_000_000);
    assert_eq!([p.push_external_id(2, 1), p.pop_external_id(2, None)], [code::SUCCESS; 2]);
    assert_eq!(p.disable(view::KERNEL), code::SUCCESS);
    assert!(p.take().0.is_empty());
}

/// Puts a new folder, filled by `fill`, first on the library path.
fn with_first_folder(name: &'static str, fill: fn(&Path)) -> harness::Case {
    case().prepare(move |command| {
        let folder = workbench::output_dir(name).unwrap();
        fill(&folder);
        let path = command.get_envs().find(|variable| variable.0 == "LD_LIBRARY_PATH").unwrap().1;
        let rest: Vec<_> = env::split_paths(path.unwrap()).collect();
        command.env("LD_LIBRARY_PATH", env::join_paths([vec![folder], rest].concat()).unwrap());
    })
}

#[test]
fn no_driver() {
    case().driver(Driver::None).fatal_to_intel(Difference::NoDriver, End::Crash, |p| {
        check_refusal(p, code::DRIVER, &["driver"]);
    });
}

/// An old loader that has found no driver crashes in any `zeInitDrivers` but the first.
#[test]
fn with_no_driver_the_programs_own_start_fails_as_it_would_alone() {
    for version in LOADERS {
        case().driver(Driver::None).loader(Loader::Version(version)).ours(|p| {
            check_refusal(p, code::DRIVER, &["driver"]);
            let mut wanted = ze_init_driver_type_desc_t {
                stype: ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
                flags: ZE_INIT_DRIVER_TYPE_FLAG_GPU,
                ..Default::default()
            };
            let result = ze!(zeInitDrivers(&mut 0, std::ptr::null_mut(), &mut wanted));
            assert_ne!(result, ZE_RESULT_SUCCESS);
        });
    }
}

#[test]
fn no_loader() {
    let case = case().loader(Loader::None);
    case.ours(|p| check_refusal(p, code::DRIVER, &[LOADER_NAME]));
    case.compare(|p| {
        buffers::install(**p);
        let expected = p.either(Difference::NoLoader, code::DRIVER, code::NOT_IMPLEMENTED);
        assert_eq!(p.enable(view::KERNEL), expected);
    });
}

#[test]
fn no_tracing_layer() {
    let loader_alone = |folder: &Path| {
        let loader = packages::loader(DEFAULT_LOADER).unwrap().join(LOADER_NAME);
        fs::copy(loader, folder.join(LOADER_NAME)).unwrap();
        // An empty file ends the search.
        fs::write(folder.join(TRACING_LAYER), "").unwrap();
    };
    with_first_folder("no-tracing-layer", loader_alone).ours(|p| {
        check_refusal(p, code::NO_TRACING, &[TRACING_LAYER]);
        checked_work(Gpu::open());
    });
}

#[test]
fn the_loader_is_the_copy_that_sycl_will_open() {
    let choose_a_copy = |command: &mut std::process::Command| {
        let folder = workbench::output_dir("chosen-loader").unwrap();
        for name in [LOADER_NAME, TRACING_LAYER] {
            let original = packages::loader(DEFAULT_LOADER).unwrap().join(name);
            fs::copy(original, folder.join(name)).unwrap();
        }
        command.env("ZEL_LIBRARY_PATH", folder);
    };
    case().prepare(choose_a_copy).ours(|p| {
        p.begin();
        let file = Path::new(&env::var_os("ZEL_LIBRARY_PATH").unwrap()).join(LOADER_NAME);
        // SAFETY: it is the loader.
        let chosen = unsafe { level_zero_sys::Loader::open(file) }.unwrap();
        assert_eq!(chosen.zeInit.map(|it| it as usize), loader().zeInit.map(|it| it as usize));
        checked_work(Gpu::open());
        p.verify(4);
    });
}

#[test]
fn a_start_with_no_loader_can_be_retried() {
    let hide_loader = |folder: &Path| fs::write(folder.join(LOADER_NAME), "").unwrap();
    with_first_folder("late-loader", hide_loader).ours(|p| {
        check_refusal(p, code::DRIVER, &[LOADER_NAME]);
        let path = env::var_os("LD_LIBRARY_PATH").unwrap();
        let first_folder: PathBuf = env::split_paths(&path).next().unwrap();
        fs::remove_file(first_folder.join(LOADER_NAME)).unwrap();
        p.begin();
        checked_work(Gpu::open());
        p.verify(4);
    });
}

#[test]
fn a_start_that_the_driver_fails_can_be_retried() {
    ours(|p| {
        let gpu = Gpu::open();
        for call in ["zeDriverGet", "zeInitDrivers", "zeDeviceGet"] {
            p.device().fail(call, When::Always, ZE_RESULT_ERROR_UNINITIALIZED);
        }
        check_refusal(p, code::DRIVER, &["driver"]);
        p.device().clear_failures();
        p.begin();
        checked_work(gpu);
        p.verify(4);
    });
}

#[test]
fn every_loader_traces_with_its_layer_switched_on() {
    for version in LOADERS {
        for profile in ["old", "bmg"] {
            let case = case().loader(Loader::Version(version)).env(settings::PROFILE, profile);
            case.env("ZE_ENABLE_TRACING_LAYER", "1").ours(|p| {
                for _ in 0..2 {
                    p.begin();
                    checked_work(Gpu::open());
                    p.disable_all(view::OPERATIONS);
                    p.verify(4);
                }
            });
        }
    }
}

#[test]
fn every_loader_traces_or_names_the_variable_that_it_needs() {
    for version in LOADERS {
        case().loader(Loader::Version(version)).ours(|p| {
            if loader().zelEnableTracingLayer.is_some() {
                p.begin();
                checked_work(Gpu::open());
                p.verify(4);
            } else {
                check_refusal(p, code::NO_TRACING, &["ZE_ENABLE_TRACING_LAYER=1"]);
                checked_work(Gpu::open());
            }
        });
    }
}

#[test]
fn a_flush_fails_for_work_on_a_list_that_the_loader_cannot_describe() {
    let case = case().loader(Loader::Version(LOADERS[0])).env(settings::PROFILE, "old");
    case.env("ZE_ENABLE_TRACING_LAYER", "1").ours(|p| {
        let gpu = Gpu::open();
        let (kernel, queue) = (gpu.kernel("Square"), gpu.queue());
        let immediate = gpu.unordered_immediate_list();
        let regular = gpu.closed_list(|list| list.launch(kernel));
        p.start(&[view::KERNEL]);
        for old_work in [&(|| queue.run(regular)) as &dyn Fn(), &|| immediate.launch(kernel)] {
            old_work();
            queue.run(gpu.closed_list(|list| list.launch(kernel)));
            p.device().wait_idle();
            assert_eq!(p.flush(), code::NO_LOCAL_PROFILING);
            assert!(p.last_error().contains("before the program creates its lists"));
            assert_eq!(buffers::take_records().operations().len(), 1);
            assert_eq!(p.flush(), code::SUCCESS);
        }
        // A queue is known once it has run a list that is.
        queue.run(regular);
        assert_eq!(p.take().names(), ["[command list]"]);
    });
}

#[test]
fn a_driver_that_cannot_describe_its_objects_is_traced_from_the_start() {
    let refusals = ["zeEventPoolGetFlags", "zeCommandListIsImmediate", "zeEventGetEventPool"];
    let refusals = refusals.map(|call| format!("{call}:0:0x78000003")).join(",");
    case().env(settings::PROFILE, "old").env(settings::FAIL, refusals).ours(|p| {
        assert_eq!(p.local_available(), code::NO_LOCAL_PROFILING);
        let gpu = Gpu::open();
        let list = gpu.unordered_immediate_list();
        p.begin();
        list.launch(gpu.kernel("Square"));
        checked_work(gpu);
        p.device().wait_idle();
        p.verify(5);
    });
}

#[test]
fn the_loader_wraps_every_handle() {
    case().env("ZE_ENABLE_LOADER_INTERCEPT", "1").ours(|p| {
        let gpu = Gpu::open();
        assert_eq!(p.trace(view::OPERATIONS, || checked_work(gpu)).operations().len(), 4);
        assert_eq!(p.losses(), []);
    });
}

#[test]
fn threads_race_to_start_and_to_stop() {
    ours(|p| {
        let churn = || {
            for _ in 0..50 {
                p.start(view::OPERATIONS);
                p.flush();
                p.disable_all(view::OPERATIONS);
            }
        };
        std::thread::scope(|scope| {
            (0..4).for_each(|_| _ = scope.spawn(churn));
            // The loader's own first initialisation is not safe against other calls.
            p.local_available();
            (0..2)
                .for_each(|_| _ = scope.spawn(|| (0..30).for_each(|_| checked_work(Gpu::open()))));
        });
        p.device().wait_idle();
        p.take();
        let lost = p.lost(loss::ALL);
        assert_eq!(p.trace(view::OPERATIONS, || checked_work(Gpu::open())).operations().len(), 4);
        assert_eq!((p.lost(loss::ALL), p.lost(loss::INTERNAL_ERROR)), (lost, 0));
    });
}
