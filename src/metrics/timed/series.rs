//! The rows of one time-based group.

use super::clock::MetricClock;
use super::losses::SampleLosses;
use crate::abi::{ptix_metrics_row, ptix_metrics_status};
use crate::driver::metrics::Group;
use crate::error::Result;
use crate::metrics::activation::Activation;
use crate::metrics::budget::Reservation;
use crate::metrics::device::MetricDevice;
use crate::metrics::sampler::SampleSource;
use crate::metrics::stream::{Reads, STALL_REPORTS, Stream};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

const DEFAULT_INTERVAL: u32 = 1_000_000;
/// The bit of `ReportReason` for a report that a context switch caused.
const CONTEXT_SWITCH: u64 = 8;

#[derive(Default)]
pub struct Rows {
    pub width: usize,
    /// The time and tile of each row. Until they are given out, the times are on our clock.
    pub places: Vec<ptix_metrics_row>,
    pub values: Vec<u64>,
}

/// Where a group's rows have the metrics that we look at.
#[derive(Clone, Copy)]
pub struct RowLayout {
    pub width: usize,
    pub time: Option<usize>,
    pub reason: Option<usize>,
}

impl RowLayout {
    pub fn of(group: &Group) -> Self {
        Self {
            width: group.metrics.len().max(1),
            time: group.column("QueryBeginTime"),
            reason: group.column("ReportReason"),
        }
    }

    /// Adds the rows of one read. `unwrap` is as [`MetricClock::unwrap`].
    pub fn add_rows(
        self,
        rows: &mut Rows,
        tiles: Vec<Vec<u64>>,
        follows_loss: bool,
        mut unwrap: impl FnMut(usize, u64) -> (u64, bool),
    ) {
        for (tile, mut cells) in tiles.into_iter().enumerate() {
            let mut follows_loss = follows_loss;
            for row in cells.chunks_exact_mut(self.width) {
                if let Some(time) = self.time {
                    let repeats;
                    (row[time], repeats) = unwrap(tile, row[time]);
                    if repeats
                        && self.reason.is_some_and(|reason| row[reason] & CONTEXT_SWITCH != 0)
                    {
                        continue;
                    }
                }
                let _follows_loss = std::mem::take(&mut follows_loss).into();
                rows.places.push(ptix_metrics_row {
                    _view_timestamp: 0,
                    _tile: tile as u32,
                    _follows_loss,
                });
                rows.values.extend_from_slice(row);
            }
        }
    }
}

/// What one read gave.
pub struct RowBatch {
    /// The reports, kept for an export.
    pub raw: Vec<u8>,
    /// Its reports directly follow those of the chunk before, and may be joined to them.
    pub continues: bool,
    rows: Rows,
    taken: usize,
    _reservation: Reservation,
}

pub struct Series {
    pub group: Arc<Group>,
    pub layout: RowLayout,
    pub clock: MetricClock,
    pub batches: VecDeque<RowBatch>,
    pub losses: SampleLosses,
    tile_count: u32,
    wanted_interval: u32,
    interval: u32,
    stream: Option<Stream>,
    held: usize,
    /// The number of losses when the last rows were stored.
    marked_losses: u64,
    just_opened: bool,
}

impl Series {
    pub fn new(device: &MetricDevice, group: Arc<Group>, interval: u32) -> Self {
        let interval = if interval == 0 { DEFAULT_INTERVAL } else { interval };
        Self {
            layout: RowLayout::of(&group),
            clock: MetricClock::new(device, &group),
            group,
            batches: VecDeque::new(),
            losses: SampleLosses::default(),
            tile_count: device.tile_count(),
            wanted_interval: interval,
            interval,
            stream: None,
            held: 0,
            marked_losses: 0,
            just_opened: true,
        }
    }

    pub fn open(&mut self, activation: &Activation) -> Result<()> {
        // Room for about half a second lets the thread be late.
        let reports = (250_000_000 / self.wanted_interval).clamp(2048, 16_384);
        let reports = if self.group.samples_stalls() { STALL_REPORTS } else { reports };
        self.clock.compare();
        let stream = Stream::open(activation, &self.group, self.wanted_interval, reports)?;
        (self.interval, self.just_opened, self.stream) = (stream.period(), true, Some(stream));
        Ok(())
    }

