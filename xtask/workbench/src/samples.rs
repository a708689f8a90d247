//! The programs in `samples/`. The demo and the tests both go by this table.

use crate::{Program, assemble_spirv};
use anyhow::{Context, Result};
use std::path::PathBuf;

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
        };
        adjust(program.link_pti()).build()
    }
}
