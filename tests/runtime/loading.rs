//! What loading the library does, before any call.

use crate::sycl;
use harness::prelude::*;
use std::process::Command;
use std::{env, fs};
use workbench::runtimes::Adapter;

fn load(p: &Probe) {
    p.string("ptiVersionString");
}

fn is_mapped(library: &str) -> bool {
    fs::read_to_string("/proc/self/maps").unwrap().contains(library)
}

#[test]
fn the_library_names_itself_to_the_runtimes() {
    compare(|p| {
        load(p);
        for name in ["XPTI_SUBSCRIBERS", "INTEL_LIBITTNOTIFY64"] {
            let path = env::var(name).unwrap();
            assert!(path.starts_with('/') && Pti::open(path).is_ours() == p.is_ours());
        }
        for name in ["XPTI_FRAMEWORK_DISPATCHER", "XPTI_TRACE_ENABLE", "UR_ENABLE_LAYERS"] {
            p.note(name, env::var(name).unwrap());
        }
    });
}

#[test]
fn loading_starts_no_thread_and_opens_no_runtime() {
    sycl::on(Adapter::V2).ours(|p| {
        let threads = || fs::read_dir("/proc/self/task").unwrap().count();
        let before = threads();
        load(p);
        assert_eq!(threads(), before);
        assert!(!is_mapped("libze_loader") && !is_mapped("libxptifw"));
    });
}

#[test]
fn the_users_variables_are_kept() {
    case().env("UR_ENABLE_LAYERS", "MINE").env("XPTI_TRACE_ENABLE", "0").compare(|p| {
        load(p);
        let values = ["UR_ENABLE_LAYERS", "XPTI_TRACE_ENABLE"].map(|name| env::var(name).unwrap());
        let (ours, intel) = (["MINE", "0"], ["UR_LAYER_TRACING", "1"]);
        assert_eq!(values, p.either(Difference::UserVariables, ours, intel));
    });
}

#[test]
fn a_thread_that_is_reading_the_environment_keeps_its_table() {
    unsafe extern "C" {
        static mut environ: *const usize;
    }
    ours(|p| {
        // SAFETY: no other thread runs. `set_var` moves the table to memory that `setenv` may free.
        unsafe {
            env::set_var("BEFORE", "1");
            let table = std::slice::from_raw_parts(environ, env::vars_os().count() + 1);
            let copy = table.to_vec();
            load(p);
            assert!(table == copy && environ != table.as_ptr());
            env::set_var("AFTER", "1");
        }
        assert!(["BEFORE", "AFTER", "XPTI_SUBSCRIBERS"].iter().all(|name| env::var(name).is_ok()));
    });
}

#[test]
fn everything_else_works_without_the_dispatcher() {
    let body = |p: &Probe| {
        assert_eq!(
            buffers::install(**p),
            p.either(Difference::NoDispatcher, code::SUCCESS, code::NOT_IMPLEMENTED)
        );
        if p.is_ours() {
            let gpu = Gpu::open();
            p.begin();
            p.enable_all(&[view::RUNTIME_API, view::COMMUNICATION]);
            gpu.immediate_list().launch(gpu.kernel("Square"));
            p.device().wait_idle();
            p.verify(1);
        }
    };
    // An empty file ends the search before it reaches a real dispatcher.
    let case = case().may_log().prepare(|command| {
        let folder = workbench::output_dir("no-dispatcher").unwrap();
        fs::write(folder.join("libxptifw.so"), "").unwrap();
        let path =
            command.get_envs().find(|(name, _)| *name == "LD_LIBRARY_PATH").unwrap().1.unwrap();
        let folders = [folder].into_iter().chain(env::split_paths(path));
        command.env("LD_LIBRARY_PATH", env::join_paths(folders).unwrap());
    });
    case.compare(body);
}

#[test]
fn a_child_that_inherits_the_variables_stays_silent() {
    let case = sycl::on(Adapter::V2).prepare(|command| {
        command.env("PTI_TEST_CHILD", workbench::runtimes::compiler().unwrap().join("bin/sycl-ls"));
    });
    case.ours(|p| {
        let child = || {
            let mut child = Command::new(env::var_os("PTI_TEST_CHILD").unwrap());
            child.env_remove("ONEAPI_DEVICE_SELECTOR").output().unwrap()
        };
        let untraced = child();
        assert!(String::from_utf8_lossy(&untraced.stdout).contains("level_zero:gpu"));
        p.start(&[view::KERNEL, view::RUNTIME_API]);
        assert_eq!(child(), untraced);
    });
}

#[test]
fn all_of_intels_exports_for_the_runtimes_are_there() {
    compare(|p| {
        let names = include_str!("../abi/facts/exports.txt").lines();
        // SAFETY: the functions are not called.
        let found = names
            .filter(|name| !name.starts_with("pti"))
            .map(|name| unsafe { p.export::<usize>(name) });
        assert_eq!(found.filter(|address| *address != 0).count(), 131);
    });
}
