//! Intel's SYCL runtime, from its start to the end of the process, with the real XPTI dispatcher.

use super::outcome;
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use workbench::runtimes::Adapter;
use workbench::{Driver, Program, Pti, Setup, assemble_spirv, output_dir, windows};

static PROGRAM: LazyLock<(PathBuf, PathBuf)> = LazyLock::new(|| {
    let program = Program::new("life-sycl.exe").source("tests/windows/life/sycl.c").for_windows();
    let module = assemble_spirv("tests/windows/life/kernel.spvasm", "life-kernel.spv");
    (program.build().unwrap(), module.unwrap())
});

/// Has the program trace itself with this DLL, and gives the library's log.
fn check(dll: &Path, adapter: Adapter) -> Result<String> {
    let setup = Setup::new(Pti::None, Driver::SoftwareEmptyKernels).on_windows();
    let mut command = setup.with_library_dir(windows::sycl()?).command(&PROGRAM.0)?;
    command.args([windows::path(&PROGRAM.1), windows::path(dll)]).envs(adapter.variables());
    let name = format!("{adapter:?}-{}.log", dll.file_name().unwrap().display());
    let log = output_dir("life-sycl")?.join(name);
    let mut outcome = outcome(command.env("PTILOG_LEVEL", "info").stderr(fs::File::create(&log)?))?;
    let kernel = "ns::Gemm<float, 4ul> from gemm.cpp:42, queue 1, linked";
    // The kernel's record can come before or after that of the wait.
    outcome.1.sort();
    let lines = [kernel, "urEnqueueKernelLaunch", "urQueueFinish"].map(String::from);
    let log = fs::read_to_string(log)?;
    assert_eq!(outcome, (Some(0), lines.into()), "{adapter:?}\n{log}");
    Ok(log)
}

#[test]
fn a_kernel_has_its_name_its_source_line_and_its_runtime_call() -> Result<()> {
    for adapter in Adapter::ALL {
        let log = check(&windows::library_dir()?.join("pti_view-1.dll"), adapter)?;
        assert!(log.contains("ur_loader's entries for XPTI are at Some("), "{log}");
        assert!(log.contains("slots that pass") && !log.contains("found 0 slots"), "{log}");
    }
    Ok(())
}

#[test]
fn the_dispatcher_finds_us_in_a_folder_that_the_code_page_cannot_name() -> Result<()> {
    let folder = output_dir("life-sycl/трасса 追跡")?;
    for name in ["pti_view-0.dll", "pti_view-1.dll"] {
        fs::copy(windows::library_dir()?.join(name), folder.join(name))?;
    }
    check(&folder.join("pti_view-0.dll"), Adapter::V1).map(drop)
}