    pub fn close(&mut self) {
        self.drain(Reads::UntilEmpty);
        self.stream = None;
    }

    pub fn drain(&mut self, reads: Reads) -> &Self {
        if let Some(mut stream) = self.stream.take() {
            let mut errors = std::mem::take(&mut self.losses.errors);
            stream.drain(reads, &mut errors, |raw, tiles, errors| {
                self.store(raw, tiles, errors.count())
            });
            (self.stream, self.losses.errors) = (Some(stream), errors);
        }
        self
    }

    fn store(&mut self, raw: &[u8], tiles: Vec<Vec<u64>>, errors: u64) {
        let losses = errors + self.losses.to_memory_limit;
        let (layout, follows_loss) = (self.layout, losses != self.marked_losses);
        let cells = tiles.iter().map(Vec::len).sum();
        let mut rows = Rows {
            width: layout.width,
            places: Vec::with_capacity(cells / layout.width),
            values: Vec::with_capacity(cells),
        };
        self.clock.compare();
        layout.add_rows(&mut rows, tiles, follows_loss, |tile, time| self.clock.unwrap(tile, time));
        let mut reservation = Reservation::default();
        let bytes = raw.len() + size_of_val(&*rows.places) + size_of_val(&*rows.values);
        if !reservation.grow(2 * size_of::<RowBatch>() + bytes) {
            self.losses.to_memory_limit += rows.places.len() as u64;
            return;
        }
        for (place, row) in rows.places.iter_mut().zip(rows.values.chunks(layout.width)) {
            place._view_timestamp =
                layout.time.and_then(|time| self.clock.host_time(row[time])).unwrap_or(0);
        }
        if !rows.places.is_empty() {
            self.marked_losses = losses;
        }
        self.held += rows.places.len();
        let continues =
            !std::mem::take(&mut self.just_opened) && !follows_loss && self.tile_count == 1;
        self.batches.push_back(RowBatch {
            raw: raw.to_vec(),
            continues,
            rows,
            taken: 0,
            _reservation: reservation,
        });
    }

    pub fn status(&self) -> ptix_metrics_status {
        ptix_metrics_status { _sampling_interval: self.interval, ..self.losses.status(self.held) }
    }

    pub fn rows_by_tile(&self) -> impl Iterator<Item = &[u64]> {
        (0..self.tile_count).flat_map(|tile| {
            let rows = self.batches.iter().flat_map(|RowBatch { rows, taken, .. }| {
                rows.places.iter().zip(rows.values.chunks(rows.width)).skip(*taken)
            });
            let last = self.tile_count - 1;
            rows.filter(move |(place, _)| place._tile.min(last) == tile).map(|(_, row)| row)
        })
    }

    pub fn take(&mut self, most: usize) -> Rows {
        if self.held < most {
            self.drain(Reads::UntilEmpty);
        }
        let width = self.layout.width;
        let mut rows = Rows { width, ..Rows::default() };
        while rows.places.len() < most
            && let Some(batch) = self.batches.front_mut()
        {
            let end = batch.rows.places.len().min(batch.taken + most - rows.places.len());
            rows.places.extend_from_slice(&batch.rows.places[batch.taken..end]);
            rows.values.extend_from_slice(&batch.rows.values[batch.taken * width..end * width]);
            batch.taken = end;
            if end == batch.rows.places.len() {
                self.batches.pop_front();
            }
        }
        self.held -= rows.places.len();
        rows
    }
}

impl SampleSource for Series {
    fn poll(&mut self) -> Option<Duration> {
        self.drain(Reads::One).stream.as_ref().map(|stream| stream.poll_interval.pause)
    }
}

#[cfg(test)]
mod tests {
    use super::super::clock::Unwrapper;
    use super::*;

    #[test]
    fn only_a_context_switch_at_the_time_of_the_row_before_is_left_out() {
        let layout = RowLayout { width: 2, time: Some(0), reason: Some(1) };
        let (mut rows, mut times) = (Rows::default(), Unwrapper::new(100));
        let cells = vec![10, 1, 10, 9, 20, 8, 20, 1];
        layout.add_rows(&mut rows, vec![cells], false, |tile, time| times.unwrap(tile, time, None));
        assert_eq!((rows.places.len(), rows.values), (3, vec![10, 1, 20, 8, 20, 1]));
    }
}
