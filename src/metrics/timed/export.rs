//! Raw data for later. The format is a mark, four numbers that describe the rows, and the driver's
//! exports, each behind its length. Numbers have 64 bits, least byte first.

use super::clock::Unwrapper;
use super::series::{RowLayout, Rows, Series};
use crate::driver::Driver;
use crate::error::Error::{self, BadArgument};
use crate::error::Result;
use crate::metrics::MetricsError;

const MARK: &[u8] = b"ptixraw1";
const NO_COLUMN: u64 = u64::MAX;
const DAMAGED: Error = BadArgument("that is not the whole of what ptixMetricsExport gave");

pub fn pack(series: &Series) -> Result<Vec<u8>> {
    let mut pieces = Vec::<Vec<u8>>::new();
    for batch in &series.batches {
        match pieces.last_mut() {
            Some(piece) if batch.continues => piece.extend_from_slice(&batch.raw),
            _ => pieces.push(batch.raw.clone()),
        }
    }
    if pieces.is_empty() {
        return Err(MetricsError::NoData.into());
    }
    let RowLayout { width, time, reason } = series.layout;
    let [time, reason] =
        [time, reason].map(|column| column.map_or(NO_COLUMN, |column| column as u64));
    let mut data = MARK.to_vec();
    let numbers = [width as u64, time, reason, series.clock.unwrapper.period];
    data.extend(numbers.into_iter().flat_map(u64::to_le_bytes));
    for piece in pieces {
        let exported = series
            .group
            .export(&piece)
            .map_err(|error| MetricsError::of_feature("export of raw data", error))?;
        data.extend((exported.len() as u64).to_le_bytes());
        data.extend(exported);
    }
    Ok(data)
}

fn take_number(data: &mut &[u8]) -> Result<u64> {
    let (number, rest) = data.split_first_chunk().ok_or(DAMAGED)?;
    *data = rest;
    Ok(u64::from_le_bytes(*number))
}

pub fn calculate_exported(driver: &Driver, data: &[u8]) -> Result<Rows> {
    let data = &mut data.strip_prefix(MARK).ok_or(DAMAGED)?;
    let width = take_number(data)?;
    if !(1..=u32::MAX.into()).contains(&width) {
        return Err(DAMAGED);
    }
    let mut column = || take_number(data).map(|column| (column < width).then_some(column as usize));
    let layout = RowLayout { width: width as usize, time: column()?, reason: column()? };
    let mut times = Unwrapper::new(take_number(data)?);
    let mut rows = Rows { width: layout.width, ..Rows::default() };
    while !data.is_empty() {
        let length = take_number(data)? as usize;
        let piece = data.split_off(..length).ok_or(DAMAGED)?;
        let sets =
            driver.calculate_exported(piece).map_err(|error| match error.is_bad_argument() {
                true => DAMAGED,
                false => MetricsError::of_feature("calculation of exported data", error),
            })?;
        layout.add_rows(&mut rows, sets.tiles, sets.dropped, |tile, time| {
            times.unwrap(tile, time, None)
        });
    }
    Ok(rows)
}
