//! Calculating values from raw data, now or after an export.

use super::{beyond_todays_driver, warn_if};
use crate::api::prelude::*;
use crate::counters::calculate::Recipe;

fn check_type(kind: zet_metric_group_calculation_type_t) -> Outcome {
    supported(kind == ZET_METRIC_GROUP_CALCULATION_TYPE_METRIC_VALUES)
}

/// It refuses the data of a device with tiles.
pub fn zetMetricGroupCalculateMetricValues(
    group: Ref<MetricGroup>,
    kind: zet_metric_group_calculation_type_t,
    size: usize,
    raw: Array<u8>,
    count: &mut u32,
    values: Array<zet_typed_value_t>,
) -> Outcome {
    check_type(kind)?;
    let recipe = group.recipe()?;
    valid(recipe.tiles == 1)?;
    calculate(&recipe, raw.read(size)?, 0, count, &mut [0], values)
}

pub fn zetMetricGroupCalculateMultipleMetricValuesExp(
    group: Ref<MetricGroup>,
    kind: zet_metric_group_calculation_type_t,
    size: usize,
    raw: Array<u8>,
    sets: &mut u32,
    total: &mut u32,
    counts: Array<u32>,
    values: Array<zet_typed_value_t>,
) -> Outcome {
    check_type(kind)?;
    calculate_sets(&group.recipe()?, raw.read(size)?, 0, sets, total, counts, values)
}

pub fn zetMetricGroupGetExportDataExp(
    group: Ref<MetricGroup>,
    raw: Array<u8>,
    raw_size: usize,
    size: &mut usize,
    mut out: Array<u8>,
) -> Outcome {
    let exported = group.recipe()?.export(raw.read(raw_size)?);
    if *size != 0 {
        require(*size >= exported.len(), ZE_RESULT_ERROR_INVALID_SIZE)?;
        out.write(exported.len())?.copy_from_slice(&exported);
    }
    give(size, exported.len())
}

pub fn zetMetricGroupCalculateMetricExportDataExp(
    _: Ref<Driver>,
    kind: zet_metric_group_calculation_type_t,
    size: usize,
    exported: Array<u8>,
    desc: &mut zet_metric_calculate_exp_desc_t,
    sets: &mut u32,
    total: &mut u32,
    counts: Array<u32>,
    values: Array<zet_typed_value_t>,
) -> Outcome {
    beyond_todays_driver()?;
    check_type(kind)?;
    let (recipe, raw) = Recipe::import(exported.read(size)?)?;
    calculate_sets(&recipe, raw, desc.rawReportSkipCount as usize, sets, total, counts, values)
}

fn calculate_sets(
    recipe: &Recipe,
    raw: &[u8],
    skipped: usize,
    sets: &mut u32,
    total: &mut u32,
    mut counts: Array<u32>,
    values: Array<zet_typed_value_t>,
) -> Outcome {
    if *sets == 0 || *total == 0 {
        (*sets, *total) = (recipe.tiles as u32, recipe.most_values(raw)? as u32);
        return Ok(());
    }
    *sets = (*sets).min(recipe.tiles as u32);
    calculate(recipe, raw, skipped, total, counts.write(*sets as usize)?, values)
}

/// Writes as many whole rows as `total` has room for.
fn calculate(
    recipe: &Recipe,
    raw: &[u8],
    skipped: usize,
    total: &mut u32,
    counts: &mut [u32],
    mut out: Array<zet_typed_value_t>,
) -> Outcome {
    if *total == 0 {
        return give(total, recipe.most_values(raw)? as u32);
    }
    let (values, width) = (recipe.values(raw, skipped)?, recipe.formulas.len().max(1));
    let (out, mut written) = (out.write(*total as usize)?, 0);
    for (set, count) in values.sets.iter().zip(counts) {
        let fitting = set.len().min((out.len() - written) / width * width);
        out[written..][..fitting].copy_from_slice(&set[..fitting]);
        *count = fitting as u32;
        written += fitting;
    }
    *total = written as u32;
    warn_if(values.dropped)
}
