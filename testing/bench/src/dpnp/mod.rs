//! A whole program: `jacobi.py` on dpnp, with small arrays.

use crate::Tracer;
use crate::report::grouped;
use anyhow::{Context, Result, ensure};
use emulated_gpu_control::settings;
use std::process::Command;
use workbench::runtimes::{Runtime, dpnp_python};
use workbench::{Program, Setup, prefix, root};

/// The command for one run, without its numbers of sweeps.
pub fn command(setup: Setup, tracer: Tracer) -> Result<Command> {
    let mut command = if tracer.is_pti_trace() {
        let mut command = Runtime::Sycl2026.command(setup, prefix::pti_trace()?)?;
        command.arg("run").args((tracer == Tracer::Stacks).then_some("--stacks"));
        command.arg("--").arg(dpnp_python()?);
        command
    } else {
        Runtime::Sycl2026.command(setup, dpnp_python()?)?
    };
    if matches!(tracer, Tracer::Intel | Tracer::Ours) {
        let profiler =
            Program::new("bench-profiler.so").source("testing/bench/src/dpnp/profiler.c");
        let profiler = profiler.flag("-shared").flag("-fPIC").link_pti().reused();
        command.env("BENCH_PROFILER", profiler.build()?);
    }
    command.env(settings::GROUND_TRUTH, "1").arg(root().join("testing/bench/src/dpnp/jacobi.py"));
    Ok(command)
}

/// Holds the summary of `pti-trace run` against the script's count of the kernels that ran.
pub fn check_summary(last_sample: &str, summary: &str) -> Result<()> {
    let printed: serde_json::Value = serde_json::from_str(last_sample)?;
    let ran = grouped(printed["kernels"].as_f64().context("the script counts its kernels")?);
    ensure!(summary.contains(&format!(": {ran} kernels")), "{ran} kernels ran");
    Ok(())
}
