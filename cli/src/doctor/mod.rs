//! `pti-trace doctor`: checks each thing that tracing needs, and names a remedy for what is wrong.

mod client;
mod counters;
mod environment;
mod finding;
pub mod program;
mod report;
pub mod self_test;
pub mod stack;
mod system;
pub mod tracing;
pub mod xpti;

pub use system::machine::Machine;

use crate::child_check::Limit;
use anyhow::{Result, ensure};
use finding::Finding;
use report::Report;
use std::{path::PathBuf, process::ExitCode};

/// Check that this machine can trace, and say how to mend what is wrong
///
/// The exit status is 1 if a check fails. Warnings and skipped checks leave it 0.
#[derive(clap::Args)]
pub struct Options {
    /// Also tell which libpti this program, shared library or Python would load
    program: Option<PathBuf>,

    /// Run kernels, and hold the library to its promises on each device
    #[arg(long)]
    self_test: bool,

    /// Test only this device, counted from 0
    #[arg(long, value_name = "NUMBER", requires = "self_test")]
    device: Option<usize>,

    /// Run only these checks, such as `wait-fence`, or families, such as `wait`
    #[arg(long, value_name = "CHECK", requires = "self_test", value_delimiter = ',')]
    #[arg(value_parser = self_test::select)]
    only: Vec<self_test::Selection>,

    #[command(flatten)]
    limit: Limit,
}

pub fn main(options: Options) -> Result<ExitCode> {
    let limit = options.limit;
    let program = options.program.as_deref().map(program::Program::find).transpose()?;
    let mut report = Report::default();
    report.heading("System");
    report.add_all(environment::findings());

    report.heading("Level Zero");
    let stack = stack::check(limit);
    let (machine, has_devices) = (Machine::this(), !stack.devices.is_empty());
    if let (Some(wanted), Some(last)) = (options.device, stack.devices.len().checked_sub(1)) {
        ensure!(wanted <= last, "there is no device {wanted}; the last one is {last}");
    }
    report.add_all(stack.findings);
    report.add_all(machine.gpu_findings(has_devices));

    report.heading("Tracing");
    let can_trace = tracing::check(&mut report, has_devices, limit);
    report.add(xpti::check(limit));

    report.heading("Counters");
    let counters_need_variable = counters::check(&mut report, &machine, has_devices, limit);

    report.heading("Which libpti is loaded");
    report.add_all(program::check(program.as_ref(), limit));

    if options.self_test && !can_trace {
        report.heading("Self-test");
        report.add(Finding::fail("self-test", "nothing was tested", "Mend the failures above."));
    } else if options.self_test {
        let plan = self_test::Plan { only: options.only.concat(), limit, counters_need_variable };
        for (number, name) in stack.devices.iter().enumerate() {
            if options.device.is_none_or(|only| only == number) {
                report.heading(&format!("Self-test of device {number}, {name}"));
                plan.run(&mut report, number);
            }
        }
    }
    report.conclude()
}
