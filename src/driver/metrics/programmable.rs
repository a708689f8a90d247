//! Metrics and groups that are made to order.

use super::device::RootDevice;
use super::groups::{Group, OwnMetrics};
use super::values::{cell, text};
use crate::abi::{
    pti_value_t, ptix_metrics_choice, ptix_metrics_parameter, ptix_metrics_programmable,
};
use crate::driver::calls::*;
use crate::driver::handles::*;
use crate::names::Name;
use level_zero_sys::*;
use std::ffi::CStr;
use std::ffi::c_char;
use std::sync::Arc;

/// A metric to make, with its name and all its parameters.
pub struct MetricDefinition<'a> {
    pub programmable: ProgrammableHandle,
    pub name: &'a CStr,
    pub values: Vec<pti_value_t>,
}

fn typed(bits: u64, info_type: zet_value_info_type_exp_t) -> pti_value_t {
    let value_type = match info_type {
        ZET_VALUE_INFO_TYPE_EXP_UINT32 | ZET_VALUE_INFO_TYPE_EXP_FLOAT32 => ZET_VALUE_TYPE_UINT32,
        ZET_VALUE_INFO_TYPE_EXP_BOOL8 => ZET_VALUE_TYPE_BOOL8,
        ZET_VALUE_INFO_TYPE_EXP_UINT8 => ZET_VALUE_TYPE_UINT8,
        ZET_VALUE_INFO_TYPE_EXP_UINT16 => ZET_VALUE_TYPE_UINT16,
        _ => ZET_VALUE_TYPE_UINT64,
    };
    pti_value_t { ui64: cell(zet_value_t { ui64: bits }, value_type) }
}

/// A name in the array of a fixed size that the driver takes.
fn padded(name: &CStr) -> [c_char; 256] {
    let mut field = [0; 256];
    field[..127].iter_mut().zip(name.to_bytes()).for_each(|(place, &byte)| *place = byte as c_char);
    field
}

impl RootDevice {
    pub fn programmables(&self) -> Result<Vec<ProgrammableHandle>> {
        // SAFETY: `enumerate_handles` passes a count and room for that many.
        unsafe {
            enumerate_handles(|n, out| {
                attempt!(self.driver.zetMetricProgrammableGetExp(self.handle.raw(), n, out))
            })
        }
    }

    /// A programmable counter's name, and all that a client is told of it.
    pub fn describe(
        &self,
        handle: ProgrammableHandle,
    ) -> Result<(Name, ptix_metrics_programmable)> {
        let stype = ZET_STRUCTURE_TYPE_METRIC_PROGRAMMABLE_EXP_PROPERTIES;
        let blank = zet_metric_programmable_exp_properties_t { stype, ..Default::default() };
        // SAFETY: the output outlives the call.
        let found = output_into(blank, |out| unsafe {
            attempt!(self.driver.zetMetricProgrammableGetPropertiesExp(handle.raw(), out))
        })?;
        let name = text(&found.name);
        let described = ptix_metrics_programmable {
            _handle: handle.raw().cast(),
            _name: name.as_ptr(),
            _description: text(&found.description).as_ptr(),
            _component: text(&found.component).as_ptr(),
            _domain: found.domain,
            _group_types: found.samplingType,
            _parameter_count: found.parameterCount,
        };
        Ok((name, described))
    }

    pub fn parameters(&self, handle: ProgrammableHandle) -> Result<Vec<ptix_metrics_parameter>> {
        let count = self.describe(handle)?.1._parameter_count;
        let stype = ZET_STRUCTURE_TYPE_METRIC_PROGRAMMABLE_PARAM_INFO_EXP;
        let blank = zet_metric_programmable_param_info_exp_t { stype, ..Default::default() };
        // SAFETY: `fill_array` passes a count and room for that many.
        let found = fill_array(blank, count, |n, out| unsafe {
            attempt!(self.driver.zetMetricProgrammableGetParamInfoExp(handle.raw(), n, out))
        })?;
        let convert = |info: &zet_metric_programmable_param_info_exp_t| ptix_metrics_parameter {
            _name: text(&info.name).as_ptr(),
            _default: typed(cell(info.defaultValue, ZET_VALUE_TYPE_UINT64), info.valueInfoType),
            _purpose: info.type_,
            _choice_type: info.valueInfoType,
            _choice_count: info.valueInfoCount,
        };
        Ok(found.iter().map(convert).collect())
    }

    pub fn choices(
        &self,
        handle: ProgrammableHandle,
        index: u32,
        parameter: &ptix_metrics_parameter,
    ) -> Result<Vec<ptix_metrics_choice>> {
        let (count, info_type) = (parameter._choice_count, parameter._choice_type);
        let stype = ZET_STRUCTURE_TYPE_METRIC_PROGRAMMABLE_PARAM_VALUE_INFO_EXP;
        let blank = zet_metric_programmable_param_value_info_exp_t { stype, ..Default::default() };
        let (driver, handle) = (self.driver, handle.raw());
        // SAFETY: `fill_array` passes a count and room for that many.
        let found = fill_array(blank, count, |n, out| unsafe {
            attempt!(driver.zetMetricProgrammableGetParamValueInfoExp(handle, index, n, out))
        })?;
        let is_range = matches!(
            info_type,
            ZET_VALUE_INFO_TYPE_EXP_UINT64_RANGE | ZET_VALUE_INFO_TYPE_EXP_FLOAT64_RANGE
        );
        let convert = |info: &zet_metric_programmable_param_value_info_exp_t| {
            // SAFETY: this member spans the union, which started out zeroed.
            let zet_value_uint64_range_exp_t { ui64Min: first, ui64Max: second } =
                unsafe { info.valueInfo.ui64Range };
            ptix_metrics_choice {
                _least: typed(first, info_type),
                _most: typed(if is_range { second } else { first }, info_type),
                _description: text(&info.description).as_ptr(),
            }
        };
        Ok(found.iter().map(convert).collect())
    }

    pub fn create_groups(
        &self,
        prefix: &CStr,
        definitions: &[MetricDefinition],
    ) -> Result<Vec<Group>> {
        let (driver, description) = (self.driver, padded(c"Made from programmable counters"));
        let mut own = OwnMetrics { driver, handles: Vec::new() };
        for definition in definitions {
            let (name, mut values) = (padded(definition.name), definition.values.clone());
            let (count, values) = (values.len() as u32, values.as_mut_ptr().cast());
            // SAFETY: a `pti_value_t` is laid out as a parameter's value is, and `enumerate_handles`
            // passes a count and room for that many.
            own.handles.extend(unsafe {
                enumerate_handles(|n, out| {
                    attempt!(driver.zetMetricCreateFromProgrammableExp2(
                        definition.programmable.raw(),
                        count,
                        values,
                        name.as_ptr(),
                        description.as_ptr(),
                        n,
                        out
                    ))
                })
            }?);
        }
        let (prefix, count, metrics) =
            (padded(prefix), own.handles.len() as u32, own.handles.as_mut_ptr().cast());
        // SAFETY: each array is as long as its count.
        let groups = unsafe {
            enumerate_handles(|n, out| {
                attempt!(driver.zetDeviceCreateMetricGroupsFromMetricsExp(
                    self.handle.raw(),
                    count,
                    metrics,
                    prefix.as_ptr(),
                    description.as_ptr(),
                    n,
                    out
                ))
            })
        }?;
        // Each is read even after a failure, so that each is destroyed.
        let own = Arc::new(own);
        let groups: Vec<_> =
            groups.into_iter().map(|group| Group::read(driver, group, Some(own.clone()))).collect();
        groups.into_iter().collect()
    }
}
