//! From an event on any thread to a record in the client's buffer.

pub mod catch_up;
pub mod client_time;
pub mod drain;
mod encode;
pub mod event;
mod external;
mod nodes;
mod outbox;
pub mod publish;
mod ring;
pub mod worker;
