//! Follows one device through time. Each moment of its span goes to its work or to one cause, so
//! the parts add up.

use super::gaps::{Cause, DeviceTime, Gap, Group, Idle};
use crate::report::analysis::site::Site;
use crate::report::analysis::work::Work;
use crate::report::trace::DeviceId;
use crate::report::trace::Selection;

/// How far a device's times may lie from the host's, and how long submitted work may take to start
/// without waiting for anything.
const SLACK: u64 = 20_000;

/// A longer gap is the host's own work, and not the cost of a launch.
const LONGEST_LAUNCH: u64 = 1_000_000;

/// All of an operation but its times.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Run {
    pub process: usize,
    pub device: DeviceId,
    pub queue: u32,
    pub work: Work,
    pub site: Site,
    pub is_tiny: bool,
    /// It was submitted before its start, as far as the record tells.
    pub has_launch: bool,
    pub is_selected: bool,
}

/// Something that the device's processes are in.
#[derive(Clone, Copy, PartialEq)]
pub enum Activity {
    Compiling,
    Allocating,
    Communicating,
    Waiting,
    /// An operation on another device.
    Elsewhere,
    Recording,
    /// A selected range.
    InRange,
}

const ACTIVITIES: usize = Activity::InRange as usize + 1;

/// A number of operations.
#[derive(Default)]
struct Count {
    all: u64,
    selected: u64,
}

impl Count {
    fn add(&mut self, run: &Run, change: i64) {
        self.all = self.all.saturating_add_signed(change);
        self.selected = self.selected.saturating_add_signed(change * i64::from(run.is_selected));
    }
}

/// The part of a gap with one cause. Its site is that of its longest stretch.
#[derive(Clone, Copy, Default)]
struct Part {
    time: u64,
    longest: u64,
    site: Site,
}

#[derive(Default)]
pub struct Watch {
    device: DeviceId,
    window: (u64, u64),
    has_range: bool,
    pub has_calls: bool,
    /// It runs operations that were left out of the trace.
    pub has_hidden_work: bool,
    time: DeviceTime,
    now: u64,
    /// The operations that have yet to start.
    expected: u64,
    submitted: Count,
    running: Count,
    /// How often each activity is going on, and where it last began.
    activities: [(u32, Site); ACTIVITIES],
    /// The end of the last wait, unless there was a launch since.
    waited: Option<u64>,
    /// The operation that ended last, and when.
    previous: Option<(Run, u64)>,
    /// Time that does not count has passed since then, so the gap is no longer its own.
    was_away: bool,
    /// Work had been submitted when it ended.
    had_backlog: bool,
    /// When the last launch was, and whether it came with others, as those of a graph do.
    last_launch: (u64, bool),
    gap_start: Option<u64>,
    parts: [Part; Cause::ALL.len()],
    /// The last compiling, until a new kernel shows that it was needed.
    compiled: Option<Part>,
    has_run_since_compiling: bool,
}

impl Watch {
    pub fn new(device: DeviceId, selection: &Selection) -> Self {
        let (window, has_range) = ((selection.from, selection.to), selection.has_range());
        Self { device, window, has_range, ..Self::default() }
    }

    /// Announces an operation. All are announced before time begins.
    pub fn expect(&mut self, is_selected: bool) {
        self.expected += 1;
        self.time.operations += u64::from(is_selected);
    }

    pub fn launch(&mut self, time: u64, run: &Run, idle: &mut Idle) {
        self.advance(time, idle);
        self.submitted.add(run, 1);
        self.last_launch = (time, self.last_launch.0 == time);
        self.waited = None;
    }

    /// `is_new` says that the process has not run such work before.
    pub fn start(&mut self, time: u64, run: &Run, is_new: bool, has_freed: bool, idle: &mut Idle) {
        self.advance(time, idle);
        self.close_gap(Some(run), has_freed && !is_new, idle);
        if matches!(run.work, Work::Kernel(_)) {
            self.compiled = self.compiled.filter(|_| !is_new);
            self.has_run_since_compiling = true;
        }
        if run.has_launch {
            self.submitted.add(run, -1);
        } else {
            self.waited = None;
        }
        self.expected -= 1;
        self.running.add(run, 1);
    }

    pub fn end(&mut self, time: u64, run: &Run, idle: &mut Idle) {
        self.advance(time, idle);
        self.running.add(run, -1);
        (self.previous, self.was_away) = (Some((*run, time)), false);
        self.had_backlog = self.submitted.all > 0;
    }

    pub fn change(
        &mut self,
        time: u64,
        activity: Activity,
        site: Site,
        change: i32,
        idle: &mut Idle,
    ) {
        self.advance(time, idle);
        let (count, known) = &mut self.activities[activity as usize];
        // The driver's call may have a stack that the runtime's call around it lacks.
        if change > 0 && (*count == 0 || site.line.is_some()) {
            *known = site;
        }
        *count = count.saturating_add_signed(change);
        if activity == Activity::Waiting && change < 0 {
            self.waited = Some(time);
        }
    }

    pub fn finish(mut self, idle: &mut Idle) {
        self.settle_compiling(idle);
        if self.time.operations > 0 || self.time.span > 0 {
            idle.devices.insert(self.device, self.time);
        }
    }

