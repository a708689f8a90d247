//! Starts the counter APIs on top of the runtime.

use super::start::started;
use super::subscriptions::observe_kernels;
use crate::error::{Error, Result};
use crate::metrics::Metrics;

pub fn with_metrics<R>(work: impl FnOnce(&'static Metrics) -> Result<R>) -> Result<R> {
    let runtime = started()?;
    let start = || Metrics::new(runtime.gpu.driver, observe_kernels);
    let work = || work(runtime.metrics.get_or_try_init(start)?);
    runtime.with_driver(work).unwrap_or(Err(Error::LoaderGone))
}
