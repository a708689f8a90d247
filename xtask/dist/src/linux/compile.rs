//! Builds the shipped packages.

use crate::cargo::{self, Built};
use anyhow::Result;
use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

const TARGET: &str = "x86_64-unknown-linux-gnu";

pub enum Toolchain {
    /// The machine's own compilers.
    Local,
    /// The `gcc` of an old glibc.
    Portable(PathBuf),
}

impl Toolchain {
    pub fn cc(&self) -> Command {
        Command::new(match self {
            Self::Local => Path::new("cc"),
            Self::Portable(gcc) => gcc,
        })
    }

    fn cargo_build(&self) -> Command {
        let mut command = cargo::build_for(TARGET);
        if let Self::Portable(gcc) = self {
            let mut flags = vec![format!("-Clinker={}", gcc.display())];
            flags.extend(env::home_dir().map(|h| format!("--remap-path-prefix={}=~", h.display())));
            command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
            command.env(format!("CC_{TARGET}"), gcc);
        }
        command
    }
}

pub fn all(toolchain: &Toolchain) -> Result<Built> {
    cargo::run(|| Ok(toolchain.cargo_build()), &cargo::RELEASE)
}
