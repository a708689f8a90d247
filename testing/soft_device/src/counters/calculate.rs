//! From raw bytes to values.

use super::code::REASONS;
use super::formula::Formula;
use super::raw::{self, Format, Report, counter, point};
use crate::failure::{Outcome, valid};
use level_zero_sys::*;

const EXPORT_MARK: u64 = u64::from_le_bytes(*b"SIMULATE");
const EXPORT_HEAD_WORDS: usize = 4;
/// In a row of summed stall samples, the address follows the count of each reason.
pub const ADDRESS_FIELD: usize = REASONS;

/// All that it takes to calculate a group's values.
pub struct Recipe {
    pub format: Format,
    pub tiles: usize,
    pub formulas: Vec<Formula>,
}

pub struct Values {
    /// One for each tile.
    pub sets: Vec<Vec<zet_typed_value_t>>,
    pub dropped: bool,
}

impl Recipe {
    /// As in Intel's driver, this reckons with a row for each report.
    pub fn most_values(&self, raw: &[u8]) -> Outcome<usize> {
        Ok(self.format.decode(self.tiles, raw)?.count() * self.formulas.len())
    }

    pub fn values(&self, raw: &[u8], skipped_reports: usize) -> Outcome<Values> {
        let reports = self.format.decode(self.tiles, raw)?.skip(skipped_reports);
        let stalls = self.format == Format::Stalls;
        let set = |tile: usize| {
            let (mut values, field) =
                (Vec::new(), if stalls { point::TILE } else { counter::TILE });
            let mut add = |row: Report| values.extend(self.formulas.iter().map(|f| f.value(&row)));
            let own = reports.clone().filter(|report| report[field] == tile as u64);
            if stalls {
                by_address(own).into_iter().for_each(add);
            } else {
                own.filter(|report| report[counter::IS_FIRST] == 0).for_each(&mut add);
            }
            values
        };
        let dropped = stalls && reports.clone().any(|sample| sample[point::OVERRUN] != 0);
        Ok(Values { sets: (0..self.tiles).map(set).collect(), dropped })
    }

    /// The recipe, then the raw bytes.
    pub fn export(&self, raw: &[u8]) -> Vec<u8> {
        let head: [_; EXPORT_HEAD_WORDS] =
            [EXPORT_MARK, self.format as u64, self.tiles as u64, self.formulas.len() as u64];
        let words = head.into_iter().chain(self.formulas.iter().flat_map(|f| f.to_words()));
        let mut exported: Vec<u8> = words.flat_map(u64::to_le_bytes).collect();
        exported.extend_from_slice(raw);
        exported
    }

    pub fn import(exported: &[u8]) -> Outcome<(Self, &[u8])> {
        let parse = || {
            let (head, rest) = exported.split_at_checked(8 * EXPORT_HEAD_WORDS)?;
            let [mark, format, tiles, count] = raw::words(head);
            valid(mark == EXPORT_MARK && (1..=64).contains(&tiles)).ok()?;
            let each = 8 * Formula::WORDS;
            let (formulas, raw) = rest.split_at_checked((count as usize).checked_mul(each)?)?;
            let formulas = formulas.chunks(each).map(raw::words).map(Formula::from_words);
            let (format, formulas) =
                (*Format::ALL.get(format as usize)?, formulas.collect::<Option<_>>()?);
            Some((Self { format, tiles: tiles as usize, formulas }, raw))
        };
        parse().ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)
    }
}

/// One row for each address, in the order of first appearance.
fn by_address(samples: impl Iterator<Item = Report>) -> Vec<Report> {
    let (mut rows, mut places) = (Vec::<Report>::new(), std::collections::HashMap::new());
    for sample in samples {
        let place = *places.entry(sample[point::VALUE]).or_insert(rows.len());
        if place == rows.len() {
            rows.push(Report::default());
        }
        rows[place][ADDRESS_FIELD] = sample[point::VALUE];
        rows[place][sample[point::KIND] as usize % REASONS] += 1;
    }
    rows
}
