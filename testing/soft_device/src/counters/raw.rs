//! The bytes that streamers, queries and tracers hand out. Their sizes and framing are those of
//! Intel's driver; their content is the software device's own.

use super::totals::{QUANTITIES, Totals};
use crate::failure::{Outcome, misuse, require};
use level_zero_sys::*;

/// Every kind of report is some words, padded to the kind's size.
pub type Report = [u64; 16];

/// The fields of a counter report. The growth of each quantity comes first.
pub mod counter {
    pub const BEGIN_NS: usize = super::QUANTITIES;
    pub const REASON: usize = BEGIN_NS + 1;
    pub const MARKER: usize = BEGIN_NS + 2;
    pub const LOST: usize = BEGIN_NS + 3;
    pub const OVERRUN: usize = BEGIN_NS + 4;
    /// Set in a stream's first report, which has no predecessor and so gives no row.
    pub const IS_FIRST: usize = BEGIN_NS + 5;
    pub const TILE: usize = BEGIN_NS + 6;
}

/// The fields of a stall sample or a traced event.
pub mod point {
    pub const TILE: usize = 0;
    /// The reason of a stall, or the kind of event.
    pub const KIND: usize = 1;
    /// The instruction pointer, or the event's value.
    pub const VALUE: usize = 2;
    pub const TIME_NS: usize = 3;
    /// Set in the first one after a loss.
    pub const OVERRUN: usize = 4;
}

/// Begins the counter reports of a device with tiles, and is followed by their size in bytes.
const TILES_MARK: u64 = u64::from_le_bytes(*b"SIMTILES");
/// Stands for the stale bytes that Intel's driver leaves in place of that size.
const UNWRITTEN: u64 = u64::MAX;
pub const HEADER_BYTES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Streamed,
    Queried,
    Stalls,
    Trace,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Streamed, Self::Queried, Self::Stalls, Self::Trace];

    pub fn report_bytes(self) -> usize {
        match self {
            Self::Streamed => 576,
            Self::Queried => 880,
            Self::Stalls => 64,
            Self::Trace => 40,
        }
    }

    pub fn header_bytes(self, tiles: usize) -> usize {
        if tiles > 1 && matches!(self, Self::Streamed | Self::Queried) { HEADER_BYTES } else { 0 }
    }

    pub fn bytes(self, tiles: usize, reports: usize) -> usize {
        self.header_bytes(tiles) + reports * self.report_bytes()
    }

    pub fn room(self, tiles: usize, bytes: usize) -> usize {
        bytes.saturating_sub(self.header_bytes(tiles)) / self.report_bytes()
    }

    /// Gives the bytes written. The header is there even with no reports, if it fits.
    pub fn encode(
        self,
        tiles: usize,
        reports: impl ExactSizeIterator<Item = Report>,
        out: &mut [u8],
    ) -> usize {
        if out.len() < self.header_bytes(tiles) {
            return 0;
        }
        let out = &mut out[..self.bytes(tiles, reports.len())];
        out.fill(0);
        let (header, body) = out.split_at_mut(self.header_bytes(tiles));
        put_words(header, &[TILES_MARK, body.len() as u64]);
        for (place, report) in body.chunks_mut(self.report_bytes()).zip(reports) {
            put_words(place, &report);
        }
        out.len()
    }

    /// Turns what was encoded into a read that stopped at a tile's warning, before it had
    /// finished the header. Gives the bytes that are left.
    pub fn break_off(self, tiles: usize, encoded: &mut [u8]) -> usize {
        let Some(header) = encoded.get_mut(..self.header_bytes(tiles)).filter(|h| !h.is_empty())
        else {
            return encoded.len();
        };
        put_words(header, &[TILES_MARK, UNWRITTEN]);
        header.len()
    }

    pub fn decode(self, tiles: usize, raw: &[u8]) -> Outcome<impl Iterator<Item = Report> + Clone> {
        let (header, body) = raw.split_at(self.header_bytes(tiles).min(raw.len()));
        if words(header) == [TILES_MARK, UNWRITTEN] {
            misuse("a read from several tiles that reported dropped data is calculated");
        }
        let framed = header.is_empty() || words(header) == [TILES_MARK, body.len() as u64];
        let whole = body.len().is_multiple_of(self.report_bytes());
        let is_bare_header = !header.is_empty() && body.is_empty();
        require(framed && whole && !is_bare_header, ZE_RESULT_ERROR_INVALID_SIZE)?;
        Ok(body.chunks(self.report_bytes()).map(words))
    }
}

pub fn counter_report(growth: Totals, begin_ns: u64, tile: usize) -> Report {
    let mut report = Report::default();
    report[..QUANTITIES].copy_from_slice(&growth.0);
    report[counter::BEGIN_NS] = begin_ns;
    report[counter::TILE] = tile as u64;
    report
}

pub fn point_report(tile: usize, kind: u64, value: u64, time_ns: u64) -> Report {
    let mut report = Report::default();
    report[..=point::TIME_NS].copy_from_slice(&[tile as u64, kind, value, time_ns]);
    report
}

/// Writes as many as fit.
fn put_words(out: &mut [u8], words: &[u64]) {
    for (place, word) in out.as_chunks_mut().0.iter_mut().zip(words) {
        *place = word.to_le_bytes();
    }
}

/// The first words of `bytes`, and zeros beyond their end.
pub fn words<const N: usize>(bytes: &[u8]) -> [u64; N] {
    let all = bytes.as_chunks().0;
    std::array::from_fn(|index| all.get(index).map_or(0, |word| u64::from_le_bytes(*word)))
}
