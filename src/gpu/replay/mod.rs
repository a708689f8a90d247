//! Work that is built once and may run many times: regular lists and graphs.

mod graph_replay;

mod deferred;

mod graph_run;
mod recording;

mod graph_copy;
mod list_run;

mod requery;
mod step;
mod whole_run;

pub use deferred::report_deferred;
pub use graph_copy::{Branch, GraphCopy};
pub use graph_replay::Replay;
pub use recording::{MutableCommand, Prepared, Recording, RecordingKind};
pub use requery::{Correction, Requery};
pub use step::Step;
pub use whole_run::{GRAPH_REPLAY, Markers, WholeRun};
