//! Starts Level Zero, and keeps the hooks and the library's threads in step with what clients and
//! subscribers ask for.

mod base;
mod counters;
mod housekeeping;
mod process;
mod start;
mod state;
mod subscriptions;
mod views;
mod watch;

pub use counters::with_metrics;
pub use subscriptions::{change_subscriber, subscribe};
pub use views::*;
pub use watch::sycl_platform_found;
