//! Work that is built once and may run many times: regular lists and graphs.

mod deferred;
mod graph_copy;
mod graph_run;
mod list_run;
mod recording;
mod step;
mod whole_run;

pub use deferred::report_deferred;
pub use graph_copy::{Branch, GraphCopy};
pub use graph_run::Replay;
pub use recording::{MutableCommand, Prepared, Purpose, Recording};
pub use step::Step;
pub use whole_run::{GRAPH_REPLAY, Markers, WholeRun};
