//! `pti-trace metrics`.

use anyhow::{Result, bail};
use std::process::ExitCode;

/// List the hardware counters, and show how busy each engine is
#[derive(clap::Args)]
pub struct Options {}

pub fn main(_: Options) -> Result<ExitCode> {
    bail!("`metrics` is not implemented")
}
