//! Where each device's time went: into work, or into gaps, each moment of which has one cause.

mod gaps;
mod watch;

pub use gaps::*;
pub(super) use watch::{Activity, Run, Watch};
