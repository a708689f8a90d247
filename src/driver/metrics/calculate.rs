//! From raw reports to values.

use super::groups::Group;
use super::values::{cell, noting_loss};
use crate::driver::calls::*;
use crate::driver::instance::Driver;
use level_zero_sys::*;
use std::ptr::null_mut;

const VALUES: zet_metric_group_calculation_type_t = ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES;

/// The values that were calculated from raw reports.
#[derive(Default)]
pub struct TileValues {
    /// The cells of each tile's rows.
    pub tiles: Vec<Vec<u64>>,
    /// The reports tell of a loss.
    pub dropped: bool,
}

fn cells(values: impl Iterator<Item = zet_typed_value_t>) -> Vec<u64> {
    values.map(|typed| cell(typed.value, typed.type_)).collect()
}

impl TileValues {
    /// Makes a calculation twice, for the sizes and for the values. `call` takes the counts of
    /// tiles and of values, and the arrays for each.
    fn from_calls(
        mut call: impl FnMut(&mut u32, &mut u32, *mut u32, *mut zet_typed_value_t) -> Result<()>,
    ) -> Result<Self> {
        let (mut sets, mut total, mut dropped) = (0, 0, false);
        noting_loss(&mut dropped, call(&mut sets, &mut total, null_mut(), null_mut()))?;
        let mut counts = vec![0; sets as usize];
        let mut values = vec![zet_typed_value_t::default(); total as usize];
        if sets > 0 && total > 0 {
            noting_loss(
                &mut dropped,
                call(&mut sets, &mut total, counts.as_mut_ptr(), values.as_mut_ptr()),
            )?;
        }
        let mut rest = values.into_iter();
        let tiles = counts
            .into_iter()
            .take(sets as usize)
            .map(|count| cells(rest.by_ref().take(count as usize)));
        Ok(Self { tiles: tiles.collect(), dropped })
    }
}

impl Group {
    /// Turns raw reports into values. The driver may remember the last report, so pass each once,
    /// and in order.
    pub fn calculate(&self, raw: &[u8]) -> Result<TileValues> {
        match self.calculate_by_tile(raw) {
            Err(error) if error.is_unsupported() => self.calculate_whole(raw),
            answer => answer,
        }
    }

    pub fn calculate_by_tile(&self, raw: &[u8]) -> Result<TileValues> {
        // SAFETY: `from_calls` passes arrays as long as its counts.
        TileValues::from_calls(|sets, total, counts, values| unsafe {
            attempt!(self.driver.zetMetricGroupCalculateMultipleMetricValuesExp(
                self.handle.raw(),
                VALUES,
                raw.len(),
                raw.as_ptr(),
                sets,
                total,
                counts,
                values
            ))
        })
    }

    fn calculate_whole(&self, raw: &[u8]) -> Result<TileValues> {
        let mut dropped = false;
        // SAFETY: `enumerate` passes a count and room for that many.
        let values = enumerate(zet_typed_value_t::default(), |count, values| unsafe {
            let group = self.handle.raw();
            noting_loss(
                &mut dropped,
                attempt!(self.driver.zetMetricGroupCalculateMetricValues(
                    group,
                    VALUES,
                    raw.len(),
                    raw.as_ptr(),
                    count,
                    values
                )),
            )
        })?;
        Ok(TileValues { tiles: vec![cells(values.into_iter())], dropped })
    }

    /// The reports together with the formulas that they need.
    pub fn export(&self, raw: &[u8]) -> Result<Vec<u8>> {
        // SAFETY: `enumerate` passes a size and that much room.
        enumerate(0, |size, data| unsafe {
            attempt!(self.driver.zetMetricGroupGetExportDataExp(
                self.handle.raw(),
                raw.as_ptr(),
                raw.len(),
                size,
                data
            ))
        })
    }
}

impl Driver {
    pub fn calculate_exported(&self, data: &[u8]) -> Result<TileValues> {
        let mut description = zet_metric_calculate_exp_desc_t {
            stype: ZET_STRUCTURE_TYPE_METRIC_CALCULATE_EXP_DESC,
            ..Default::default()
        };
        // SAFETY: `from_calls` passes arrays as long as its counts.
        TileValues::from_calls(|sets, total, counts, values| unsafe {
            attempt!(self.zetMetricGroupCalculateMetricExportDataExp(
                self.drivers[0].raw(),
                VALUES,
                data.len(),
                data.as_ptr(),
                &mut description,
                sets,
                total,
                counts,
                values
            ))
        })
    }
}
