//! Replays that have finished and are not yet reported. Turning a large one into records takes
//! several times as long as the replay's call, so the library's thread does that.

use super::graph_run::GraphRun;
use crate::clients::wake;
use crate::demand::Views;
use crate::pipeline::catch_up;
use crate::subscribers::Needs;
use parking_lot::Mutex;

/// The size from which a replay is deferred. A smaller one is reported at once.
const FEWEST_OPERATIONS: usize = 32;
/// The most operations that wait. With more, the library's thread is behind, and each thread
/// reports its own.
const MOST_OPERATIONS: usize = 1 << 16;

/// The replays, and the number of their operations.
static DEFERRED: Mutex<(Vec<GraphRun>, usize)> = Mutex::new((Vec::new(), 0));

/// Leaves a replay to the library's thread, or reports it at once if someone expects its records by
/// the end of the program's wait.
pub(super) fn report_or_defer(run: GraphRun) {
    let is_awaited =
        Needs::COMPLETIONS.is_on() || catch_up::with_small_buffers().meets(Views::DEVICE.clients());
    if run.saved_times() >= FEWEST_OPERATIONS && Views::DEVICE.is_on() && !is_awaited {
        let (runs, operations) = &mut *DEFERRED.lock();
        if *operations < MOST_OPERATIONS {
            *operations += run.saved_times();
            if runs.is_empty() {
                wake::housekeeper();
            }
            return runs.push(run);
        }
    }
    run.report();
}

/// Reports the deferred replays. When it returns, all that were deferred before the call have been
/// published, and hold no copy.
pub fn report_deferred() {
    static REPORTING: Mutex<()> = Mutex::new(());
    let _alone = REPORTING.lock();
    let (runs, _) = std::mem::take(&mut *DEFERRED.lock());
    runs.into_iter().for_each(GraphRun::report);
}
