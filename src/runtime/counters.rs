//! Starts the counter APIs on top of the runtime.

use super::started;
use super::subscriptions::observe_kernels;
use crate::error::{Error, Result};
use crate::metrics::Metrics;
use once_cell::sync::OnceCell;

pub fn with_metrics<R>(work: impl FnOnce(&'static Metrics) -> Result<R>) -> Result<R> {
    /// Never dropped, so nothing calls the driver while the process ends.
    static METRICS: OnceCell<Metrics> = OnceCell::new();
    let runtime = started()?;
    let start = || Metrics::new(runtime.gpu.driver, observe_kernels);
    runtime.with_driver(|| work(METRICS.get_or_try_init(start)?)).unwrap_or(Err(Error::LoaderGone))
}
