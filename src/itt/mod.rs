//! ITT, through which a program names its ranges and pauses its profilers, and oneCCL reports its
//! collectives.

mod clocks;
mod collectives;
mod collector;
mod functions;
mod late;
mod types;
mod views;

pub use collector::adopt;
pub use late::connect as connect_loaded_oneccl;
pub use types::IttGlobal;
pub use views::{count_disconnected_oneccl, follow_ranges, follow_view};
