//! The buffer behind a streamer or a tracer, and what fills it.

use super::catalog::{Traced, Unit};
use super::code;
use super::raw::{self, Format, Report, counter, point};
use super::totals::{Quantity, Tally, Totals, Work};
use crate::clock::Clock;
use std::collections::{HashMap, VecDeque};
use std::ops::Range;

const TIMER_REASON: u64 = 1;
/// The stall samples that a tile holds, whatever the streamer's description says.
const STALL_CAPACITY: usize = 65_536;

pub struct Stream {
    pub source: Source,
    pub tiles: Range<usize>,
    buffer: Buffer,
    /// Signals the notification event.
    notify: Box<dyn Fn() + Send>,
}

pub enum Source {
    Counters {
        period_ns: u64,
        next_ns: u64,
        previous: Vec<Totals>,
    },
    /// `kernel_ns` is how long the code at each address has run on each tile.
    Stalls {
        period_ns: u64,
        kernel_ns: HashMap<(u64, usize), u64>,
    },
    Trace {
        units: Vec<Unit>,
        enabled: bool,
    },
}

/// When it is full, new reports are lost.
struct Buffer {
    reports: VecDeque<Report>,
    capacity: usize,
    notify_at: usize,
    /// Whether the next read, and the next report, have a loss to tell of.
    read_after_loss: bool,
    report_after_loss: bool,
}

impl Buffer {
    fn is_full(&self) -> bool {
        self.reports.len() >= self.capacity
    }

    fn note_loss(&mut self) {
        (self.read_after_loss, self.report_after_loss) = (true, true);
    }

    fn push(&mut self, mut report: Report, overrun_field: usize) {
        if self.is_full() {
            return self.note_loss();
        }
        report[overrun_field] = std::mem::take(&mut self.report_after_loss).into();
        self.reports.push_back(report);
    }
}

impl Stream {
    /// `notify_at` counts the reports of one tile.
    pub fn new(
        source: Source,
        tiles: Range<usize>,
        notify_at: usize,
        notify: Box<dyn Fn() + Send>,
    ) -> Self {
        let notify_at = notify_at.max(1) * tiles.len();
        let capacity = match source {
            Source::Stalls { .. } => STALL_CAPACITY * tiles.len(),
            _ => 2 * notify_at,
        };
        let (reports, notify_at) = (VecDeque::new(), notify_at.min(capacity));
        let buffer = Buffer {
            reports,
            capacity,
            notify_at,
            read_after_loss: false,
            report_after_loss: false,
        };
        Self { source, tiles, buffer, notify }
    }

    pub fn format(&self) -> Format {
        match self.source {
            Source::Counters { .. } => Format::Streamed,
            Source::Stalls { .. } => Format::Stalls,
            Source::Trace { .. } => Format::Trace,
        }
    }

    pub fn waiting(&self) -> usize {
        self.buffer.reports.len()
    }

    pub fn capacity(&self) -> usize {
        self.buffer.capacity
    }

    pub fn is_due(&self) -> bool {
        self.waiting() >= self.buffer.notify_at
    }

    pub fn notify_if_due(&self) {
        if self.is_due() {
            (self.notify)();
        }
    }

    /// When the timer alone will have made it due.
    pub fn due_ns(&self) -> Option<u64> {
        let Source::Counters { period_ns, next_ns, .. } = self.source else { return None };
        let missing =
            self.buffer.notify_at.saturating_sub(self.waiting()).div_ceil(self.tiles.len());
        Some(next_ns.saturating_add(period_ns.saturating_mul(missing.saturating_sub(1) as u64)))
    }

    /// Makes the reports that the timer has owed since the tallies last changed.
    pub(super) fn catch_up(&mut self, tallies: &[Tally], clock: &Clock, now_ns: u64) {
        while let Source::Counters { period_ns, next_ns, .. } = &mut self.source
            && *next_ns <= now_ns
        {
            if self.buffer.is_full() {
                *next_ns += (now_ns - *next_ns) / *period_ns * *period_ns;
            }
            let time_ns = *next_ns;
            *next_ns += *period_ns;
            self.report(tallies, clock, time_ns, (counter::REASON, TIMER_REASON));
        }
    }

    /// Ends a row of counters on each tile, with one field set.
    pub(super) fn report(
        &mut self,
        tallies: &[Tally],
        clock: &Clock,
        time_ns: u64,
        (field, value): (usize, u64),
    ) {
        let Source::Counters { previous, .. } = &mut self.source else { return };
        let is_first = previous.is_empty();
        previous.resize(self.tiles.len(), Totals::default());
        for (nth, (tally, previous)) in tallies[self.tiles.clone()].iter().zip(previous).enumerate()
        {
            let (totals, begin_ns) = (tally.at(time_ns), previous[Quantity::Elapsed]);
            let mut report =
                raw::counter_report(totals.since(previous), clock.metric_ns(begin_ns), nth);
            (report[field], report[counter::IS_FIRST]) = (value, is_first.into());
            self.buffer.push(report, counter::OVERRUN);
            *previous = totals;
        }
    }

    /// Work begins on a tile, or ends after `ran_ns`.
    pub(super) fn observe(
        &mut self,
        tile: usize,
        work: &Work,
        ran_ns: Option<u64>,
        metric_ns: u64,
    ) {
        if !self.tiles.contains(&tile) {
            return;
        }
        let nth = tile - self.tiles.start;
        match (&mut self.source, work.kernel, ran_ns) {
            (Source::Stalls { period_ns, kernel_ns }, Some(kernel), Some(ran_ns)) => {
                let base = code::base_address(kernel);
                let total = kernel_ns.entry((base, nth)).or_default();
                let first = *total / *period_ns;
                *total += ran_ns;
                for (address, reason) in (first..*total / *period_ns).map(|n| code::sample(base, n))
                {
                    self.buffer
                        .push(raw::point_report(nth, reason as u64, address, 0), point::OVERRUN);
                }
            }
            (Source::Trace { units, enabled: true }, kernel, _) => {
                let (unit, events, value) = match kernel {
                    Some(_) => (
                        Unit::KernelTrace,
                        [Traced::KernelStart, Traced::KernelEnd],
                        work.work_groups,
                    ),
                    None => {
                        (Unit::CopyTrace, [Traced::CopyStart, Traced::CopyEnd], work.bytes_written)
                    }
                };
                if units.contains(&unit) {
                    let event = events[usize::from(ran_ns.is_some())] as u64;
                    self.buffer
                        .push(raw::point_report(nth, event, value, metric_ns), point::OVERRUN);
                }
            }
            _ => {}
        }
    }

    pub(super) fn overflow(&mut self) {
        self.buffer.reports.clear();
        self.buffer.note_loss();
    }

    /// Gives the bytes written, and whether anything was lost since the last read. As in Intel's
    /// driver, a read that reports lost stall samples has no data.
    pub fn read(&mut self, most_per_tile: usize, out: &mut [u8]) -> (usize, bool) {
        let (format, tiles) = (self.format(), self.tiles.len());
        let dropped = std::mem::take(&mut self.buffer.read_after_loss);
        let room =
            if dropped && format == Format::Stalls { 0 } else { format.room(tiles, out.len()) };
        let count = self.waiting().min(room).min(most_per_tile.saturating_mul(tiles));
        let written = format.encode(tiles, self.buffer.reports.drain(..count), out);
        (if dropped { format.break_off(tiles, &mut out[..written]) } else { written }, dropped)
    }
}
