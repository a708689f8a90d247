//! Goes through the operations, calls and pauses of all processes in the order of time.

use super::calls::{Calls, Function, Role};
use super::idle::{Activity, Idle, Run, Watch};
use super::site::Site;
use super::sorter::Sorter;
use super::work::{TINY, Work};
use crate::report::trace::{DeviceId, Trace, launch_time};
use anyhow::Result;
use indexmap::IndexSet;
use pti_capture::{Call, CallKind, Operation, Record};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// What begins at some time. An entry of the sorter holds the start, the end, and one of these
/// with its index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    /// The index is that of a process.
    Recording,
    /// A selected range. The index is that of a process.
    Range,
    /// The index is into `runs`. It has no end.
    Launch,
    /// The index is into `runs`.
    Run,
    /// The index is into `callers`. A runtime's call is around the driver's call of the same times.
    OuterCall,
    Call,
}

const STEPS: [Step; 6] =
    [Step::Recording, Step::Range, Step::Launch, Step::Run, Step::OuterCall, Step::Call];

/// All of a call but its times.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Caller {
    function: Function,
    site: Site,
    is_selected: bool,
}

pub struct Sweep<'a> {
    trace: &'a Trace<'a>,
    sorter: Sorter<3>,
    runs: IndexSet<Run, FxBuildHasher>,
    callers: IndexSet<Caller, FxBuildHasher>,
    /// The role of each name.
    roles: Vec<Role>,
    calls: Calls,
    watches: Vec<Watch>,
    processes: Vec<Host>,
    /// How many processes count just now, and since when that is so.
    counted: (u32, u64),
    traced: u64,
    idle: Idle,
}

/// A process, as far as the sweep has come.
#[derive(Default)]
struct Host {
    devices: Vec<DeviceId>,
    has_calls: bool,
    omits_work: bool,
    recordings: u32,
    /// How many of the selected ranges are open.
    ranges: u32,
    has_freed: bool,
    has_run: FxHashSet<Work>,
}

impl<'a> Sweep<'a> {
    pub fn new(trace: &'a Trace<'a>) -> Result<Self> {
        let mut sweep = Self {
            trace,
            sorter: Sorter::default(),
            runs: IndexSet::default(),
            callers: IndexSet::default(),
            roles: trace.names.iter().map(|name| Role::of(name)).collect(),
            calls: Calls::default(),
            watches: (0..trace.devices.len()).map(|id| Watch::new(id, &trace.selection)).collect(),
            processes: trace.processes.iter().map(|_| Host::default()).collect(),
            counted: (0, 0),
            traced: 0,
            idle: Idle::default(),
        };
        for (index, process) in trace.processes.iter().enumerate() {
            for (start, end) in process.recorded() {
                sweep.note(start, end, Step::Recording, index)?;
            }
        }
        Ok(sweep)
    }

    fn note(&mut self, start: u64, end: u64, step: Step, index: usize) -> Result<()> {
        self.sorter.add([start, !end, (index as u64) | (step as u64) << 56])
    }

    /// Takes the records in any order.
    pub fn add(&mut self, process: usize, record: &Record, is_selected: bool) -> Result<()> {
        match record {
            Record::Operation(operation) => self.add_operation(process, operation, is_selected),
            Record::Call(call) => self.add_call(process, call, is_selected),
            Record::Omission(_) => {
                self.processes[process].omits_work = true;
                Ok(())
            }
            Record::Range(range) if is_selected && self.trace.selection.has_range() => {
                let end = self.trace.processes[process].range_end(range);
                self.note(range.start, end, Step::Range, process)
            }
            _ => Ok(()),
        }
    }

    fn add_operation(
        &mut self,
        index: usize,
        operation: &Operation,
        is_selected: bool,
    ) -> Result<()> {
        let process = &self.trace.processes[index];
        let work = Work::of(process, operation);
        let Some((work, device)) = work.zip(process.device_of_queue(operation.queue)) else {
            return Ok(());
        };
        let (launch, start) = (launch_time(operation), operation.start);
        let run = Run {
            process: index,
            device,
            queue: operation.queue,
            work,
            site: Site { path: process.path(operation.range), line: process.line_of(operation) },
            is_tiny: operation.duration < TINY,
            has_launch: launch != 0 && launch < start,
            is_selected,
        };
        let (id, is_new) = self.runs.insert_full(run);
        if is_new && !self.processes[index].devices.contains(&device) {
            self.processes[index].devices.push(device);
        }
        self.calls.habits.entry((index, operation.thread)).or_default().0 += 1;
        self.watches[device].expect(is_selected);
        if run.has_launch {
            self.note(launch, launch, Step::Launch, id)?;
        }
        self.note(start, start.saturating_add(operation.duration), Step::Run, id)
    }

    fn add_call(&mut self, index: usize, call: &Call, is_selected: bool) -> Result<()> {
        let process = &self.trace.processes[index];
        let (kind, name) = (call.kind(), process.name(call.name));
        let role = match kind {
            CallKind::Wait => Role::Wait,
            CallKind::Communication => Role::Collective,
            _ => self.roles[name],
        };
        self.processes[index].has_calls = true;
        self.calls.count += u64::from(is_selected);
        if role == Role::Wait {
            self.calls.habits.entry((index, call.thread)).or_default().1 += 1;
        }
        if is_selected && role == Role::Collective {
            let traffic = self.calls.collectives.entry((index, name)).or_default();
            traffic.add(call.duration, call.bytes_sent);
        }
        let site = match role {
            Role::Other if !is_selected => return Ok(()),
            Role::Other => Site::default(),
            _ => Site::of(process, call.range, call.stack),
        };
        let function = Function { thread: (index, call.thread), kind, name, role };
        let id = self.callers.insert_full(Caller { function, site, is_selected }).0;
        let is_inner = matches!(kind, CallKind::Driver | CallKind::Wait);
        let step = if is_inner { Step::Call } else { Step::OuterCall };
        self.note(call.start, call.start.saturating_add(call.duration), step, id)
    }

