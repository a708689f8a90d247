//! The taker of stacks.

pub use pti_stacks::{Definitions, Walker};

/// The libraries that lie between the program and every stack that is taken.
const HIDDEN: &[&str] =
    &["libpti_view", "libpti_trace_agent", "libze_loader", "libze_tracing_layer"];

pub fn stack_walker() -> Option<(Walker, Definitions)> {
    Some(Walker::new(HIDDEN))
}
