//! Timing one operation: what it is, which event holds its times, and its record.

pub mod describe;
mod execution;
mod pending;
mod relay;
mod report;

pub use execution::{Depth, Execution, PATIENCE, Poll, Progress};
pub use pending::{Audience, Pending, Source, Submitted};
pub use relay::relay;
pub use report::{History, Reporter};
