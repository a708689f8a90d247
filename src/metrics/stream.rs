//! Reading an open streamer in good time, and keeping count of what goes wrong.

use super::activation::Activation;
use crate::driver::DriverError;
use crate::driver::metrics::{Group, Streamer, TileValues};
use std::sync::Arc;
use std::time::Duration;

/// The most stall samples to expect between two reads. The driver's buffer for them has a fixed
/// size, so expecting more would only make the reads late.
pub const STALL_REPORTS: u32 = 32_768;

/// What went wrong in reading one source.
#[derive(Default)]
pub struct ReadErrors {
    pub overflows: u64,
    pub driver_errors: u64,
    /// The first error that the client has not been told of.
    pub unreported: Option<DriverError>,
}

impl ReadErrors {
    pub fn count(&self) -> u64 {
        self.overflows + self.driver_errors
    }

    pub fn note<T>(&mut self, answer: Result<T, DriverError>) -> Option<T> {
        let note = |error: &DriverError| {
            log::warn!("samples were lost: {error}");
            self.driver_errors += 1;
            self.unreported.get_or_insert(*error);
        };
        answer.inspect_err(note).ok()
    }

    pub fn note_overflow(&mut self, dropped: bool) {
        if dropped {
            log::warn!("samples were lost: the driver's buffer overflowed; sample less often");
            self.overflows += 1;
        }
    }
}

/// The pause between reads: short after a well-filled one, then longer with each.
pub struct PollInterval {
    pub pause: Duration,
    longest: Duration,
}

impl PollInterval {
    const SHORTEST: Duration = Duration::from_millis(1);
    pub const LONGEST: Duration = Duration::from_millis(50);

    pub fn new(longest: Duration) -> Self {
        Self { pause: Self::SHORTEST, longest: longest.clamp(Self::SHORTEST, Self::LONGEST) }
    }

    pub fn adapt(&mut self, well_filled: bool) {
        self.pause = if well_filled { Self::SHORTEST } else { (self.pause * 2).min(self.longest) };
    }
}

/// How often to read a source.
#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    /// As much as keeps the buffer from overflowing.
    One,
    /// Until nothing is left.
    UntilEmpty,
}

impl Reads {
    /// The limit on reads. A fast source is never empty, so `UntilEmpty` has one too.
    pub fn most(self) -> usize {
        if self == Self::One { 1 } else { 64 }
    }
}

pub struct Stream {
    streamer: Streamer,
    group: Arc<Group>,
    has_tiles: bool,
    raw: Vec<u8>,
    pub poll_interval: PollInterval,
}

impl Stream {
    /// Opens a streamer with room for twice `reports`, and paces the reads for that.
    pub fn open(
        activation: &Activation,
        group: &Arc<Group>,
        period: u32,
        reports: u32,
    ) -> Result<Self, DriverError> {
        // Stall samples come from every core at once, so their number per period is an estimate.
        let (reports, reports_per_period) =
            if group.samples_stalls() { (reports.min(STALL_REPORTS), 64) } else { (reports, 1) };
        let streamer = Streamer::open(&activation.context, group, period, reports)?;
        let quarter_full =
            Duration::from_nanos(streamer.period.into()) * (reports / 2) / reports_per_period;
        Ok(Self {
            streamer,
            group: group.clone(),
            has_tiles: activation.device.tile_count() > 1,
            raw: Vec::new(),
            poll_interval: PollInterval::new(quarter_full),
        })
    }

    pub fn period(&self) -> u32 {
        self.streamer.period
    }

    /// Reads, and gives `take` each read's bytes and each tile's cells. Reads from a device with
    /// tiles cannot be joined, so each is calculated alone.
    pub fn drain(
        &mut self,
        reads: Reads,
        errors: &mut ReadErrors,
        mut take: impl FnMut(&[u8], Vec<Vec<u64>>, &ReadErrors),
    ) {
        for _ in 0..reads.most() {
            let mut dropped = false;
            self.raw.clear();
            let well_filled =
                errors.note(self.streamer.read(&mut self.raw, &mut dropped)) == Some(true);
            let sets = errors.note(self.calculate(dropped)).flatten();
            errors.note_overflow(dropped || sets.as_ref().is_some_and(|sets| sets.dropped));
            self.poll_interval.adapt(well_filled || dropped);
            let has_rows =
                sets.as_ref().is_some_and(|sets| sets.tiles.iter().any(|cells| !cells.is_empty()));
            if let Some(sets) = sets {
                take(&self.raw, sets.tiles, errors);
            }
            if !has_rows && !dropped {
                break;
            }
        }
    }

    /// The values of the last read, unless it has nothing that can be used.
    fn calculate(&self, dropped: bool) -> Result<Option<TileValues>, DriverError> {
        // Intel's driver returns at the first tile that warns, before it has written the header's
        // sizes and offsets. Its calculation would follow whatever bytes are there.
        if self.raw.is_empty() || (dropped && self.has_tiles) {
            return Ok(None);
        }
        match self.group.calculate(&self.raw) {
            // With tiles a read always has a header, and one that yields no row is refused. A
            // stream's first report yields none.
            Err(error)
                if self.has_tiles
                    && error.is_bad_size()
                    && self.raw.len() < self.streamer.size_of_one_report()? =>
            {
                Ok(None)
            }
            answer => answer.map(Some),
        }
    }
}
