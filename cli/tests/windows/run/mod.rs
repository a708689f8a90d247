//! `pti-trace run`, from the command line to the files, on the software device.

mod children;
mod endings;
mod options;
mod other_tools;
mod switching;
mod termination;

use crate::sandbox::{Outcome, Sandbox, Start};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use workbench::{Driver, Program, Pti, Setup, assemble_spirv, prefix, windows};

/// `steps.c`, which takes the steps that its arguments name, by its path on Windows.
static STEPS: LazyLock<String> = LazyLock::new(|| build_steps("steps.exe", |plain| plain));

fn build_steps(name: &str, adjust: impl FnOnce(Program) -> Program) -> String {
    let program = Program::new(name).source("cli/tests/windows/run/steps.c").link_loader();
    windows::path(adjust(program.flag("-municode")).for_windows().build().unwrap())
}

impl Sandbox {
    /// A Windows program that runs here, with all that [`STEPS`] needs.
    fn program(&self, program: impl AsRef<Path>) -> Result<Command> {
        self.program_on(Setup::new(Pti::None, Driver::SoftwareEmptyKernels), program)
    }

    fn program_on(&self, setup: Setup, program: impl AsRef<Path>) -> Result<Command> {
        static KERNELS: LazyLock<PathBuf> =
            LazyLock::new(|| assemble_spirv("samples/workload.spvasm", "steps.exe.spv").unwrap());
        // Not with the sandbox's `TMPDIR`, where Wine would start a second server for its prefix.
        let mut command = setup.on_windows().command(program)?;
        command.current_dir(self.path(""));
        command.env("WORKLOAD", windows::path(KERNELS.with_extension("")));
        Ok(command)
    }

    /// [`STEPS`], after it has set `TMP` to the sandbox's. Wine sets that itself for a first process.
    fn with_own_tmp(&self) -> Result<Command> {
        let mut command = self.program(&*STEPS)?;
        command.args(["putenv", &format!("TMP={}", windows::path(&self.temporary))]);
        Ok(command)
    }

    /// `pti-trace.exe run OPTIONS --`, ready for the command.
    fn trace(&self, options: &str) -> Result<Command> {
        let mut command = self.program(launcher()?)?;
        command.arg("run").args(options.split_whitespace()).arg("--");
        Ok(command)
    }

    fn trace_steps(&self, options: &str, steps: &str) -> Result<Command> {
        let mut command = self.trace(options)?;
        command.arg(&*STEPS).args(steps.split_whitespace());
        Ok(command)
    }

    fn report_of(&self, captures: &str) -> Result<Outcome> {
        self.program(launcher()?)?.args(["report", captures]).end()
    }
}

fn launcher() -> Result<PathBuf> {
    Ok(prefix::windows()?.join("bin/pti-trace.exe"))
}

/// The command line of [`STEPS`] with these steps.
fn line(steps: &str) -> String {
    format!("\"{}\" {steps}", *STEPS)
}

/// The command line of `pti-trace.exe` with these arguments.
fn launcher_line(arguments: &str) -> Result<String> {
    Ok(format!("\"{}\" {arguments}", windows::path(launcher()?)))
}
