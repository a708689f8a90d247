//! Replays that have finished and whose ticks have been read. Turning a large one into records
//! takes several times as long as the replay's call, so the library's thread does that.

use crate::driver::Ticks;
use crate::filter::Views;
use crate::gpu::device::ListInfo;
use crate::gpu::timing::{Audience, History, Reporter, Submitted};
use crate::loss;
use crate::pipeline::catch_up;
use crate::pipeline::event::{Engine, Operation, Origin};
use parking_lot::Mutex;
use std::sync::Arc;

/// A replay with fewer operations is reported at once.
const FEWEST_DEFERRED: usize = 32;
/// With more operations waiting, the library's thread is behind, and each thread reports its own.
const MOST_DEFERRED: usize = 1 << 18;

/// The operations of one branch of a graph that signal an event of ours, in the order of those events.
pub struct TimedBranch {
    pub info: ListInfo,
    pub operations: Vec<Option<Operation>>,
}

/// It refers to no object of the driver's but the device, so it may outlast the graph and its context.
pub struct FinishedReplay {
    pub branches: Arc<[TimedBranch]>,
    /// For each operation, branch by branch.
    pub ticks: Vec<Option<Ticks>>,
    pub engine: Engine,
    pub origin: Origin,
    pub views: Views,
    pub unfinished_at: u64,
    pub finished_by: u64,
}

static DEFERRED: Mutex<(Vec<FinishedReplay>, usize)> = Mutex::new((Vec::new(), 0));

impl FinishedReplay {
    /// Leaves it to [`report_deferred`], unless someone expects its records by the end of the wait.
    pub fn report_or_defer(self) {
        let is_awaited = Views::COMPLETIONS.is_on() || catch_up::has_small_buffers();
        if self.ticks.len() >= FEWEST_DEFERRED && Views::DEVICE.is_on() && !is_awaited {
            let (replays, operations) = &mut *DEFERRED.lock();
            if *operations < MOST_DEFERRED {
                *operations += self.ticks.len();
                return replays.push(self);
            }
        }
        self.report();
    }

    fn report(&self) {
        let mut ticks = self.ticks.iter();
        for TimedBranch { info, operations } in self.branches.iter() {
            let mut history = History { previous_end: 0, unfinished_at: self.unfinished_at };
            let engine = Engine { ordinal: info.facts.ordinal, ..self.engine };
            Reporter::with(info, |mut reporter| {
                reporter.all_finished_by(self.finished_by);
                for (operation, ticks) in operations.iter().zip(&mut ticks) {
                    let wanted = operation.filter(|it| it.work.view().need_timing(self.views));
                    let Some(operation) = wanted else { continue };
                    let time = self.origin.appended + operation.origin.appended;
                    let origin = Origin { appended: time, ..self.origin };
                    let audience = Audience::of(&operation.work, self.views);
                    let submitted =
                        Submitted { operation: Operation { origin, ..operation }, audience, time };
                    match ticks {
                        Some(ticks) => reporter.report(&submitted, ticks, &engine, &mut history),
                        None => audience.lose(loss::DRIVER_ERROR),
                    }
                }
            });
        }
    }
}

/// When it returns, all that were deferred before the call have been published.
pub fn report_deferred() {
    static REPORTING: Mutex<()> = Mutex::new(());
    let _alone = REPORTING.lock();
    let (replays, _) = std::mem::take(&mut *DEFERRED.lock());
    replays.iter().for_each(FinishedReplay::report);
}
