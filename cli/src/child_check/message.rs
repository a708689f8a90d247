//! What a child tells its parent, as lines on its standard output.

use serde::{Deserialize, Serialize};

/// Begins a message among whatever else the child and its libraries print.
pub const MARK: &str = "@pti-trace-check ";

/// What a child that has got to its end is doing.
pub const LAST_STAGE: &str = "exiting";

#[derive(Serialize, Deserialize)]
pub enum Message<T> {
    Doing(String),
    Answer(T),
    Error(String),
}