    /// Gives the idle time, the calls and the traced time.
    pub fn run(mut self) -> Result<(Idle, Calls, u64)> {
        for host in &self.processes {
            for &device in &host.devices {
                self.watches[device].has_calls |= host.has_calls;
                self.watches[device].has_hidden_work |= host.omits_work;
            }
        }
        let mut ends = BinaryHeap::new();
        std::mem::take(&mut self.sorter).drain(|[start, end, tag]| {
            while let Some(&Reverse((time, step, index))) = ends.peek()
                && time <= start
            {
                ends.pop();
                self.end(time, step, index);
            }
            let (step, index) = (STEPS[(tag >> 56) as usize], (tag << 8 >> 8) as usize);
            if self.begin(start, !end, step, index) {
                ends.push(Reverse((!end, step, index)));
            }
        })?;
        while let Some(Reverse((time, step, index))) = ends.pop() {
            self.end(time, step, index);
        }
        self.calls.finish();
        self.watches.into_iter().for_each(|watch| watch.finish(&mut self.idle));
        self.idle.finish();
        Ok((self.idle, self.calls, self.traced))
    }

    /// Gives whether its end matters too.
    fn begin(&mut self, time: u64, end: u64, step: Step, index: usize) -> bool {
        match step {
            Step::Recording | Step::Range => self.switch(time, step, index, 1),
            Step::Launch => {
                let run = &self.runs[index];
                self.watches[run.device].launch(time, run, &mut self.idle);
                return false;
            }
            Step::Run => {
                let run = self.runs[index];
                let host = &mut self.processes[run.process];
                let is_new = host.has_run.insert(run.work);
                self.watches[run.device].start(time, &run, is_new, host.has_freed, &mut self.idle);
                self.tell_others(time, &run, 1);
            }
            Step::OuterCall | Step::Call => {
                let caller = self.callers[index];
                if caller.is_selected {
                    self.calls.enter(caller.function, time, end);
                }
                let Some(activity) = self.activity(caller.function) else { return false };
                let process = caller.function.thread.0;
                self.processes[process].has_freed |= caller.function.role == Role::Free;
                self.tell(time, process, activity, caller.site, 1);
            }
        }
        true
    }

    fn end(&mut self, time: u64, step: Step, index: usize) {
        match step {
            Step::Recording | Step::Range => self.switch(time, step, index, -1),
            Step::Launch => {}
            Step::Run => {
                let run = self.runs[index];
                self.watches[run.device].end(time, &run, &mut self.idle);
                self.tell_others(time, &run, -1);
            }
            Step::OuterCall | Step::Call => {
                let Caller { function, site, .. } = self.callers[index];
                if let Some(activity) = self.activity(function) {
                    self.tell(time, function.thread.0, activity, site, -1);
                }
            }
        }
    }

    /// A runtime's helper threads wait and free all the time, which holds up no launch. One that
    /// compiles does.
    fn activity(&self, function: Function) -> Option<Activity> {
        let (process, id) = function.thread;
        let is_helper = || {
            id != self.trace.processes[process].input.writer.pid
                && !self.calls.is_launcher(function.thread)
        };
        match function.role {
            Role::Other => None,
            Role::Compile => Some(Activity::Compiling),
            Role::Collective => Some(Activity::Communicating),
            _ if is_helper() => None,
            Role::Allocate | Role::Free => Some(Activity::Allocating),
            Role::Wait => Some(Activity::Waiting),
        }
    }

    fn tell(&mut self, time: u64, process: usize, activity: Activity, site: Site, change: i32) {
        for &device in &self.processes[process].devices {
            self.watches[device].change(time, activity, site, change, &mut self.idle);
        }
    }

    fn tell_others(&mut self, time: u64, run: &Run, change: i32) {
        for &device in self.processes[run.process].devices.iter().filter(|&&it| it != run.device) {
            let watch = &mut self.watches[device];
            watch.change(time, Activity::Elsewhere, run.site, change, &mut self.idle);
        }
    }

    /// Opens or closes a recording or a selected range.
    fn switch(&mut self, time: u64, step: Step, process: usize, change: i32) {
        let (selection, host) = (&self.trace.selection, &mut self.processes[process]);
        let counts =
            |host: &Host| host.recordings > 0 && (host.ranges > 0 || !selection.has_range());
        let counted_before = counts(host);
        let (count, activity) = match step {
            Step::Recording => (&mut host.recordings, Activity::Recording),
            _ => (&mut host.ranges, Activity::InRange),
        };
        *count = count.saturating_add_signed(change);
        let (processes, since) = self.counted;
        if processes > 0 {
            self.traced += time.min(selection.to).saturating_sub(since.max(selection.from));
        }
        self.counted = (processes + u32::from(counts(host)) - u32::from(counted_before), time);
        self.tell(time, process, activity, Site::default(), change);
    }
}
