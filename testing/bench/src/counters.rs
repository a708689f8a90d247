//! What hardware counters cost. Each measurement is long and hardly varies, so it runs once.

use crate::report::Table;
use anyhow::Result;
use soft_device_control::settings;
use workbench::process::stdout_of;
use workbench::{Driver, Program, Pti, Setup, assemble_spirv};

const PROGRAM: &str = "bench-counters";
const UNDER_DEFAULT_LIMIT: &str = "results held: at most 512 MiB";

pub struct Measurement {
    pub name: &'static str,
    title: &'static str,
    /// For `counters.c`.
    arguments: &'static [&'static str],
    /// `PTIX_METRICS_MEMORY_MIB`.
    limit_mib: Option<&'static str>,
    beside_intel: bool,
    target: &'static str,
}

const fn memory(
    name: &'static str,
    title: &'static str,
    arguments: &'static [&'static str],
    target: &'static str,
) -> Measurement {
    Measurement { name, title, arguments, limit_mib: None, beside_intel: false, target }
}

pub const ALL: &[Measurement] = &[
    Measurement {
        name: "counters-cpu",
        title: "Sampling `ComputeBasic` each millisecond",
        arguments: &["cpu"],
        limit_mib: None,
        beside_intel: true,
        target: "under 2%",
    },
    memory("counters-hour-kept", "An hour, kept", &["hour", "kept"], UNDER_DEFAULT_LIMIT),
    memory("counters-hour-read", "An hour, read", &["hour", "read"], "none dropped"),
    memory(
        "counters-kernels-kept",
        "A million kernels, kept",
        &["kernels", "kept"],
        UNDER_DEFAULT_LIMIT,
    ),
    memory(
        "counters-kernels-read",
        "A million kernels, read",
        &["kernels", "read"],
        "none dropped",
    ),
    Measurement {
        limit_mib: Some("16"),
        ..memory(
            "counters-kernels-limited",
            "A million kernels, in 16 MiB",
            &["kernels", "kept"],
            "an error at the limit",
        )
    },
];

/// Runs the measurements whose names contain `filter`. Without any, there is no table.
pub fn table(filter: &str) -> Result<Option<Table>> {
    let chosen: Vec<_> =
        ALL.iter().filter(|measurement| measurement.name.contains(filter)).collect();
    if chosen.is_empty() {
        return Ok(None);
    }
    assemble_spirv("samples/workload.spvasm", &format!("{PROGRAM}.spv"))?;
    let program =
        Program::new(PROGRAM).source("testing/bench/src/counters.c").link_pti().link_loader();
    // Intel's library lacks the `ptix` functions, which its one measurement does not call.
    let program = program.flag("-Wl,-z,lazy").build()?;
    let headings = ["Hardware counters", "Intel", "pti-rs", "Target"];
    let mut table = Table::new("On the software device", &headings);
    for Measurement { name, title, arguments, limit_mib, beside_intel, target } in chosen {
        eprintln!("Measuring {name}");
        let run = |pti| {
            let mut command = Setup::new(pti, Driver::SoftwareEmptyKernels).command(&program)?;
            command.env(settings::ENGINE, "on_sync").env(settings::GROUND_TRUTH, "0");
            stdout_of(
                command
                    .args(*arguments)
                    .envs(limit_mib.map(|mib| ("PTIX_METRICS_MEMORY_MIB", mib))),
            )
        };
        let intels = beside_intel.then(|| run(Pti::Intel)).transpose()?.unwrap_or_default();
        // Intel's library writes its log to the same stream.
        let intels = intels.lines().last().unwrap_or_default();
        table.push([title, intels, run(Pti::Ours)?.trim(), target].map(str::to_owned));
    }
    Ok(Some(table))
}
