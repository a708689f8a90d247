//! Running a command on Windows, where the agent is loaded into each new process from outside.

mod advice;
mod child;
mod command;
mod console;
mod paths;

pub use advice::{advice, explain_no_capture};
pub use child::{Ending, run};
pub use command::command;
pub use paths::{agent_path, library_path};

pub const NAME: &str = "Windows";
pub const HAS_STACKS: bool = false;
pub const HAS_ONECCL: bool = false;

/// Does nothing, since captures have no stacks here.
pub fn name_frames(_captures: &[std::path::PathBuf], _may_still_run: bool) {}
