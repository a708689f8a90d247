//! The same programs under outside checkers.

use super::model;
use harness::prelude::*;

#[test]
fn the_loaders_validation_layer_refuses_no_call() {
    let case = case()
        .env("ZE_ENABLE_VALIDATION_LAYER", "1")
        .env("ZE_ENABLE_PARAMETER_VALIDATION", "1")
        // A call of ours that the layer refuses is logged.
        .log("warn");
    // The layer's check of handle lifetimes stays off: it refuses any list that reuses a handle.
    let log = model::run(case, 40).stderr;
    assert!(log.lines().all(|line| line.contains("built while tracing was off")), "{log}");
}

/// Runs this binary's other tests on a build of the library that AddressSanitizer watches.
#[cfg(feature = "all-suites")]
#[test]
fn address_sanitizer_finds_nothing() {
    use std::process::Command;
    use workbench::process::{cargo, run, stdout_of};

    const TARGET: &str = "x86_64-unknown-linux-gnu";
    let folder = workbench::output_dir("sanitized").unwrap();
    let mut build = cargo();
    build.args(["build", "--package", "pti-rs", "--target", TARGET, "--target-dir"]).arg(&folder);
    build.env("RUSTC_BOOTSTRAP", "1").env("RUSTFLAGS", "-Zsanitizer=address -Copt-level=1");
    run(&mut build).unwrap();
    let library = folder.join("libpti_view.so.1");
    std::fs::copy(folder.join(TARGET).join("debug/libpti_view.so"), &library).unwrap();
    let imports = stdout_of(Command::new("nm").arg("-D").arg(&library)).unwrap();
    assert!(imports.contains("__asan_report_load8"), "the library is not instrumented");
    // Rust links no sanitizer runtime into a shared library, so the cases preload the C compiler's.
    let runtime = stdout_of(Command::new("cc").arg("-print-file-name=libasan.so")).unwrap();
    std::fs::copy(runtime.trim(), folder.join("libasan.so")).unwrap();

    let mut tests = Command::new(std::env::current_exe().unwrap());
    // The library never frees its global state, and the cases leak on purpose.
    tests.env(harness::SANITIZED_LIBRARY, &folder).env("ASAN_OPTIONS", "detect_leaks=0");
    // These measure memory, preload a library of their own, or need another C library.
    let drivers = ["real_driver", "intels_driver"];
    for unsuitable in
        ["address_sanitizer", "memory", "idle_time", "ten_million"].iter().chain(&drivers)
    {
        tests.args(["--skip", unsuitable]);
    }
    stdout_of(&mut tests).unwrap();
}
