//! Broad searches for faults: random programs, failing drivers, load, and outside checkers.

mod checkers;
#[cfg(feature = "all-suites")]
mod fair_device;
mod faults;
mod load;
mod model;
#[cfg(feature = "all-suites")]
mod real_driver;
