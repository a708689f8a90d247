//! `pti_rs.profile` and `pti_rs.range`, from the installed wheel. Most cases are in
//! `programs/python`.

use crate::installed::{PREFIX, WHEEL, scratch};
use crate::run::{Run, build, device};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::{fs, process::Command, sync::LazyLock};
use workbench::{Driver, Pti, Setup, packages, process::stdout_of, root};

static GPU_LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = scratch("python-gpu").unwrap().join("libgpu.so");
    let flags = ["-shared", "-fPIC"].map(String::from);
    build(&library, "tests/dist/programs/python/gpu.c", "samples/workload.spvasm", &flags).unwrap();
    library
});

fn programs() -> PathBuf {
    root().join("tests/dist/programs/python")
}

fn with_empty_kernels(program: impl AsRef<Path>) -> Result<Command> {
    Setup::new(Pti::None, Driver::SoftwareEmptyKernels).command(program)
}

/// Runs a command to success, and checks that it leaves nothing in a `TMPDIR` of its own.
fn output_of(name: &str, command: &mut Command) -> Result<String> {
    let temporary = scratch(name)?;
    command.env("TMPDIR", &temporary).env("GPU_LIBRARY", &*GPU_LIBRARY);
    let output = stdout_of(command.env("PYTHONDONTWRITEBYTECODE", "1").current_dir(programs()))?;
    assert_eq!(temporary.read_dir()?.count(), 0, "{name} has left files");
    Ok(output)
}

#[test]
fn the_cases_of_profiles_pass() -> Result<()> {
    output_of("profiles", with_empty_kernels(WHEEL.python())?.arg("profiles.py")).map(drop)
}

#[test]
fn the_cases_of_ranges_pass() -> Result<()> {
    output_of("ranges", with_empty_kernels(WHEEL.python())?.arg("ranges.py")).map(drop)
}

#[test]
fn ranges_and_a_profile_work_under_the_pti_trace_of_any_installation() -> Result<()> {
    let script = "import pti_rs, support
with pti_rs.range('main'):
    gpu = support.open_gpu()
    gpu.scramble(1)
    with pti_rs.profile() as p, pti_rs.range('step'):
        gpu.increment(2)
    gpu.scramble(1)
print([(row['name'], row['range']) for row in support.rows(p, 'kernel')])";
    for (name, installation) in [("under-wheel", &WHEEL.0), ("under-tarball", &*PREFIX)] {
        let timeline = scratch(&format!("{name}-timeline"))?.join("run.csv");
        let mut command = with_empty_kernels(installation.join("bin/pti-trace"))?;
        command.args(["run", "-o"]).arg(&timeline).arg(WHEEL.python()).args(["-c", script]);
        let inner = output_of(name, &mut command)?;
        assert_eq!(inner, "[('Increment', 'main/step'), ('Increment', 'main/step')]\n");
        let timeline = fs::read_to_string(timeline)?;
        let count = |kernel: &str, range: &str| {
            let rows = timeline.lines().filter(|row| row.starts_with(&format!("kernel,{kernel},")));
            rows.filter(|row| row.split(',').any(|cell| cell == range)).count()
        };
        assert_eq!([count("Scramble", "main"), count("Increment", "main/step")], [2, 2]);
    }
    Ok(())
}

#[test]
fn a_range_loads_no_library_while_nothing_records() -> Result<()> {
    let script = "import pti_rs\nwith pti_rs.range('step'): print(pti_rs.range('call')(abs)(-1))";
    let run = Run::of(Command::new(WHEEL.python()).args(["-c", script]))?;
    assert_eq!((run.stdout.as_str(), run.libraries.len()), ("1\n", 0));
    Ok(())
}

#[test]
fn without_a_gpu_the_error_says_so() -> Result<()> {
    let script = "import pti_rs
try: pti_rs.profile().start()
except RuntimeError as error: print(error)";
    let mut python = Setup::new(Pti::None, Driver::None).command(WHEEL.python())?;
    let error = output_of("no-gpu", python.args(["-c", script]))?;
    assert!(error.contains("found no GPU driver"), "{error}");
    Ok(())
}

#[test]
fn a_program_can_end_while_it_records() -> Result<()> {
    let script = "import pti_rs, support
p = pti_rs.profile().start()
support.open_gpu().increment(1)";
    output_of("unstopped", with_empty_kernels(WHEEL.python())?.args(["-c", script])).map(drop)
}

#[test]
fn intels_library_gives_a_warning_during_a_profile_and_an_error_before_one() -> Result<()> {
    let script = "import ctypes, sys, warnings, pti_rs
with warnings.catch_warnings(record=True) as caught, pti_rs.profile() as p:
    ctypes.CDLL(sys.argv[1])
print(caught[0].message)
print(' '.join(str(p.summary()).split()))
try: pti_rs.profile().start()
except RuntimeError as error: print(error)";
    let mut python = device(Pti::None)?.command(WHEEL.python())?;
    python.args(["-c", script]).arg(packages::intel_pti()?.join("libpti_view.so.1"));
    let printed = output_of("second-tracer", &mut python)?;
    assert_eq!(printed.matches("was loaded during the profile").count(), 2, "{printed}");
    assert!(printed.contains("another PTI library is loaded"), "{printed}");
    Ok(())
}

#[cfg(feature = "all-suites")]
mod with_other_packages {
    use super::*;
    use workbench::Emulated;
    use workbench::runtimes::{Runtime, dpnp_python};

    fn run_notebook(name: &str, driver: Driver, first_cell: &str) -> Result<String> {
        let wheel = WHEEL.prefix()?.with_file_name("");
        let mut python =
            Runtime::Sycl2026.command(Setup::new(Pti::None, driver), dpnp_python()?)?;
        python.env("PYTHONPATH", std::env::join_paths([wheel, packages::notebook_modules()?])?);
        python.env("IPYTHONDIR", scratch(&format!("{name}-settings"))?);
        output_of(name, python.args(["notebook.py", first_cell]))
    }

    #[test]
    fn a_notebook_profiles_dpnp_on_the_software_device_and_on_intels_driver() -> Result<()> {
        let drivers = [("soft", Driver::Software), ("b580", Driver::Emulated(Emulated::ArcB580))];
        for (name, driver) in drivers {
            let printed = run_notebook(name, driver, "import dpnp, pti_rs; pti_rs.activate()")?;
            assert_eq!(printed, "SYCL calls: True, a note on them: False\n");
        }
        Ok(())
    }

    #[test]
    fn a_notebook_that_started_sycl_long_ago_is_told_what_it_lacks() -> Result<()> {
        let printed = run_notebook("late", Driver::Software, "import dpnp")?;
        assert_eq!(printed, "SYCL calls: False, a note on them: True\n");
        Ok(())
    }

    #[test]
    fn a_type_checker_sees_the_types() -> Result<()> {
        let mut mypy = Command::new(packages::python_linters()?);
        mypy.args(["-m", "mypy", "--strict", "--config-file=", "--cache-dir=/dev/null"]);
        mypy.arg("--python-executable").arg(WHEEL.python());
        output_of("types", mypy.arg("typed.py")).map(drop)
    }
}
