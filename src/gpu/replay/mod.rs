//! Work that is built once and may run many times: regular lists and graphs.

mod finished;
mod graph_copy;
mod list_run;
mod recording;
mod step;
mod whole_run;

pub use finished::report_deferred;
pub use graph_copy::{Branch, GraphCopy, Replay};
pub use recording::{MutableCommand, Prepared, Purpose, Recording};
pub use step::Step;
pub use whole_run::{GRAPH_REPLAY, Markers, WholeRun};
