//! Starts the counter APIs on top of the runtime.

use super::started;
use super::subscriptions::observe_kernels;
use crate::error::{Error, Result};
use crate::metrics::Metrics;
use once_cell::sync::OnceCell;

/// Never dropped, so nothing calls the driver while the process ends.
static METRICS: OnceCell<Metrics> = OnceCell::new();

pub fn with_metrics<R>(work: impl FnOnce(&'static Metrics) -> Result<R>) -> Result<R> {
    let runtime = started()?;
    let start = || Metrics::new(runtime.gpu.driver, observe_kernels);
    runtime.with_driver(|| work(METRICS.get_or_try_init(start)?)).unwrap_or(Err(Error::LoaderGone))
}

/// Frees the queries of stopped collections that the device is done with, and says whether others
/// are still to end. It calls the driver.
pub(super) fn free_leftover_queries() -> bool {
    METRICS.get().is_some_and(|metrics| metrics.scopes.free_leftovers())
}

/// Gives up the hooks once those queries are gone. Call it with no lock held.
pub(super) fn release_hooks() {
    METRICS.get().into_iter().for_each(Metrics::release_hooks);
}
