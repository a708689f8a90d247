//! The commands of one queue or immediate list, which start in order.

use super::{Command, KERNEL_NS, Operation, Times, is_halted, mark_ready, printf, truth, wait};
use crate::clock::Clock;
use crate::config::CONFIG;
use crate::counters::totals::Work;
use crate::counters::{self, Site};
use crate::system::host_ns;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::*};
use std::time::Duration;

/// Sleeping is too coarse for times below this.
const SPIN_NS: u64 = 100_000;
/// How long a cache flush takes.
const FLUSH_NS: u64 = 20_000;

#[repr(align(128))]
pub struct Lane {
    pub handle: usize,
    pub device: usize,
    clock: &'static Clock,
    site: Site,
    inbox: Mutex<VecDeque<Command>>,
    submitted: AtomicU64,
    /// Held by the thread that executes.
    runner: Mutex<Runner>,
    completed: AtomicU64,
    /// The earliest position that a sleeping thread waits for.
    wanted: AtomicU64,
    /// It is among the ready lanes.
    pub(super) listed: AtomicBool,
    /// Its next command waits for an event, whose signal will make it ready.
    pub(super) blocked: AtomicBool,
}

#[derive(Default)]
struct Runner {
    /// Swapped with the inbox when empty, so that neither allocates once it has grown.
    commands: VecDeque<Command>,
    idle_ns: u64,
    last_end_ns: Option<u64>,
    /// When the open `Operation::Begin`s ran.
    begun_ns: Vec<u64>,
}

struct Start {
    ns: u64,
    /// What the counters have been told of.
    counted: Option<Work>,
}

/// A position in a lane.
pub struct Ticket {
    pub lane: Arc<Lane>,
    pub(super) position: u64,
}

impl Ticket {
    pub fn is_reached(&self) -> bool {
        self.lane.completed() >= self.position
    }
}

impl Lane {
    pub fn open(handle: usize, device: usize, site: Site) -> Arc<Self> {
        let lane = Arc::new(Self {
            handle,
            device,
            clock: site.monitor.clock,
            site,
            inbox: Mutex::default(),
            submitted: 0.into(),
            runner: Mutex::default(),
            completed: 0.into(),
            wanted: u64::MAX.into(),
            listed: false.into(),
            blocked: false.into(),
        });
        super::register(&lane);
        lane
    }

    /// Finishes what can finish, and drops the rest.
    pub fn close(self: &Arc<Self>) {
        let end = self.ticket();
        self.advance(|_| true);
        super::settle(|| end.is_reached());
        let mut runner = self.runner.lock();
        runner.commands.append(&mut self.inbox.lock());
        runner.commands.drain(..).for_each(|command| command.abandon());
        self.completed.store(end.position, SeqCst);
        super::unregister(self);
    }

    /// The end of all that has been submitted.
    pub fn ticket(self: &Arc<Self>) -> Ticket {
        Ticket { lane: self.clone(), position: self.submitted.load(Acquire) }
    }

    pub(super) fn completed(&self) -> u64 {
        self.completed.load(SeqCst)
    }

    pub(super) fn ring_at(&self, position: u64) {
        self.wanted.fetch_min(position, SeqCst);
    }

    pub fn submit(self: &Arc<Self>, command: Command) {
        let is_execution = matches!(command.operation, Operation::Lists(_));
        let mut inbox = self.inbox.lock();
        let before = inbox.len();
        self.enqueue(&mut inbox, command);
        let submitted = self.submitted.load(Relaxed) + (inbox.len() - before) as u64;
        self.submitted.store(submitted, Release);
        drop(inbox);
        if is_execution {
            self.run_leading_resets();
        }
        super::submitted(self);
    }

    /// An idle engine of a GPU gets through these before the host's next submission reaches another
    /// engine. The graphs of SYCL's first adapter rely on that.
    fn run_leading_resets(self: &Arc<Self>) {
        use Operation::*;
        if let Some(mut runner) = self.runner.try_lock() {
            self.advance_as(&mut runner, |next| matches!(next.operation, Begin | ResetEvent(_)));
        }
    }

    fn enqueue(self: &Arc<Self>, inbox: &mut VecDeque<Command>, mut command: Command) {
        if let Operation::Lists(lists) = &mut command.operation {
            let (lists, waits) = (std::mem::take(lists), std::mem::take(&mut command.waits));
            self.enqueue(inbox, Command { waits, ..Command::internal(Operation::Begin) });
            for nested in lists.iter().flat_map(|list| list.iter()) {
                self.enqueue(inbox, nested.clone());
            }
            command.operation = Operation::End;
        }
        command.arm(self);
        inbox.push_back(command);
    }

    /// Runs commands until there is none, one has to wait, or `may_run` refuses one.
    pub(super) fn advance(self: &Arc<Self>, may_run: impl FnMut(&Command) -> bool) {
        self.advance_as(&mut self.runner.lock(), may_run);
    }

