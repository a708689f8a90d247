//! One client's way from an event on any thread to a record in its buffer.

mod additions;
pub mod catch_up;
mod client_time;
mod drain;
mod encode;
pub mod event;
mod external;
mod nodes;
mod outbox;
mod ring;
mod stages;
mod status;
mod writers;

pub use stages::{Pipeline, may_be_behind};
pub use writers::Writers;
