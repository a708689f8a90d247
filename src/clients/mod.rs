//! The clients, and the way by which any thread hands events and losses to those that want them.

mod client;
pub mod publish;
mod selection;
pub mod wake;

pub use client::Client;
pub use selection::{ApiFilter, ApiGroup};