    fn advance_as(
        self: &Arc<Self>,
        runner: &mut Runner,
        mut may_run: impl FnMut(&Command) -> bool,
    ) {
        loop {
            if runner.commands.is_empty() {
                std::mem::swap(&mut runner.commands, &mut self.inbox.lock());
            }
            let Some(next) = runner.commands.front_mut() else { return };
            if is_halted() || !may_run(next) {
                return mark_ready(self);
            }
            let Some(command) = runner.commands.pop_front_if(|next| next.pass_waits(self)) else {
                return;
            };
            let count = match command.operation {
                Operation::Return(list) => 1 + self.skip_to_last_return(runner, list),
                _ => self.run(runner, command),
            };
            let completed = self.completed.fetch_add(count, SeqCst) + count;
            if completed >= self.wanted.load(SeqCst) {
                self.wanted.store(u64::MAX, SeqCst);
                wait::ring();
            }
        }
    }

    /// Tells how many commands it has skipped.
    fn skip_to_last_return(&self, runner: &mut Runner, list: usize) -> u64 {
        runner.commands.append(&mut self.inbox.lock());
        let is_return =
            |next: &Command| matches!(next.operation, Operation::Return(of) if of == list);
        let count = runner.commands.iter().rposition(is_return).map_or(0, |last| last + 1);
        runner.commands.drain(..count).for_each(Command::skip);
        count as u64
    }

    /// Where nothing orders them, the next command overtakes this one. Tells how many ran.
    fn run(self: &Arc<Self>, runner: &mut Runner, command: Command) -> u64 {
        let start = self.start(runner, &command);
        let can_be_overtaken = command.may_overlap() && command.operation.is_work();
        let overtaker = runner
            .commands
            .pop_front_if(|next| can_be_overtaken && next.may_overlap() && next.pass_waits(self));
        if let Some(overtaker) = &overtaker {
            let start = self.start(runner, overtaker);
            self.finish(runner, overtaker, start);
        }
        self.finish(runner, &command, start);
        1 + u64::from(overtaker.is_some())
    }

    /// `None` if nothing will ask for the command's times.
    fn start(&self, runner: &mut Runner, command: &Command) -> Option<Start> {
        if counters::is_counting()
            && let Some(work) = command.operation.work()
        {
            let ns = self.site.begin(&work);
            command.operation.perform(self.clock);
            return Some(Start { ns, counted: Some(work) });
        }
        let timed = command.signal.as_ref().is_some_and(|signal| signal.timed)
            || truth::is_on()
            || least_ns(command) > 0;
        let start_ns = match command.operation {
            Operation::Begin => {
                runner.begun_ns.push(host_ns());
                None
            }
            Operation::End => runner.begun_ns.pop().filter(|_| timed),
            _ => timed.then(|| host_ns().max(runner.last_end_ns.unwrap_or(0))),
        };
        command.operation.perform(self.clock);
        start_ns.map(|ns| Start { ns, counted: None })
    }

    fn finish(&self, runner: &mut Runner, command: &Command, start: Option<Start>) {
        let mut times = start.map(|Start { ns: start_ns, counted }| {
            let earliest_ns = start_ns + least_ns(command).max(self.clock.tick_ns);
            // A GPU's timestamps cost the host nothing, so the shortest kernel is not waited out.
            let end_ns = if is_instant(command) { earliest_ns } else { wait_until(earliest_ns) };
            let end_ns = counted.map_or(end_ns, |work| self.site.end(&work, start_ns));
            runner.idle_ns += runner.last_end_ns.map_or(0, |last| start_ns.saturating_sub(last));
            runner.last_end_ns = Some(end_ns);
            // The context clock is behind from the start, so that it never equals the global one.
            let idle_ns = runner.idle_ns + 2 * self.clock.tick_ns;
            Times {
                clock: self.clock,
                start_ns,
                end_ns,
                idle_ns,
                packets: self.site.tiles.len() as u32,
            }
        });
        if let Some(times) = &times {
            truth::log(self, command, times);
        }
        if let Some(times) = &mut times
            && command.signal.as_ref().is_some_and(|signal| signal.flushes)
        {
            times.end_ns = wait_until(times.end_ns + FLUSH_NS);
            runner.last_end_ns = Some(times.end_ns);
        }
        for launch in command.operation.launches() {
            if printf::is_called_by(launch.name) {
                printf::hold(launch.name, self.handle);
            }
        }
        command.operation.completions().iter().for_each(|completion| completion.release());
        if let Some(signal) = &command.signal {
            signal.completion.signal(signal.counted, times.filter(|_| signal.timed));
        }
    }
}

fn least_ns(command: &Command) -> u64 {
    if command.operation.launches().is_empty() { 0 } else { KERNEL_NS.load(Relaxed) }
}

/// An empty kernel that has been given no duration.
fn is_instant(command: &Command) -> bool {
    !CONFIG.runs_kernels && !command.operation.launches().is_empty() && least_ns(command) == 0
}

/// Gives the time at which it returns.
fn wait_until(deadline_ns: u64) -> u64 {
    loop {
        let now = host_ns();
        match deadline_ns.saturating_sub(now) {
            0 => return now,
            left if left > SPIN_NS => std::thread::sleep(Duration::from_nanos(left - SPIN_NS)),
            _ => {}
        }
    }
}
