//! `pti-trace report`.

use anyhow::{Result, bail};
use std::process::ExitCode;

/// Summarise or convert captures
#[derive(clap::Args)]
pub struct Options {}

pub fn main(_: Options) -> Result<ExitCode> {
    bail!("`report` is not implemented")
}
