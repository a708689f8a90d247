//! Each rule finds its fault in a real program, and is silent once the fault is mended.

use super::sandbox::{Outcome, PROGRAMS, Sandbox, Start};
use anyhow::Result;
use std::path::PathBuf;
use std::sync::LazyLock;
use workbench::{Driver, Program, assemble_spirv};

static FAULTS: LazyLock<PathBuf> = LazyLock::new(|| {
    assemble_spirv(format!("{PROGRAMS}/faults.spvasm"), "faults.spv").unwrap();
    Program::new("faults").source(format!("{PROGRAMS}/faults.c")).link_loader().build().unwrap()
});

/// Runs `faults.c`. Its operations run inside their calls, so no other thread's luck makes gaps.
fn run(driver: Driver, kernel_ns: u64, options: &str, arguments: &[&str]) -> Result<Outcome> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.run_on(driver, options)?;
    command
        .env("SOFT_DEVICE_ENGINE", "on_append")
        .env("SOFT_DEVICE_KERNEL_NS", kernel_ns.to_string());
    Ok(command.arg(&*FAULTS).args(arguments).end()?.clean())
}

/// Gives the findings of the faulty run, which has `text` where the mended run lacks it.
fn check(driver: Driver, kernel_ns: u64, fault: &str, text: &str) -> Result<Outcome> {
    run(driver, kernel_ns, "--table findings", &[fault, "mended"])?.lacks(text);
    Ok(run(driver, kernel_ns, "--table findings", &[fault])?.says(text))
}

const EMPTY: Driver = Driver::SoftwareEmptyKernels;
const MILLISECOND: u64 = 1_000_000;

#[test]
fn a_round_trip_in_a_loop() -> Result<()> {
    check(EMPTY, MILLISECOND, "round_trip", "round trips to the host")?
        .says("after 9 copies to the host. Do that work on the GPU")
        .lacks("take turns");
    Ok(())
}

#[test]
fn transfers_from_pageable_memory() -> Result<()> {
    check(EMPTY, 0, "pageable", "pageable memory")?
        .says("10 large copies moved 336 MB. Use pinned");
    Ok(())
}

#[test]
fn tiny_kernels() -> Result<()> {
    check(EMPTY, 0, "tiny_kernels", "kernels are tiny")?.says("as a graph");
    Ok(())
}

#[test]
fn compiling_in_steady_state() -> Result<()> {
    check(Driver::Software, 0, "recompiling", "Compiling goes on")?
        .says("for it 9 times")
        .lacks("first use");
    Ok(())
}

#[test]
fn compiling_at_the_first_use() -> Result<()> {
    check(Driver::Software, 0, "first_compiling", "at their first use")?.lacks("steady state");
    Ok(())
}

#[test]
fn allocating_in_steady_state() -> Result<()> {
    check(EMPTY, 0, "allocating", "Allocating goes on")?.says("waited 99 times");
    Ok(())
}

#[test]
fn register_spills() -> Result<()> {
    check(EMPTY, 10 * MILLISECOND, "spills", "spill registers")?
        .says("Spilling, which spills 640 B");
    Ok(())
}

#[test]
fn work_that_is_too_small() -> Result<()> {
    check(EMPTY, 10 * MILLISECOND, "small_work", "too small for the GPU")?
        .says("Step, which has work for");
    Ok(())
}

#[test]
fn a_wait_in_each_step() -> Result<()> {
    check(EMPTY, MILLISECOND, "waiting", "take turns")?.says("after 9 waits").lacks("round trips");
    Ok(())
}

#[test]
fn a_host_that_does_not_keep_up() -> Result<()> {
    check(EMPTY, MILLISECOND, "host_code", "does not keep up")?.says("out of work 9 times");
    Ok(())
}

#[test]
fn a_healthy_run_says_so() -> Result<()> {
    run(EMPTY, 10 * MILLISECOND, "", &["host_code", "mended"])?.says("No fault was found");
    Ok(())
}

#[test]
fn gaps_that_the_options_have_made_get_no_cause() -> Result<()> {
    for options in ["--exclude-kernel Step", "--views memory,sync"] {
        let outcome = run(EMPTY, MILLISECOND, options, &["round_trip"])?;
        outcome.says("GPU 0 not recorded 9 ").says("cannot tell why").lacks("round trips");
    }
    Ok(())
}

#[cfg(feature = "all-suites")]
#[test]
fn a_rank_that_the_other_waits_for() -> Result<()> {
    use workbench::runtimes::{Runtime, mpiexec};
    use workbench::{Pti, Setup, prefix};

    let program = Program::new("run-ranks").source(format!("{PROGRAMS}/ranks.cpp"));
    let program = Runtime::OneCcl.prepare(program.link_loader())?.build()?;
    let run = |arguments: &[&str]| {
        let sandbox = Sandbox::new()?;
        let mut command =
            Runtime::OneCcl.command(Setup::new(Pti::None, EMPTY), prefix::pti_trace()?)?;
        command.env("I_MPI_HYDRA_IFACE", "lo").env("I_MPI_PIN", "0");
        let mut command = sandbox.run_with(command, "");
        command.arg(mpiexec()?).args(["-launcher", "fork", "-hosts", "127.0.0.1", "-n", "2"]);
        anyhow::Ok(command.arg(&program).args(arguments).end()?.clean().says("allreduce 8 "))
    };
    run(&[])?.says("The others wait for rank 1");
    run(&["mended"])?.lacks("wait for rank");
    Ok(())
}

#[cfg(feature = "all-suites")]
#[test]
fn the_copy_in_a_dpnp_loop_leads_the_summary_with_its_line() -> Result<()> {
    use workbench::runtimes::{Runtime, dpnp_python};
    use workbench::{Pti, Setup, prefix, root};

    let script = root().join("samples/jacobi.py");
    let run = |options: &str, arguments: &[&str]| {
        let sandbox = Sandbox::new()?;
        let setup = Setup::new(Pti::None, Driver::Software);
        let mut command =
            sandbox.run_with(Runtime::Sycl2026.command(setup, prefix::pti_trace()?)?, options);
        command.env("COLUMNS", "400").arg(dpnp_python()?).arg(&script).args(arguments);
        anyhow::Ok(command.end()?.clean())
    };
    let leading = |outcome: &Outcome| {
        let findings = outcome.stderr.lines().skip_while(|line| !line.is_empty()).skip(1);
        findings.map(str::to_owned).find(|line| !line.contains("at their first use")).unwrap()
    };
    let plain = run("", &[])?.says("copy_cast_generic_kernel").lacks("__pf_kernel_wrapper");
    assert!(
        leading(&plain).contains("round trips to the host: the GPU sat idle after 39"),
        "{plain:?}"
    );
    assert!(plain.stderr.lines().count() <= 40, "{}", plain.stderr);

    let source = std::fs::read_to_string(&script)?;
    let line = source.lines().position(|line| line.contains("dpnp.asnumpy(")).unwrap() + 1;
    let traced = run("--stacks", &[])?;
    assert!(
        leading(&traced).contains(&format!("host, above all at jacobi.py:{line}.")),
        "{traced:?}"
    );

    run("--table findings", &["--on-device"])?.lacks("round trips");
    Ok(())
}
