//! Our events, and how their ticks become times.

pub mod clock;
pub mod probe;
pub mod report;
pub mod stock;
