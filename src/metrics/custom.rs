//! Groups that the client puts together from programmable counters.

use super::Refusal;
use super::device::Device;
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
pub struct Request<'a> {
    pub programmable: usize,
    pub name: Option<&'a CStr>,
    pub values: Option<&'a [pti_value_t]>,
}

impl Device {
    fn programmable_handles(&self) -> Result<Vec<ProgrammableHandle>> {
        let all =
            self.facts.programmables().map_err(|error| Refusal::of_feature(FEATURE, error))?;
        if all.is_empty() {
            Err(Refusal::lacking("programmable metrics on this device"))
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
            .map(|handle| Ok(self.facts.describe(handle)?.1))
            .collect()
    }

    pub fn parameters(&self, programmable: usize) -> Result<Vec<ptix_metrics_parameter>> {
        Ok(self.facts.parameters(self.programmable(programmable)?)?)
    }

    pub fn choices(&self, programmable: usize, index: u32) -> Result<Vec<ptix_metrics_choice>> {
        let handle = self.programmable(programmable)?;
        let parameters = self.facts.parameters(handle)?;
        let parameter =
            parameters.get(index as usize).ok_or(BadArgument("there is no such parameter"))?;
        Ok(self.facts.choices(handle, index, parameter)?)
    }

    /// They are destroyed again unless they go to [`Self::keep_groups`].
    pub fn create_groups(&self, name: &CStr, requests: &[Request]) -> Result<Vec<Group>> {
        // Once they exist, the driver may list them among its own.
        self.catalogue()?;
        let mut complete = Vec::new();
        for request in requests {
            let programmable = self.programmable(request.programmable)?;
            let defaults =
                self.facts.parameters(programmable)?.iter().map(|one| one._default).collect();
            complete.push(metrics::Request {
                programmable,
                name: request.name.unwrap_or(self.facts.describe(programmable)?.0),
                values: request.values.map_or(defaults, <[_]>::to_vec),
            });
        }
        self.facts.create_groups(name, &complete).map_err(|error| {
            if error.is_bad_argument() {
                BadArgument("the driver refuses a value: see ptixMetricsGetParameterChoices")
            } else {
                Refusal::of_feature(FEATURE, error)
            }
        })
    }

    pub fn keep_groups(&self, groups: Vec<Group>) -> Result<()> {
        self.catalogue()?.lock().extend(groups.into_iter().map(Arc::new));
        Ok(())
    }

    /// The driver's object goes when the last configuration that names it does.
    pub fn destroy_group(&self, group: &Group) -> Result<()> {
        if !group.is_own() {
            return Err(BadArgument("that group is the driver's own"));
        }
        if self.claims.has(group) {
            return Err(Refusal::NotStopped.into());
        }
        self.catalogue()?.lock().retain(|other| other.handle != group.handle);
        Ok(())
    }
}
