//! `pti-trace run`.

use anyhow::{Result, bail};
use std::process::ExitCode;

/// Trace a program, and summarise what it did on the GPU
#[derive(clap::Args)]
pub struct Options {}

pub fn main(_: Options) -> Result<ExitCode> {
    crate::installation::library()?;
    crate::installation::agent()?;
    bail!("`run` is not implemented")
}
