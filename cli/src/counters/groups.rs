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
            let group = group.describe(pti)?;
            // The driver lists a set of counters once for each way of measuring it.
            match groups
                .iter_mut()
                .find(|it| it.name == group.name && it.counters == group.counters)
            {
                Some(same) => same.sampling += &format!(", {}", group.sampling),
                None => groups.push(group),
            }
        }
        // SAFETY: the string is the library's.
        child_check::answer(Device { name: unsafe { text_of(device._model_name) }, groups });
    }
    Ok(())
}

pub fn enable(pti: &Pti) -> Result<(), Failure> {
    child_check::doing("switching the counters on");
    // SAFETY: null stands for all devices.
    pti.check(unsafe { pti.ptiMetricsEnable(null_mut()) })
}

/// A group as the library lists it: for one way of measuring.
pub struct Offer {
    pub name: String,
    own: pti_metrics_group_properties_t,
}

pub fn list(pti: &Pti, device: pti_device_handle_t) -> Result<Vec<Offer>> {
    child_check::doing("listing the counters");
    // SAFETY: zero is a valid description of a group. The library checks the handle, and the
    // names are its own.
    unsafe {
        let all = listed(pti, |all, count| pti.ptiMetricsGetMetricGroups(device, all, count))?;
        Ok(all.into_iter().map(|own| Offer { name: text_of(own._name), own }).collect())
    }
}

impl Offer {
    pub fn handle(&self) -> pti_metrics_group_handle_t {
        self.own._handle
    }

    pub fn has_type(&self, kind: pti_metrics_group_type) -> bool {
        self.own._type & kind as u32 != 0
    }

    pub fn counters(&self, pti: &Pti) -> Result<Vec<Counter>> {
        // SAFETY: zero is a valid description of a metric, there is room for the group's, and the
        // strings are the library's.
        unsafe {
            let mut metrics = vec![mem::zeroed(); self.own._metric_count as usize];
            pti.check(pti.ptiMetricsGetMetricsProperties(self.handle(), metrics.as_mut_ptr()))?;
            let counter = |metric: pti_metric_properties_t| {
                let kind =
                    pti_metric_type::try_from(metric._metric_type).map(pti_metric_type::name);
                let value = pti_metric_value_type::try_from(metric._value_type)
                    .map(pti_metric_value_type::name);
                Counter {
                    name: text_of(metric._name),
                    // Intel's driver prints a null pointer for a counter without a unit.
                    unit: text_of(metric._units).replace("(null)", ""),
                    kind: format!("{}, {}", in_words(kind), in_words(value)),
                    description: text_of(metric._description),
                }
            };
            Ok(metrics.into_iter().map(counter).collect())
        }
    }

    fn describe(self, pti: &Pti) -> Result<Group> {
        let ways = [(2, "over time"), (1, "per kernel"), (4, "as a trace")];
        let ways: Vec<_> =
            ways.iter().filter(|way| self.own._type & way.0 != 0).map(|way| way.1).collect();
        Ok(Group {
            counters: self.counters(pti)?,
            name: self.name,
            // SAFETY: the string is the library's.
            description: unsafe { text_of(self.own._description) },
            sampling: if ways.is_empty() { "in another way".into() } else { ways.join(", ") },
        })
    }
}

/// Spells an enumerator's name for a table. `PTI_METRIC_TYPE_EVENT_WITH_RANGE` gives "event with
/// range".
fn in_words(enumerator: Result<&std::ffi::CStr, ()>) -> String {
    let name = enumerator.ok().and_then(|name| name.to_str().ok()?.split_once("_TYPE_"));
    name.map_or("other".into(), |(_, words)| words.to_lowercase().replace('_', " "))
}

/// Copies a string from one of the library's descriptions, as one line.
///
/// # Safety
/// It must be null or a C string.
pub(super) unsafe fn text_of(string: *const c_char) -> String {
    // SAFETY: the caller's duty.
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
