//! Timing one operation: what it is, which event holds its times, and its record.

mod report;

mod pending;

mod audience;
pub mod describe;
mod execution;
mod relay;

pub use audience::{Audience, Interest};
pub use execution::{Depth, Execution, PATIENCE, Poll, Progress};
pub use pending::{Pending, Source, Submitted};
pub use relay::relay;
pub use report::{History, Reporter};
