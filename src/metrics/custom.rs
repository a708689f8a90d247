//! Groups that the client puts together from programmable counters.

use super::MetricsError;
use super::device::MetricDevice;
use crate::abi::{
    pti_value_t, ptix_metrics_choice, ptix_metrics_parameter, ptix_metrics_programmable,
};
use crate::driver::ProgrammableHandle;
use crate::driver::metrics::{self, Group};
use crate::error::Error::BadArgument;
use crate::error::Result;
use std::ffi::CStr;
use std::sync::Arc;

const FEATURE: &str = "programmable metrics";

/// A metric to make, as the client states it.
pub struct MetricRequest<'a> {
    pub programmable: usize,
    pub name: Option<&'a CStr>,
    pub values: Option<&'a [pti_value_t]>,
}

impl MetricDevice {
    fn programmable_handles(&self) -> Result<Vec<ProgrammableHandle>> {
        let all =
            self.root.programmables().map_err(|error| MetricsError::of_feature(FEATURE, error))?;
        if all.is_empty() {
            Err(MetricsError::lacking("programmable metrics on this device"))
        } else {
            Ok(all)
        }
    }

    fn programmable(&self, raw: usize) -> Result<ProgrammableHandle> {
        let found =
            self.programmable_handles()?.into_iter().find(|&handle| usize::from(handle) == raw);
        found.ok_or(BadArgument("that is no programmable counter of this device"))
    }

    pub fn programmables(&self) -> Result<Vec<ptix_metrics_programmable>> {
        self.programmable_handles()?
            .into_iter()
            .map(|handle| Ok(self.root.describe(handle)?.1))
            .collect()
    }

    pub fn parameters(&self, programmable: usize) -> Result<Vec<ptix_metrics_parameter>> {
        Ok(self.root.parameters(self.programmable(programmable)?)?)
    }

    pub fn choices(&self, programmable: usize, index: u32) -> Result<Vec<ptix_metrics_choice>> {
        let handle = self.programmable(programmable)?;
        let parameters = self.root.parameters(handle)?;
        let parameter =
            parameters.get(index as usize).ok_or(BadArgument("there is no such parameter"))?;
        Ok(self.root.choices(handle, index, parameter)?)
    }

    /// Makes groups, which are destroyed again unless they go to [`Self::keep_groups`].
    pub fn create_groups(&self, name: &CStr, requests: &[MetricRequest]) -> Result<Vec<Group>> {
        // Once they exist, the driver may list them among its own.
        self.catalogue()?;
        let mut complete = Vec::new();
        for request in requests {
            let programmable = self.programmable(request.programmable)?;
            let defaults =
                self.root.parameters(programmable)?.iter().map(|one| one._default).collect();
            complete.push(metrics::MetricDefinition {
                programmable,
                name: request.name.unwrap_or(self.root.describe(programmable)?.0),
                values: request.values.map_or(defaults, <[_]>::to_vec),
            });
        }
        self.root.create_groups(name, &complete).map_err(|error| {
            if error.is_bad_argument() {
                BadArgument("the driver refuses a value: see ptixMetricsGetParameterChoices")
            } else {
                MetricsError::of_feature(FEATURE, error)
            }
        })
    }

    pub fn keep_groups(&self, groups: Vec<Group>) -> Result<()> {
        self.catalogue()?.lock().extend(groups.into_iter().map(Arc::new));
        Ok(())
    }

    /// Forgets a group of ours. The driver's object goes with the last configuration that names it.
    pub fn destroy_group(&self, group: &Group) -> Result<()> {
        if !group.is_own() {
            return Err(BadArgument("that group is the driver's own"));
        }
        if self.activations.has(group) {
            return Err(MetricsError::NotStopped.into());
        }
        self.catalogue()?.lock().retain(|other| other.handle != group.handle);
        Ok(())
    }
}
