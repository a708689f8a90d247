//! Finds the metric groups that were asked for. The launcher checks the names with it, and the
//! agent samples them.

use pti_abi::pti_metrics_group_type::*;
use pti_abi::*;
use std::collections::BTreeSet;
use std::ptr::null_mut;

/// The group that PC sampling reads.
pub const STALL_GROUP: &str = "EuStallSampling";

/// How a group is to be measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    OverTime,
    EachKernel,
}

/// The groups that one device has of those asked for.
pub struct Selection {
    pub device: pti_device_properties_t,
    pub groups: Vec<pti_metrics_group_properties_t>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no device can sample a metric group `{0}`; choose from: {1}")]
    Unknown(String, String),
    #[error("the metric groups {0} cannot be sampled together; use a run for each")]
    Exclusive(String),
    #[error("no device can measure a metric group `{0}` for each kernel; choose from: {1}")]
    UnknownForKernels(String, String),
    #[error("a device measures one metric group for each kernel; use a run for each of {0}")]
    SeveralForKernels(String),
    #[error("no device can sample stalls; that takes a Data Center GPU Max, or Arc B or later")]
    NoStalls,
    #[error(transparent)]
    Unavailable(#[from] Failure),
}

/// Starts Level Zero, and switches metrics on. Names match in any case.
pub fn select(pti: &Pti, names: &[String], measure: Measure) -> Result<Vec<Selection>, Error> {
    let (kind, unknown): (_, fn(_, _) -> _) = match measure {
        Measure::OverTime => (PTI_METRIC_GROUP_TYPE_TIME_BASED, Error::Unknown),
        Measure::EachKernel => (PTI_METRIC_GROUP_TYPE_EVENT_BASED, Error::UnknownForKernels),
    };
    // SAFETY: null stands for all devices, and `list` passes room for the count.
    let devices = unsafe {
        pti.check(pti.ptiMetricsEnable(null_mut()))?;
        list(pti, |array, count| pti.ptiMetricsGetDevices(array, count))?
    };
    // SAFETY: the library's strings last until the process ends.
    let name_of = |group: &pti_metrics_group_properties_t| unsafe { text(group._name) };
    let (mut offered, mut selections) = (BTreeSet::new(), Vec::new());
    for device in devices {
        // SAFETY: as above.
        let mut groups = unsafe {
            list(pti, |array, count| pti.ptiMetricsGetMetricGroups(device._handle, array, count))?
        };
        groups.retain(|group| group._type == kind as u32);
        offered.extend(groups.iter().map(name_of));
        groups.retain(|group| names.iter().any(|name| name.eq_ignore_ascii_case(&name_of(group))));
        let listed = || Vec::from_iter(groups.iter().map(name_of)).join(", ");
        if measure == Measure::EachKernel && groups.len() > 1 {
            return Err(Error::SeveralForKernels(listed()));
        } else if needs_several_runs(pti, &device, &groups) {
            return Err(Error::Exclusive(listed()));
        }
        if !groups.is_empty() {
            selections.push(Selection { device, groups });
        }
    }
    let is_offered = |name: &String| offered.iter().any(|known| known.eq_ignore_ascii_case(name));
    match names.iter().find(|name| !is_offered(name)) {
        Some(name) => Err(unknown(name.clone(), Vec::from_iter(offered).join(", "))),
        None => Ok(selections),
    }
}

/// The devices that can do PC sampling. It starts Level Zero too.
pub fn devices_with_stalls(pti: &Pti) -> Result<Vec<pti_device_properties_t>, Error> {
    match select(pti, &[STALL_GROUP.into()], Measure::OverTime) {
        Err(Error::Unknown(..)) => Err(Error::NoStalls),
        selections => Ok(selections?.iter().map(|selection| selection.device).collect()),
    }
}

fn needs_several_runs(
    pti: &Pti,
    device: &pti_device_properties_t,
    groups: &[pti_metrics_group_properties_t],
) -> bool {
    let handles: Vec<_> = groups.iter().map(|group| group._handle).collect();
    let (mut passes, mut count) = (vec![0; handles.len()], 0);
    if handles.len() > 1 {
        let (length, passes) = (handles.len() as u32, passes.as_mut_ptr());
        // SAFETY: both arrays have that length. A failure shows when the groups are configured.
        unsafe {
            pti.ptixMetricsPlanPasses(device._handle, handles.as_ptr(), length, passes, &mut count)
        };
    }
    count > 1
}

/// # Safety
/// `fill` must be a listing function of the library, and zero a valid `T`.
unsafe fn list<T: Clone>(
    pti: &Pti,
    fill: impl Fn(*mut T, *mut u32) -> pti_result,
) -> Result<Vec<T>, Failure> {
    let mut count = 0;
    pti.check(fill(null_mut(), &mut count))?;
    // SAFETY: the caller's duty.
    let mut items = vec![unsafe { std::mem::zeroed() }; count as usize];
    if count > 0 {
        pti.check(fill(items.as_mut_ptr(), &mut count))?;
    }
    items.truncate(count as usize);
    Ok(items)
}
