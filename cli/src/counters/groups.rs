//! The groups and counters of each device, read in a child process.

use crate::child_check::{self, ChildCheck, Limit};
use anyhow::Result;
use pti_abi::{pti_result::*, *};
use serde::{Deserialize, Serialize};
use std::{ffi::c_char, mem, ptr::null_mut};

pub struct Listing {
    pub devices: Vec<Device>,
    /// The driver gave its counters only with `ZET_ENABLE_METRICS=1`.
    pub needs_variable: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub groups: Vec<Group>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub name: String,
    pub description: String,
    /// How the group is measured, in words that follow "measured".
    pub sampling: String,
    pub counters: Vec<Counter>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Counter {
    pub name: String,
    pub unit: String,
    pub kind: String,
    pub description: String,
}

/// Has a child list each device's groups. An error says what went wrong.
pub fn read(limit: Limit) -> Result<Listing, String> {
    // `None` is the answer of a driver that cannot switch its counters on.
    let mut outcome = ChildCheck::Groups.run::<Option<Device>>(limit);
    let needs_variable = matches!(outcome.answers[..], [None]);
    if needs_variable {
        outcome = ChildCheck::Groups.run_with(limit, &[("ZET_ENABLE_METRICS", "1")]);
    }
    match outcome.explanation() {
        Some(trouble) if needs_variable => Err(format!("with ZET_ENABLE_METRICS=1: {trouble}")),
        Some(trouble) => Err(trouble),
        None => {
            Ok(Listing { devices: outcome.answers.into_iter().flatten().collect(), needs_variable })
        }
    }
}

pub fn in_child() -> Result<()> {
    let pti = &child_check::open_library()?;
    match enable(pti) {
        Err(failure) if failure.code == PTI_ERROR_METRICS_RUNTIME_ENABLE_UNSUPPORTED => {
            child_check::answer(None::<Device>);
            return Ok(());
        }
        other => other?,
    }
    // SAFETY: zero is a valid description of a device.
    for device in unsafe { listed(pti, |all, count| pti.ptiMetricsGetDevices(all, count)) }? {
        let mut groups: Vec<Group> = Vec::new();
        for group in list(pti, device._handle)? {
            let group = describe(pti, &group)?;
            // The driver lists a set of counters once for each way of measuring it.
            match groups
                .iter_mut()
                .find(|it| it.name == group.name && it.counters == group.counters)
            {
                Some(twin) => twin.sampling += &format!(", {}", group.sampling),
                None => groups.push(group),
            }
        }
        child_check::answer(Device { name: text_of(device._model_name), groups });
    }
    Ok(())
}

pub fn enable(pti: &Pti) -> Result<(), Failure> {
    child_check::doing("switching the counters on");
    // SAFETY: null stands for all devices.
    pti.check(unsafe { pti.ptiMetricsEnable(null_mut()) })
}

pub fn list(pti: &Pti, device: pti_device_handle_t) -> Result<Vec<pti_metrics_group_properties_t>> {
    child_check::doing("listing the counters");
    // SAFETY: zero is a valid description of a group, and the library checks the handle.
    Ok(unsafe { listed(pti, |all, count| pti.ptiMetricsGetMetricGroups(device, all, count)) }?)
}

pub fn counters_of(
    pti: &Pti,
    group: &pti_metrics_group_properties_t,
) -> Result<Vec<pti_metric_properties_t>> {
    // SAFETY: zero is a valid description of a metric, and there is room for the group's.
    unsafe {
        let mut metrics = vec![mem::zeroed(); group._metric_count as usize];
        pti.check(pti.ptiMetricsGetMetricsProperties(group._handle, metrics.as_mut_ptr()))?;
        Ok(metrics)
    }
}

fn describe(pti: &Pti, group: &pti_metrics_group_properties_t) -> Result<Group> {
    let counter = |metric: pti_metric_properties_t| {
        let kind = pti_metric_type::try_from(metric._metric_type).map(pti_metric_type::name);
        let value =
            pti_metric_value_type::try_from(metric._value_type).map(pti_metric_value_type::name);
        Counter {
            name: text_of(metric._name),
            // Intel's driver prints a null pointer for a counter without a unit.
            unit: text_of(metric._units).replace("(null)", ""),
            kind: format!("{}, {}", in_words(kind), in_words(value)),
            description: text_of(metric._description),
        }
    };
    let ways = [(2, "over time"), (1, "per kernel"), (4, "as a trace")];
    let ways: Vec<_> =
        ways.iter().filter(|way| group._type & way.0 != 0).map(|way| way.1).collect();
    Ok(Group {
        name: text_of(group._name),
        description: text_of(group._description),
        sampling: if ways.is_empty() { "in another way".into() } else { ways.join(", ") },
        counters: counters_of(pti, group)?.into_iter().map(counter).collect(),
    })
}

/// Spells an enumerator's name for a table. `PTI_METRIC_TYPE_EVENT_WITH_RANGE` gives "event with
/// range".
fn in_words(enumerator: Result<&std::ffi::CStr, ()>) -> String {
    let name = enumerator.ok().and_then(|name| name.to_str().ok()?.split_once("_TYPE_"));
    name.map_or("other".into(), |(_, words)| words.to_lowercase().replace('_', " "))
}

/// Only for the strings in the library's descriptions.
pub fn text_of(string: *const c_char) -> String {
    // SAFETY: those last until the process ends.
    unsafe { text(string) }.replace(char::is_control, " ").trim().into()
}

/// Calls a listing function for the count, then for the items.
///
/// # Safety
/// Zero must be a valid `T`.
pub unsafe fn listed<T: Copy>(
    pti: &Pti,
    ask: impl Fn(*mut T, *mut u32) -> pti_result,
) -> Result<Vec<T>, Failure> {
    let mut count = 0;
    pti.check(ask(null_mut(), &mut count))?;
    // SAFETY: the caller's duty.
    let mut items = vec![unsafe { mem::zeroed() }; count as usize];
    pti.check(ask(items.as_mut_ptr(), &mut count))?;
    items.truncate(count as usize);
    Ok(items)
}
