//! Work that touches a driver or a PTI library runs in a child process with a time limit, so that
//! a crash or a hang is something to report and not the end of the report.

mod child;
mod message;
mod parent;
mod watch;

pub use child::{answer, conclude, doing, open_library};
pub use parent::{ChildCheck, Limit, Outcome, seconds};
pub use watch::{Ending, watch};
