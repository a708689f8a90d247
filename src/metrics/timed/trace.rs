//! The events of a device's trace-based groups.

use super::clock::MetricClock;
use super::losses::SampleLosses;
use crate::abi::{pti_value_t, ptix_metrics_status, ptix_metrics_trace_entry};
use crate::driver::metrics::{Decoded, Group, Metric, MetricTracer};
use crate::driver::{GroupHandle, Unchecked};
use crate::error::Result;
use crate::metrics::MetricsError;
use crate::metrics::activation::Activation;
use crate::metrics::budget::Reservation;
use crate::metrics::device::MetricDevice;
use crate::metrics::sampler::SampleSource;
use crate::metrics::stream::{PollInterval, Reads};
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_WINDOW: u64 = 10_000_000;
/// The bytes of an entry in a queue, which can have twice the room that it uses.
const ENTRY_COST: usize = 2 * size_of::<Decoded>();
/// The most bytes that may decode to nothing and still be the start of an event.
const LONGEST_EVENT: usize = 1 << 20;

pub struct Trace {
    /// The groups, each with the nanoseconds of its windows.
    groups: Vec<(Arc<Group>, u64)>,
    pub clock: MetricClock,
    pub losses: SampleLosses,
    tracer: Option<MetricTracer>,
    metrics: Vec<Metric>,
    undecoded: Vec<u8>,
    entries: VecDeque<Decoded>,
    reservation: Reservation,
    poll_interval: PollInterval,
}

impl Trace {
    /// A trace of at least one group, not yet open.
    pub fn new(device: &MetricDevice, groups: Vec<(Arc<Group>, u64)>) -> Self {
        Self {
            clock: MetricClock::new(device, &groups[0].0),
            groups,
            losses: SampleLosses::default(),
            tracer: None,
            metrics: Vec::new(),
            undecoded: Vec::new(),
            entries: VecDeque::new(),
            reservation: Reservation::default(),
            poll_interval: PollInterval::new(PollInterval::LONGEST),
        }
    }

    pub fn has(&self, handle: Unchecked<GroupHandle>) -> bool {
        self.groups.iter().any(|(group, _)| group.handle == handle)
    }

    pub fn open(&mut self, activation: &Activation) -> Result<()> {
        let groups: Vec<_> = self.groups.iter().map(|(group, _)| group.handle).collect();
        self.clock.compare();
        let tracer = MetricTracer::start(&activation.context, &groups);
        let tracer =
            tracer.map_err(|error| MetricsError::of_feature("the metric tracer", error))?;
        self.metrics = tracer.metrics.clone();
        self.tracer = Some(tracer);
        Ok(())
    }

    pub fn close(&mut self) {
        self.tracer.iter_mut().for_each(MetricTracer::disable);
        self.drain(Reads::UntilEmpty);
        (self.tracer, self.undecoded) = (None, Vec::new());
    }

    pub fn drain(&mut self, reads: Reads) -> &Self {
        let Some(tracer) = &self.tracer else { return self };
        let errors = &mut self.losses.errors;
        for _ in 0..reads.most() {
            let (before, mut dropped) = (self.undecoded.len(), false);
            self.poll_interval
                .adapt(errors.note(tracer.read(&mut self.undecoded, &mut dropped)) == Some(true));
            errors.note_overflow(dropped);
            if self.undecoded.len() == before && !dropped {
                break;
            }
            self.clock.compare();
            while !self.undecoded.is_empty() {
                let before = self.undecoded.len();
                let Some(entries) = errors.note(tracer.decode(&mut self.undecoded)) else {
                    self.undecoded.clear();
                    break;
                };
                if self.undecoded.len() == before {
                    if before > LONGEST_EVENT {
                        errors.note_overflow(true);
                        self.undecoded.clear();
                    }
                    break;
                }
                for mut entry in entries {
                    entry.time = self.clock.unwrap(entry.tile.unwrap_or(0) as usize, entry.time).0;
                    if self.reservation.grow(ENTRY_COST) {
                        self.entries.push_back(entry);
                    } else {
                        self.losses.to_memory_limit += 1;
                    }
                }
            }
        }
        self
    }

    pub fn status(&self) -> ptix_metrics_status {
        self.losses.status(self.entries.len())
    }

    /// Takes the oldest entries. Their view times are still on our clock.
    pub fn take(&mut self, most: usize) -> Vec<ptix_metrics_trace_entry> {
        let count = self.drain(Reads::UntilEmpty).entries.len().min(most);
        self.reservation.shrink(count * ENTRY_COST);
        let convert = |entry: Decoded| {
            let metric = self.metrics.get(entry.metric as usize)?;
            Some(ptix_metrics_trace_entry {
                _timestamp: entry.time,
                _view_timestamp: self.clock.host_time(entry.time).unwrap_or(0),
                _name: metric.name.as_ptr(),
                _value: pti_value_t { ui64: entry.cell },
                _value_type: metric.value_type,
                _metric_type: metric.metric_type,
                _on_tile: entry.tile.is_some().into(),
                _tile: entry.tile.unwrap_or(0),
            })
        };
        self.entries.drain(..count).filter_map(convert).collect()
    }

    /// Gives a row for each window with events: each metric's mean, then the window's start and
    /// end.
    pub fn windows(&self, handle: Unchecked<GroupHandle>) -> Vec<Vec<u64>> {
        let Some((group, window)) = self.groups.iter().find(|(group, _)| group.handle == handle)
        else {
            return Vec::new();
        };
        let window = if *window == 0 { DEFAULT_WINDOW } else { *window };
        let origin = self.entries.iter().map(|entry| entry.time).min().unwrap_or(0);
        let column = |metric: &Metric| group.metrics.iter().position(|own| own.name == metric.name);
        let columns: Vec<_> = self.metrics.iter().map(column).collect();
        let mut sums = BTreeMap::new();
        for entry in &self.entries {
            if let Some(&Some(column)) = columns.get(entry.metric as usize) {
                let start = entry.time - (entry.time - origin) % window;
                let (sum, count) = &mut sums
                    .entry(start)
                    .or_insert_with(|| vec![(0.0, 0.0); group.metrics.len()])[column];
                *sum += group.metrics[column].number(entry.cell);
                *count += 1.0;
            }
        }
        let row = |(start, sums): (u64, Vec<(f64, f64)>)| {
            let sums = group.metrics.iter().zip(sums);
            let means = sums.map(|(metric, (sum, count))| metric.cell(sum / count.max(1.0)));
            means.chain([start, start.saturating_add(window)]).collect()
        };
        sums.into_iter().map(row).collect()
    }
}

impl SampleSource for Trace {
    fn poll(&mut self) -> Option<Duration> {
        self.drain(Reads::One);
        self.tracer.as_ref().map(|_| self.poll_interval.pause)
    }
}
