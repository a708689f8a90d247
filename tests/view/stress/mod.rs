//! Broad searches for faults: random programs, failing drivers, load, and outside checkers.

mod checkers;
mod faults;
mod load;
mod model;
#[cfg(feature = "all-suites")]
mod real_driver;
