//! `samples/` as a user's own CMake project.

use crate::installed::{PREFIX, scratch};
use crate::run::{Run, cmake, ninja};
use anyhow::Result;
use std::{env, fs, path::Path, process::Command};
use workbench::runtimes::{self, Runtime};
use workbench::samples::{Kind, SAMPLES, Sample};
use workbench::{Driver, Program, Pti, Setup, built, packages, process::stdout_of, root};

fn build_and_run(
    folder: &Path,
    cmake: &mut Command,
    wanted: impl Fn(&Sample) -> bool,
) -> Result<()> {
    // Fetched libraries need a newer C++ runtime than the machine's; they bring it at run time.
    cmake.arg("-DCMAKE_EXE_LINKER_FLAGS_INIT=-Wl,--allow-shlib-undefined");
    stdout_of(cmake.env("Pti_DIR", PREFIX.join("lib/cmake/pti")))?;
    let samples = || SAMPLES.iter().filter(|sample| wanted(sample));
    stdout_of(ninja(folder)?.args(samples().map(|sample| sample.name)))?;
    for sample in samples() {
        let program = folder.join("build").join(sample.name);
        let mut command = sample.command(Setup::new(Pti::None, Driver::Software), &program)?;
        let run = Run::of(&mut command)?;
        run.assert_traced(sample.name);
        match sample.name {
            "plain" => assert!(run.libraries.is_empty(), "{:?}", run.libraries),
            _ => _ = run.assert_served_from(&PREFIX),
        }
    }
    Ok(())
}

#[test]
fn the_level_zero_samples_build_and_trace() -> Result<()> {
    let folder = scratch("level zero samples")?;
    let mut cmake = cmake(&folder, "samples", "")?;
    cmake.env("CMAKE_INCLUDE_PATH", built::level_zero_header_dir()?);
    cmake.env("CMAKE_LIBRARY_PATH", packages::loader(packages::DEFAULT_LOADER)?);
    cmake.env("CMAKE_PROGRAM_PATH", packages::spirv_tools()?);
    build_and_run(&folder, &mut cmake, |sample| !matches!(sample.kind, Kind::On(_)))
}

/// The compiler is slow, so only `all-suites` builds more than one.
#[test]
fn the_samples_on_runtimes_build_and_trace() -> Result<()> {
    let folder = scratch("runtime samples")?;
    let mut cmake = cmake(&folder, "samples", "")?;
    let compilers = runtimes::compiler()?.join("bin");
    cmake.env("CXX", compilers.join("icpx"));
    if cfg!(not(feature = "all-suites")) {
        return build_and_run(&folder, &mut cmake, |sample| sample.name == "view_record_versioned");
    }
    let prefix = |runtime: Runtime| {
        // This completes the runtime's fetched files.
        runtime.prepare(Program::default())?;
        anyhow::Ok(runtime.library_dirs()?[0].join(".."))
    };
    let libraries = [prefix(Runtime::OneMkl)?, prefix(Runtime::OneCcl)?];
    cmake.env("CMAKE_PREFIX_PATH", env::join_paths(libraries)?);
    let openmp = prefix(Runtime::OpenMp)?.display().to_string();
    cmake.env("CC", compilers.join("icx"));
    cmake.env("CFLAGS", format!("-Wall -Wextra -Werror -isystem {openmp}/opt/compiler/include"));
    cmake.env("LDFLAGS", format!("-L{openmp}/lib"));
    build_and_run(&folder, &mut cmake, |sample| matches!(sample.kind, Kind::On(_)))
}

#[test]
fn the_project_names_every_sample() -> Result<()> {
    let project = fs::read_to_string(root().join("samples/CMakeLists.txt"))?;
    for sample in SAMPLES {
        assert!(project.split(['(', ' ', ')']).any(|word| word == sample.name), "{}", sample.name);
    }
    Ok(())
}
