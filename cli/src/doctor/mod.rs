//! `pti-trace doctor`.

use anyhow::{Result, bail};
use std::process::ExitCode;

/// Check that this machine can trace
#[derive(clap::Args)]
pub struct Options {}

pub fn main(_: Options) -> Result<ExitCode> {
    bail!("`doctor` is not implemented")
}
