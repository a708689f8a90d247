//! What `run` does before and after a command, for a program that records itself.
//!
//! `pti_rs.profile()` calls these steps, and so has the same options with the same checks.

use super::options::{Options, Step};
use super::{metric_check, system};
use crate::installation;
use anyhow::Result;
use std::process::ExitCode;

pub fn main(step: Step, options: &Options) -> Result<ExitCode> {
    match step {
        Step::Request => {
            options.check_system()?;
            metric_check::in_another_process(options)?;
            let request = options.request(installation::library()?, "".into(), "profile".into());
            request.variables().for_each(|(name, value)| println!("{name}={}", value.display()));
        }
        Step::NameFrames => {
            system::name_frames(&Vec::from_iter(options.command.iter().map(Into::into)), false)
        }
    }
    Ok(ExitCode::SUCCESS)
}
