//! Reads what the devices offer to measure, for `doctor` and for `metrics`.

pub mod engines;
pub mod groups;
