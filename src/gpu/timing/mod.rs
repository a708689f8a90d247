//! Timing one operation: what it is, which event holds its times, and its record.

mod report;

mod pending;

mod audience;
pub mod describe;
mod execution;
mod relay;

pub use audience::{Audience, Interest};
pub use execution::{CollectDepth, Execution, PATIENCE, Poll, WaitedTicket};
pub use pending::{Pending, Submitted, TimeSource};
pub use relay::relay;
pub use report::{History, Reporter};