    fn is(&self, activity: Activity) -> bool {
        self.activities[activity as usize].0 > 0
    }

    /// Accounts for the time since the last change.
    fn advance(&mut self, time: u64, idle: &mut Idle) {
        let start = std::mem::replace(&mut self.now, time).max(self.window.0);
        let length = time.min(self.window.1).saturating_sub(start);
        if length == 0 {
            return;
        }
        // The work of a range, or of a recording, may run after that has ended on the host.
        let is_in_range =
            !self.has_range || self.is(Activity::InRange) || self.submitted.selected > 0;
        let counts = self.running.selected > 0 || self.is(Activity::Recording) && is_in_range;
        if !counts {
            self.close_gap(None, false, idle);
            self.was_away = true;
            self.waited = self.waited.filter(|_| self.is(Activity::Recording));
        } else if self.running.all > 0 {
            self.time.span += length;
            self.time.busy += length;
        } else if let Some((previous, since)) = self.previous.filter(|_| self.expected > 0) {
            self.time.span += length;
            self.gap_start.get_or_insert(start);
            let (cause, site) = self.cause(&previous, since);
            let part = &mut self.parts[cause as usize];
            part.time += length;
            if length > part.longest {
                (part.longest, part.site) = (length, site);
            }
        }
    }

    /// Why the device is idle just now.
    fn cause(&self, previous: &Run, since: u64) -> (Cause, Site) {
        use Activity::*;
        let before = if self.was_away { Site::default() } else { previous.site };
        let site = |activity: Activity| self.activities[activity as usize].1;
        let has_waited = self.waited.is_some_and(|end| end.saturating_add(SLACK) >= since);
        if self.has_hidden_work {
            (Cause::Unknown, before)
        } else if self.submitted.all > 0 {
            (if self.is(Elsewhere) { Cause::Dependency } else { Cause::Latency }, before)
        } else if self.is(Compiling) {
            (Cause::Compiling, site(Compiling))
        } else if self.is(Allocating) {
            (Cause::Allocating, site(Allocating))
        } else if self.is(Communicating) {
            (Cause::Communicating, site(Communicating))
        } else if self.is(Waiting) && self.is(Elsewhere) {
            (Cause::Dependency, site(Waiting))
        } else if self.is(Waiting) || has_waited {
            let is_copys = previous.work.is_copy_to_host() && !self.was_away;
            let is_known = site(Waiting) != Site::default() && !self.was_away;
            (Cause::AfterWait, if is_known && !is_copys { site(Waiting) } else { before })
        } else {
            (if self.has_calls { Cause::SlowLaunch } else { Cause::Unknown }, before)
        }
    }

    /// Books the gap that `next` ends, or that ends with the time that counts.
    fn close_gap(&mut self, next: Option<&Run>, is_steady: bool, idle: &mut Idle) {
        let (Some(start), Some((previous, _))) = (self.gap_start.take(), self.previous) else {
            return;
        };
        let mut parts = std::mem::take(&mut self.parts);
        let (latency, dependency) = (Cause::Latency as usize, Cause::Dependency as usize);
        // Work that was ready, and began only when another queue had finished, waited for that.
        let is_handover = self.had_backlog
            && next.is_some_and(|it| (it.process, it.queue) != (previous.process, previous.queue));
        let moved = match is_handover {
            true => Some((latency, dependency)),
            false => (parts[dependency].time < SLACK).then_some((dependency, latency)),
        };
        if let Some((from, to)) = moved.filter(|&(from, _)| parts[from].time > 0) {
            let moved = std::mem::take(&mut parts[from]);
            parts[to] = Part { time: parts[to].time + moved.time, ..moved };
        }
        let duration = parts.iter().map(|part| part.time).sum();
        let after = Some(previous.work).filter(|_| !self.was_away);
        let is_between_tiny = matches!(after, Some(Work::Kernel(_)))
            && previous.is_tiny
            && !self.last_launch.1
            && duration < LONGEST_LAUNCH;
        let device = self.device;
        for (cause, part) in Cause::ALL.into_iter().zip(parts).filter(|it| it.1.time > 0) {
            let group = Group { device, cause, after, site: part.site, is_steady, is_between_tiny };
            idle.groups.entry(group).or_default().add(part.time);
            if cause == Cause::Compiling {
                self.settle_compiling(idle);
                let earlier = self.compiled.map_or(0, |earlier| earlier.time);
                self.compiled = Some(Part { time: earlier + part.time, ..part });
            }
        }
        let causes = Cause::ALL.into_iter();
        let cause = causes.max_by_key(|&it| parts[it as usize].time).expect("there are causes");
        idle.keep(Gap { device, process: previous.process, start, duration, cause });
    }

    /// Books the last compiling as repeated, if only known kernels have run since.
    fn settle_compiling(&mut self, idle: &mut Idle) {
        if std::mem::take(&mut self.has_run_since_compiling)
            && let Some(part) = self.compiled.take()
        {
            idle.recompiling.entry(part.site).or_default().add(part.time);
        }
    }
}
