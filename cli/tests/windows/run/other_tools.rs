//! Programs that have a profiler of their own, or use SYCL or the validation layer.

use super::{STEPS, build_steps, launcher};
use crate::sandbox::{Outcome, Sandbox, Start};
use anyhow::Result;
use workbench::runtimes::Adapter;
use workbench::{Driver, Program, Pti, Setup, assemble_spirv, output_dir, prefix, windows};

fn trace(sandbox: &Sandbox, pti: Pti, program: &str, steps: &str) -> Result<Outcome> {
    let mut command =
        sandbox.program_on(Setup::new(pti, Driver::SoftwareEmptyKernels), launcher()?)?;
    command.args(["run", "-o", "t.csv", program]).args(steps.split_whitespace()).end()
}

fn with_profiler(name: &str, pti: Pti) -> String {
    build_steps(name, |program: Program| program.flag("-DOWN_CLIENT").link_against(pti))
}

#[test]
fn a_profiler_on_our_library_and_the_trace_are_both_whole() -> Result<()> {
    for (name, pti) in [("steps-ours.exe", Pti::Ours), ("steps-ours-old.exe", Pti::OursOld)] {
        let program = with_profiler(name, pti.clone());
        for steps in [
            "open increment 1 profile scramble 2 count increment 3",
            "profile open scramble 2 count increment 4",
        ] {
            let sandbox = Sandbox::new()?;
            let outcome = trace(&sandbox, pti.clone(), &program, steps)?.clean();
            assert!(outcome.stdout.contains("took 2"), "{outcome:#?}");
            assert_eq!(sandbox.table("t.csv")?.kernels(), "4 Increment, 2 Scramble", "{name}");
        }
    }
    Ok(())
}

#[test]
fn a_profiler_on_intels_library_keeps_its_records_and_ends_the_trace() -> Result<()> {
    let (sandbox, program) = (Sandbox::new()?, with_profiler("steps-intel.exe", Pti::Intel));
    let outcome =
        trace(&sandbox, Pti::Intel, &program, "open increment 3 profile scramble 2 count")?;
    assert!(outcome.ok().says("profiler of its own").stdout.contains("took 2"));
    assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment");
    Ok(())
}

#[test]
fn loading_intels_library_leaves_ours_among_the_subscribers() -> Result<()> {
    let linked = with_profiler("steps-intel-idle.exe", Pti::Intel);
    for (program, start) in [(&*STEPS, "load pti_view-1.dll"), (&linked, "")] {
        let (sandbox, steps) =
            (Sandbox::new()?, format!("{start} getenv XPTI_SUBSCRIBERS open increment 3"));
        let list = trace(&sandbox, Pti::Intel, program, &steps)?.clean().stdout;
        for folder in [windows::intel_pti("1.2.0")?, prefix::windows()?.join("bin")] {
            assert!(list.contains(&windows::path(folder.join("pti_view-1.dll"))), "{list}");
        }
        assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment");
    }
    Ok(())
}

#[test]
fn a_program_is_traced_under_the_validation_layer() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.trace_steps("-o t.csv", "open increment 3")?;
    command.env("ZE_ENABLE_VALIDATION_LAYER", "1").env("ZE_ENABLE_PARAMETER_VALIDATION", "1");
    command.end()?.clean();
    assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment");
    Ok(())
}

/// The real runtime, whose adapter has a static loader. PyTorch loads a PTI library before it.
#[test]
fn a_sycl_program_has_its_kernels_and_runtime_calls() -> Result<()> {
    let program = Program::new("run-sycl.exe").source("tests/windows/life/sycl.c").for_windows();
    let module = assemble_spirv("tests/windows/life/kernel.spvasm", "run-sycl.spv")?;
    let files = [program.build()?, module].map(windows::path);
    let foreign = output_dir("windows-prefix трасса, 追跡")?;
    prefix::lay_out_for_windows(&foreign)?;
    for (prefix, pti, dll) in [
        (prefix::windows()?, Pti::None, &["kernel32.dll", "idle"][..]),
        (foreign, Pti::None, &["kernel32.dll", "idle"]),
        (prefix::windows()?, Pti::Intel, &["pti_view-1.dll", "idle"]),
        (prefix::windows()?, Pti::IntelOld("0.17.0"), &["pti_view-0.dll", "idle"]),
        (prefix::windows()?, Pti::Ours, &["pti_view-1.dll"]),
    ] {
        for adapter in Adapter::ALL {
            let (sandbox, case) = (Sandbox::new()?, format!("{prefix:?} {pti:?} {adapter:?}"));
            let setup = Setup::new(pti.clone(), Driver::SoftwareEmptyKernels);
            let setup = setup.with_library_dir(windows::sycl()?);
            let mut command = sandbox.program_on(setup, prefix.join("bin/pti-trace.exe"))?;
            command.envs(adapter.variables()).args(["run", "-o", "t.csv"]).args(&files).args(dll);
            let stdout = command.end()?.clean().stdout;
            assert_eq!(stdout.contains("queue 1, linked"), dll.len() == 1, "{case}: {stdout}");
            let table = sandbox.table("t.csv")?;
            assert_eq!(table.kernels(), "1 ns::Gemm<float, 4ul>", "{case}");
            assert!(table.0.iter().any(|row| row["name"] == "urEnqueueKernelLaunch"), "{case}");
        }
    }
    Ok(())
}
