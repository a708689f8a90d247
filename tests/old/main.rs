//! `libpti_view.so.0`, for programs built against PTI 0.13 to 0.17. Its counters are tested in
//! `tests/metrics`, and its records under SYCL in `tests/runtime`.

#[cfg(unix)]
mod exports;
mod functions;
mod hybrid;
#[cfg(unix)]
mod loading;
mod records;

use harness::prelude::*;
use workbench::packages::OLD_PTI_RELEASES;

const LAST_RELEASE: &str = "0.17.0";

/// Compares ours with each of Intel's old releases.
fn compare_old(body: impl Fn(&Probe)) {
    for release in OLD_PTI_RELEASES {
        case().old(release).compare(&body);
    }
}
