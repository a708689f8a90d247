//! The clients, and the way by which any thread hands events and losses to those that want them.

pub mod callers;
mod client;
pub mod control;
pub mod publish;
pub mod ranges;
mod rings;
mod selection;
pub mod wake;

pub use client::Client;
pub use selection::{ApiFilter, ApiGroup};
