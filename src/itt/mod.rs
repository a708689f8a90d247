//! ITT, through which a program names its ranges and pauses its profilers, and oneCCL reports its
//! collectives.

mod clocks;
mod collectives;
mod collector;
mod exports;
mod functions;
mod late;
mod types;
mod views;

pub use late::connect as connect_loaded_oneccl;
pub use views::{count_disconnected_oneccl, follow_ranges, follow_view};
