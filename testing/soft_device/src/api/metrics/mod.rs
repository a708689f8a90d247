//! The metric functions of the tools API.

mod calculation;
mod groups;
mod programmable;
mod queries;
mod streamers;
mod tracers;

pub use {calculation::*, groups::*, programmable::*, queries::*, streamers::*, tracers::*};

use super::prelude::*;
use crate::config::Metrics;
use std::sync::Arc;

/// For what the specification has and Intel's driver does not.
pub(super) fn beyond_todays_driver() -> Outcome {
    supported(CONFIG.metrics == Metrics::Full)
}

fn warn_if(dropped: bool) -> Outcome {
    require(!dropped, ZE_RESULT_WARNING_DROPPED_DATA)
}

/// Appends something that the device does between two commands.
fn append_probe(
    list: Ref<List>,
    signal: SignalEvent,
    waits: Events,
    probe: impl Fn() + Send + Sync + 'static,
) -> Outcome {
    list.append(Call::new(Operation::Probe(Arc::new(probe)), signal, waits), || None)
}
