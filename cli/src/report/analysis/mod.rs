//! What the records add up to.

pub mod distribution;
