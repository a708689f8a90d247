//! The installed wheel in Windows' Python. Most cases are Linux's, in `tests/dist/programs/python`.

use super::installed::{PREFIX, Venv, WHEEL, device, printed, scratch};
use anyhow::Result;
use std::path::PathBuf;
use std::{fs, process::Command, sync::LazyLock};
use workbench::{Driver, Program, Pti, Setup, assemble_spirv, process::stdout_of, root, windows};

static GPU_LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    assemble_spirv("samples/workload.spvasm", "dist-gpu.dll.spv").unwrap();
    let library = Program::new("dist-gpu.dll").source("tests/dist/programs/python/gpu.c");
    library.flag("-shared").link_loader().for_windows().build().unwrap()
});

/// An environment that has the wheel, Intel's 0.17.0, and a PyTorch that was built against that.
static WITH_TORCH: LazyLock<Venv> = LazyLock::new(|| with_torch().unwrap());

fn with_torch() -> Result<Venv> {
    let venv = Venv::with_wheel("torch für mich")?;
    let (programs, packages) =
        (root().join("tests/windows/dist/programs"), venv.0.join("Lib/site-packages"));
    let intel = Pti::IntelOld("0.17.0");
    let kineto = Program::new("dist-kineto.dll").source(programs.join("kineto.c")).flag("-shared");
    fs::create_dir_all(packages.join("torch/lib"))?;
    fs::copy(programs.join("torch/__init__.py"), packages.join("torch/__init__.py"))?;
    let kineto = kineto.link_against(intel).for_windows().build()?;
    fs::copy(kineto, packages.join("torch/lib/torch_cpu.dll"))?;
    fs::create_dir(packages.join("intel_pti-0.17.0.dist-info"))?;
    let mut copy = Command::new("cp");
    stdout_of(
        copy.arg("-r").arg(windows::intel_pti("0.17.0")?.join("../../Library")).arg(&venv.0),
    )?;
    for dll in ["xptifw.dll", "libmmd.dll"] {
        fs::copy(windows::xpti()?.join(dll), venv.0.join("Library/bin").join(dll))?;
    }
    Ok(venv)
}

/// Runs a command to success, and checks that it leaves nothing in a temporary folder of its own.
fn output_of(name: &str, command: &mut Command) -> Result<String> {
    let temporary = scratch(&format!("{name} für später"))?;
    command.env("TEST_TMPDIR", windows::path(&temporary));
    command.env("GPU_LIBRARY", windows::path(&*GPU_LIBRARY)).env("PYTHONDONTWRITEBYTECODE", "1");
    let output = printed(command.current_dir(root().join("tests/dist/programs/python")))?;
    assert_eq!(temporary.read_dir()?.count(), 0, "{name} has left files");
    Ok(output)
}

fn script(name: &str, venv: &Venv, script: &str) -> Result<String> {
    output_of(name, device().command(venv.python())?.args(["-c", script]))
}

#[test]
fn the_cases_of_profiles_pass() -> Result<()> {
    // This loader is too old to switch counters on in a running program.
    let mut python = device().command(WHEEL.python())?;
    output_of("profiles", python.env("ZET_ENABLE_METRICS", "1").arg("profiles.py")).map(drop)
}

#[test]
fn the_cases_of_ranges_pass() -> Result<()> {
    output_of("ranges", device().command(WHEEL.python())?.arg("ranges.py")).map(drop)
}

#[test]
fn activation_switches_pytorch_which_then_shares_one_tracer_with_a_profile() -> Result<()> {
    let lines = "import pti_rs; pti_rs.activate()
import torch, support
from pti_rs._system import system
gpu = support.open_gpu()
assert torch.kineto.start() == 0
with pti_rs.profile() as p:
    gpu.increment(3)
gpu.increment(2)
print(torch.kineto.stop(), support.kernels(p)['Increment'], *system.loaded_files('pti_view'), sep='\\n')";
    let bin = windows::path(WITH_TORCH.prefix().join("bin"));
    let expected = format!("5\n3\n{bin}\\pti_view-0.dll\n{bin}\\pti_view-1.dll\n");
    assert_eq!(script("activated", &WITH_TORCH, lines)?, expected);
    Ok(())
}

#[test]
fn after_pytorch_has_loaded_intels_library_both_calls_say_so() -> Result<()> {
    let lines = "import torch, pti_rs
print(torch.kineto.version().decode())
for call in pti_rs.activate, pti_rs.profile().start:
    try: call()
    except RuntimeError as error: print(error)";
    let said = script("too late", &WITH_TORCH, lines)?;
    assert!(said.starts_with("0.17.0\nanother pti_view-0.dll is already loaded"), "{said}");
    let intels = windows::path(WITH_TORCH.0.join("Library/bin/pti_view-0.dll"));
    assert!(said.contains(&format!("another PTI library is loaded, {intels},")), "{said}");
    Ok(())
}

#[test]
fn doctor_names_the_library_that_pytorch_would_get() -> Result<()> {
    let mut doctor = device().command(WITH_TORCH.0.join("Scripts/pti-trace.exe"))?;
    let said = printed(doctor.arg("doctor").arg(windows::path(WITH_TORCH.python())))?;
    let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
    let intels = windows::path(WITH_TORCH.0.join("Library/bin/pti_view-0.dll"));
    for words in [
        format!("package pti-rs {}", dist::VERSION),
        "WARN package intel-pti 0.17.0".into(),
        format!("WARN pti_view-0.dll Intel's 0.17.0, {intels} found by the folders that PyTorch"),
        "To use pti-rs, put this before other imports: > import pti_rs; pti_rs.activate()".into(),
    ] {
        assert!(said.contains(&words), "no {words:?} in {said}");
    }
    Ok(())
}

#[test]
fn ranges_and_a_profile_work_under_the_pti_trace_of_any_installation() -> Result<()> {
    let lines = "import pti_rs, support
with pti_rs.range('main'):
    gpu = support.open_gpu()
    gpu.scramble(1)
    with pti_rs.profile() as p, pti_rs.range('step'):
        gpu.increment(2)
    gpu.scramble(1)
print([(row['name'], row['range']) for row in support.rows(p, 'kernel')])";
    for (name, folder) in
        [("under-wheel", WHEEL.0.join("Scripts")), ("under-zip", PREFIX.join("bin"))]
    {
        let timeline = scratch(&format!("{name}-timeline"))?.join("run.csv");
        let mut command = device().command(folder.join("pti-trace.exe"))?;
        command.args(["run", "-o"]).args([&timeline, &WHEEL.python()].map(windows::path));
        let inner = output_of(name, command.args(["-c", lines]))?;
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
fn a_program_can_end_while_it_records() -> Result<()> {
    let lines = "import pti_rs, support
p = pti_rs.profile().start()
support.open_gpu().increment(1)";
    script("unstopped", &WHEEL, lines).map(drop)
}

#[test]
fn a_missing_gpu_and_an_option_that_windows_lacks_are_named() -> Result<()> {
    let lines = "import pti_rs
try: pti_rs.profile(stacks=True)
except ValueError as error: print(error)
try: pti_rs.profile().start()
except RuntimeError as error: print(error)";
    let mut python = Setup::new(Pti::None, Driver::None).on_windows().command(WHEEL.python())?;
    let said = output_of("no-gpu", python.args(["-c", lines]))?;
    assert!(said.contains("--stacks") && said.contains("found no GPU driver"), "{said}");
    Ok(())
}
