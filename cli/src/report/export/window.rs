//! Sorts a process's records by their start, and ties each operation to the call that launched it.
//!
//! A capture is nearly in order, so it is enough to hold the latest records. One that comes too late
//! is given out of order, and an operation whose call has left gets a mark for a launch.

use super::format::Arrow;
use crate::report::trace::launch_time;
use anyhow::Result;
use pti_capture::{Allocation, Call, Free, Operation, Range};
use rustc_hash::FxHashMap;

/// The number of records at which the earlier half leaves the window.
pub const CAPACITY: usize = 1 << 18;

/// How many threads may be executing lists at one time, for the right one to be found.
const CONCURRENT_EXECUTIONS: usize = 8;

#[derive(Clone, Copy)]
pub enum Event {
    Call { call: Call, executes_lists: bool },
    Operation(Operation),
    Range { range: Range, duration: u64 },
    Allocation(Allocation),
    Free(Free),
    Mark { thread: u32, time: u64 },
}

struct Entry {
    event: Event,
    arrow: Option<Arrow>,
}

#[derive(Default)]
pub struct Window {
    entries: Vec<Entry>,
    launches: u64,
    /// The place of the outermost call with each correlation id.
    correlated: FxHashMap<u32, usize>,
    /// The places of the calls that execute lists or graphs.
    executions: Vec<usize>,
    /// The place of the mark for each thread and time.
    marked: FxHashMap<(u32, u64), usize>,
    marks: Vec<Entry>,
}

/// Whether a function runs what earlier calls appended.
pub fn executes_lists(function: &str) -> bool {
    let verbs = [
        "ExecuteCommandLists",
        "AppendCommandLists",
        "AppendGraph",
        "EnqueueCommandBuffer",
        "EnqueueGraph",
    ];
    verbs.iter().any(|verb| function.contains(verb))
}

impl Window {
    pub fn push(
        &mut self,
        event: Event,
        emit: impl FnMut(&Event, Option<Arrow>) -> Result<()>,
    ) -> Result<()> {
        self.entries.push(Entry { event, arrow: None });
        if self.entries.len() < CAPACITY { Ok(()) } else { self.release(CAPACITY / 2, emit) }
    }

    pub fn flush(&mut self, emit: impl FnMut(&Event, Option<Arrow>) -> Result<()>) -> Result<()> {
        self.release(self.entries.len(), emit)
    }

    fn release(
        &mut self,
        count: usize,
        mut emit: impl FnMut(&Event, Option<Arrow>) -> Result<()>,
    ) -> Result<()> {
        // At equal times, a call or range comes before its operations and before what is inside it.
        self.entries.sort_by_cached_key(|entry| match &entry.event {
            Event::Call { call, .. } => (call.start, !call.duration.saturating_add(1)),
            Event::Operation(operation) => (operation.start, u64::MAX),
            Event::Range { range, duration } => (range.start, !duration.saturating_add(1)),
            Event::Allocation(Allocation { time, .. })
            | Event::Free(Free { time, .. })
            | Event::Mark { time, .. } => (*time, 0),
        });
        self.link(count);
        self.marked.clear();
        let mut leaving = self.marks.iter().chain(&self.entries[..count]);
        leaving.try_for_each(|entry| emit(&entry.event, entry.arrow))?;
        self.marks.clear();
        self.entries.drain(..count);
        Ok(())
    }

    /// Gives arrows to the operations whose call is here, and to all of the first `leaving` entries.
    fn link(&mut self, leaving: usize) {
        self.correlated.clear();
        self.executions.clear();
        for place in 0..self.entries.len() {
            match &self.entries[place] {
                Entry { event: Event::Call { call, executes_lists }, .. } => {
                    if call.correlation != 0 {
                        self.correlated.entry(call.correlation).or_insert(place);
                    }
                    self.executions.extend(executes_lists.then_some(place));
                }
                Entry { event: Event::Operation(operation), arrow: None } => {
                    let (thread, time) = (operation.thread, launch_time(operation));
                    let launch = match self.launch_of(operation) {
                        Some(call) => &mut self.entries[call],
                        None if place < leaving && thread != 0 && time != 0 => {
                            let mark =
                                *self.marked.entry((thread, time)).or_insert(self.marks.len());
                            if mark == self.marks.len() {
                                self.marks.push(Entry {
                                    event: Event::Mark { thread, time },
                                    arrow: None,
                                });
                            }
                            &mut self.marks[mark]
                        }
                        None => continue,
                    };
                    self.entries[place].arrow = Some(launch.add_arrow(&mut self.launches));
                }
                _ => {}
            }
        }
    }

    /// Finds the call that launched an operation. The correlation id names the call that appended
    /// an operation. On a regular list or in a graph, another call launches it: the one that was
    /// under way when it was submitted.
    fn launch_of(&self, operation: &Operation) -> Option<usize> {
        let time = launch_time(operation);
        let call = |place: usize| match &self.entries[place].event {
            Event::Call { call, .. } => call,
            _ => unreachable!("only calls are listed"),
        };
        let is_under_way = |place: &usize| {
            time.checked_sub(call(*place).start).is_some_and(|age| age <= call(*place).duration)
        };
        let appender = self.correlated.get(&operation.correlation).copied();
        appender.filter(is_under_way).or_else(|| {
            let begun = self.executions.partition_point(|&place| call(place).start <= time);
            let recent = &self.executions[begun.saturating_sub(CONCURRENT_EXECUTIONS)..begun];
            let under_way = recent.iter().copied().filter(is_under_way);
            under_way.min_by_key(|&place| call(place).thread != operation.thread).or(appender)
        })
    }
}

impl Entry {
    /// Adds an arrow from this call, and gives its head.
    fn add_arrow(&mut self, launches: &mut u64) -> Arrow {
        let (launch, index) = match self.arrow {
            Some(Arrow::Tail { launch, count }) => (launch, count),
            _ => {
                *launches += 1;
                (*launches, 0)
            }
        };
        self.arrow = Some(Arrow::Tail { launch, count: index + 1 });
        Arrow::Head { launch, index }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrows_join_across_the_edge_of_the_window() -> Result<()> {
        let launches = CAPACITY as u64 * 3 / 4;
        let (mut tails, mut heads, mut last_start) = (Vec::new(), 0, 0);
        let mut emit = |event: &Event, arrow| {
            let start = match (event, arrow) {
                (Event::Call { call, .. }, Some(Arrow::Tail { launch, count: 1 })) => {
                    tails.push((launch, call.correlation));
                    call.start
                }
                (Event::Operation(operation), Some(Arrow::Head { launch, index: 0 })) => {
                    assert_eq!(tails[heads], (launch, operation.correlation));
                    heads += 1;
                    operation.start
                }
                _ => panic!("a mark, or a record with the arrow {arrow:?}"),
            };
            assert!(std::mem::replace(&mut last_start, start) <= start);
            Ok(())
        };
        let mut window = Window::default();
        for step in 1..=launches {
            // Each kernel starts a thousand launches late, and its record comes first.
            let (correlation, start, delay) = (step as u32, step * 10, 10_000);
            let kernel = Operation {
                correlation,
                thread: 1,
                start: start + delay,
                since_submit: Some(delay),
                ..Operation::default()
            };
            let call = Call { correlation, thread: 1, start, duration: 5, ..Call::default() };
            window.push(Event::Operation(kernel), &mut emit)?;
            window.push(Event::Call { call, executes_lists: false }, &mut emit)?;
            assert!(window.entries.len() < CAPACITY);
        }
        window.flush(&mut emit)?;
        assert_eq!(heads as u64, launches);
        Ok(())
    }
}
