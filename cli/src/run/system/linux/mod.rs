//! Running a command on Linux, where the dynamic linker preloads the agent.

mod child;
mod group_signals;
mod no_capture;
mod no_start;
mod preload;
mod stacks;

pub use child::{Ending, run};
pub use no_capture::explain_no_capture;
pub use no_start::advice;
pub use preload::{command, listable as agent_path, listable as library_path};
pub use stacks::name_frames;

pub const NAME: &str = "Linux";
pub const HAS_STACKS: bool = true;
pub const HAS_ONECCL: bool = true;
