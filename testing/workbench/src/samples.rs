//! The programs in `samples/`. The demo and the tests both go by this table.

use crate::runtimes::Runtime;
use crate::{Program, Setup, assemble_spirv};
use anyhow::{Context, Result};
use std::{
    path::{Path, PathBuf},
    process::Command,
};

pub struct Sample {
    /// Its folder in `samples/`, and the stem of its files there.
    pub name: &'static str,
    pub kind: Kind,
    /// Text that a good run prints, besides exiting with 0.
    pub prints: &'static [&'static str],
}

/// How a sample is built.
pub enum Kind {
    /// `<name>.c` on Level Zero, with any kernels in `<name>.spvasm`.
    LevelZero,
    /// `<name>.c` around the Level Zero program in `samples/workload.h`.
    Counters,
    /// `<name>.cpp` on a runtime; for OpenMP, `<name>.c`.
    On(Runtime),
}

/// The first is the demo's default.
pub const SAMPLES: &[Sample] = &[
    Sample {
        name: "vec_sqadd",
        kind: Kind::LevelZero,
        prints: &["Kernel: VecSq,", "Kernel: VecAdd,", "Results are correct"],
    },
    Sample {
        name: "callback",
        kind: Kind::LevelZero,
        prints: &[
            "Appended: zeCommandListAppendMemoryFill(M2D),",
            "Completed: zeCommandListAppendMemoryCopy(D2M)",
            "Results are correct",
        ],
    },
    Sample {
        name: "vector_sq_add",
        kind: Kind::On(Runtime::Sycl),
        prints: &[
            "Kernel: VecSq,",
            "Memory Fill: ",
            "Call: urEnqueueKernelLaunch, External id: 2,",
            "Results are correct",
        ],
    },
    Sample {
        name: "dpc_gemm",
        kind: Kind::On(Runtime::Sycl),
        prints: &[
            "Kernel: Gemm,",
            "Driver Call: zeCommandListAppendLaunchKernel,",
            "Overhead: ",
            "Results are correct",
        ],
    },
    Sample {
        name: "dpc_gemm_threaded",
        kind: Kind::On(Runtime::Sycl),
        prints: &["Kernel: Gemm,", "External id: 4,", "Results are correct"],
    },
    Sample {
        name: "omp_vec_add",
        kind: Kind::On(Runtime::OpenMp),
        prints: &["Kernel: __omp_offloading", "Memory Copy: ", "Results are correct"],
    },
    Sample {
        name: "onemkl_gemm",
        kind: Kind::On(Runtime::OneMkl),
        prints: &["Kernel: ", "Call: urEnqueueKernelLaunch,"],
    },
    Sample {
        name: "itt_ccl",
        kind: Kind::On(Runtime::OneCcl),
        prints: &["Communication: allreduce,", "Results are correct"],
    },
    Sample {
        name: "view_record_versioned",
        kind: Kind::On(Runtime::Sycl),
        prints: &["Reading _v2 records", "Engine: ", "Results are correct"],
    },
    Sample {
        name: "metrics_scope",
        kind: Kind::Counters,
        prints: &["Group: ComputeBasic (Simulated", "Kernel: Scramble,", "Results are correct"],
    },
    Sample {
        name: "metrics_perf",
        kind: Kind::Counters,
        prints: &["Group: ComputeBasic (Simulated", "GPU_BUSY: mean", "Results are correct"],
    },
    Sample {
        name: "metrics_iso3dfd_dpcpp",
        kind: Kind::On(Runtime::Sycl),
        prints: &["Group: ComputeBasic (Simulated", "XVE_ACTIVE: mean", "Results are correct"],
    },
    Sample {
        name: "pc_sampling",
        kind: Kind::Counters,
        prints: &[
            "Reason: Active (Simulated",
            "Kernel: Scramble, Active: ",
            "none dropped",
            "Results are correct",
        ],
    },
    Sample {
        name: "engine_activity",
        kind: Kind::Counters,
        prints: &["Engine: compute, Busy: ", "Results are correct"],
    },
    Sample { name: "plain", kind: Kind::Counters, prints: &["Results are correct"] },
];

pub fn find(name: &str) -> Result<&'static Sample> {
    SAMPLES.iter().find(|sample| sample.name == name).with_context(|| {
        let names: Vec<_> = SAMPLES.iter().map(|sample| sample.name).collect();
        format!("there is no sample `{name}`; choose one of: {}", names.join(", "))
    })
}

impl Sample {
    pub fn build(&self) -> Result<PathBuf> {
        self.build_as(self.name, |program| program)
    }

    /// A command for the built `program`, with what its runtime needs.
    pub fn command(&self, setup: Setup, program: &Path) -> Result<Command> {
        match self.kind {
            Kind::LevelZero | Kind::Counters => setup.command(program),
            Kind::On(runtime) => runtime.command(setup, program),
        }
    }

    /// Builds a variant under another name, after `adjust` has had its say.
    pub fn build_as(&self, name: &str, adjust: impl FnOnce(Program) -> Program) -> Result<PathBuf> {
        let file = |extension| format!("samples/{0}/{0}.{extension}", self.name);
        let program = match self.kind {
            Kind::LevelZero => {
                if crate::root().join(file("spvasm")).exists() {
                    assemble_spirv(file("spvasm"), &format!("{name}.spv"))?;
                }
                Program::new(name).source(file("c")).link_loader()
            }
            Kind::Counters => {
                assemble_spirv("samples/workload.spvasm", &format!("{name}.spv"))?;
                Program::new(name).source(file("c")).link_loader().reused()
            }
            Kind::On(runtime) => {
                let extension = if runtime == Runtime::OpenMp { "c" } else { "cpp" };
                runtime.prepare(Program::new(name).source(file(extension)))?
            }
        };
        adjust(program.link_pti()).build()
    }
}
