//! The utilisation of each device's engines, read in a child process.

use super::groups::{listed, text_of};
use crate::child_check::{self, ChildCheck, Limit};
use anyhow::{Result, ensure};
use pti_abi::*;
use serde::{Deserialize, Serialize};
use std::{thread, time::Duration};

#[derive(Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    /// Its engines, or why they cannot be read.
    pub engines: Result<Vec<Engine>, String>,
}

#[derive(Serialize, Deserialize)]
pub struct Engine {
    pub name: String,
    pub tile: Option<u32>,
    /// The share of the time that it was busy: in all, then for each virtual function. `None` if
    /// the driver's clock stood still.
    pub busy: Vec<Option<f64>>,
}

/// Has a child watch each device's engines for `interval`. An error says what went wrong.
pub fn read(interval: Duration, limit: Limit) -> Result<Vec<Device>, String> {
    let outcome =
        ChildCheck::Engines { interval }.run(Limit { time_limit: limit.time_limit + interval });
    outcome.explanation().map_or(Ok(outcome.answers), Err)
}

/// Each engine of a device, with its activity so far and no shares yet.
type Reading = Vec<(Engine, Vec<ptix_engine_activity>)>;

pub fn in_child(interval: Duration) -> Result<()> {
    let pti = &child_check::open_library()?;
    child_check::doing("starting Level Zero");
    // The library lists devices only while their counters are on, which engines do not need.
    let devices = crate::devices::all()?;
    ensure!(!devices.is_empty(), "the driver lists no device");
    child_check::doing("reading the engines");
    let read_all = || devices.iter().map(|it| reading(pti, it.raw().cast())).collect::<Vec<_>>();
    let before = read_all();
    thread::sleep(interval);
    for ((device, before), after) in devices.iter().zip(before).zip(read_all()) {
        let engines = before.and_then(|before| Ok(compare(before, after?)));
        let engines = engines.map_err(|failure| failure.explanation);
        child_check::answer(Device { name: device.name(), engines });
    }
    Ok(())
}

pub fn reading(pti: &Pti, device: pti_device_handle_t) -> Result<Reading, Failure> {
    // SAFETY: zero is valid for both kinds of item, the library checks the handles, and the
    // names are its own.
    unsafe {
        let engines = listed(pti, |all, count| pti.ptixEngineGetList(device, all, count))?;
        let with_activity = |engine: ptix_engine_properties| {
            let activity = |all, count| pti.ptixEngineGetActivity(engine._handle, all, count);
            let (name, tile) =
                (text_of(engine._name), (engine._on_tile != 0).then_some(engine._tile));
            Ok((Engine { name, tile, busy: Vec::new() }, listed(pti, activity)?))
        };
        engines.into_iter().map(with_activity).collect()
    }
}

pub fn compare(before: Reading, after: Reading) -> Vec<Engine> {
    let engine = |((engine, before), (_, after)): ((Engine, Vec<_>), (_, Vec<_>))| Engine {
        busy: before.iter().zip(&after).map(|(before, after)| share(before, after)).collect(),
        ..engine
    };
    before.into_iter().zip(after).map(engine).collect()
}

fn share(before: &ptix_engine_activity, after: &ptix_engine_activity) -> Option<f64> {
    let active = after._active_time.checked_sub(before._active_time)?;
    let total = after._total_time.checked_sub(before._total_time).filter(|&total| total > 0)?;
    // The two counters are not read at one instant.
    Some((active as f64 / total as f64).min(1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_the_change_of_one_counter_over_that_of_the_other() {
        let at = |_active_time, _total_time| ptix_engine_activity { _active_time, _total_time };
        let since_start = |active, total| share(&at(100, 1000), &at(active, total));
        assert_eq!(since_start(150, 1200), Some(0.25));
        assert_eq!(since_start(302, 1200), Some(1.0));
        assert_eq!(since_start(100, 1000), None);
        assert_eq!(since_start(0, 1200), None);
    }
}
