//! Work that runs as it is submitted: immediate lists and queues.

pub mod capture;
pub mod in_flight;
pub mod lane;
