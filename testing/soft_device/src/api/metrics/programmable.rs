//! Metrics and groups that a program makes for itself.

use crate::api::prelude::*;
use crate::counters::catalog::{Definition, EVENT_BASED, TIME_BASED, Unit};
use std::sync::atomic::Ordering::Relaxed;

/// How many programmed metrics the counters can collect at once.
const MOST_IN_GROUP: usize = 4;

pub fn zetMetricProgrammableGetExp(
    device: Ref<Device>,
    count: &mut u32,
    out: Array<zet_metric_programmable_exp_handle_t>,
) -> Outcome {
    list_handles(device.offer().map_or(&[], |offer| &offer.programmables), count, out)
}

pub fn zetMetricProgrammableGetPropertiesExp(
    programmable: Ref<Programmable>,
    properties: &mut zet_metric_programmable_exp_properties_t,
) -> Outcome {
    let prototype = programmable.prototype;
    fill!(properties,
        name: terminated(prototype.name),
        description: terminated(prototype.description),
        component: terminated("Simulated"),
        tierNumber: 1,
        domain: Unit::Counters.domain(),
        parameterCount: prototype.parameters.len() as u32,
        samplingType: TIME_BASED | EVENT_BASED,
        sourceId: Unit::Counters.source(),
    );
    Ok(())
}

pub fn zetMetricProgrammableGetParamInfoExp(
    programmable: Ref<Programmable>,
    count: &mut u32,
    mut out: Array<zet_metric_programmable_param_info_exp_t>,
) -> Outcome {
    let parameters = &programmable.prototype.parameters;
    for (info, parameter) in out.enumerate(count, parameters.len()).iter_mut().zip(parameters) {
        let kind = match parameter.is_rate() {
            true => ZET_METRIC_PROGRAMMABLE_PARAM_TYPE_EXP_NORMALIZATION_RATE,
            false => ZET_METRIC_PROGRAMMABLE_PARAM_TYPE_EXP_GENERIC,
        };
        fill!(info,
            type_: kind,
            name: terminated(parameter.name),
            valueInfoType: parameter.value_type,
            defaultValue: parameter.default_value(),
            valueInfoCount: parameter.value_infos().len() as u32,
        );
    }
    Ok(())
}

pub fn zetMetricProgrammableGetParamValueInfoExp(
    programmable: Ref<Programmable>,
    ordinal: u32,
    count: &mut u32,
    mut out: Array<zet_metric_programmable_param_value_info_exp_t>,
) -> Outcome {
    let parameter = programmable.prototype.parameters.get(ordinal as usize);
    let all = parameter.ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?.value_infos();
    for (info, (value, description)) in out.enumerate(count, all.len()).iter_mut().zip(all) {
        fill!(info, valueInfo: value, description: terminated(&description));
    }
    Ok(())
}

fn owned(text: &CStr) -> String {
    text.to_string_lossy().into_owned()
}

pub fn zetMetricCreateFromProgrammableExp2(
    programmable: Ref<Programmable>,
    given: u32,
    values: Array<zet_metric_programmable_param_value_exp_t>,
    name: &CStr,
    description: &CStr,
    count: &mut u32,
    mut out: Array<zet_metric_handle_t>,
) -> Outcome {
    let definition = Definition {
        name: owned(name).into(),
        description: owned(description).into(),
        kind: ZET_METRIC_TYPE_EVENT,
        units: programmable.prototype.units,
        formula: programmable.prototype.formula(values.read(given as usize)?)?,
    };
    if let [metric] = out.enumerate(count, 1) {
        *metric = Ref::create(Metric {
            definition,
            programmed: Some(programmable.device),
            uses: 0.into(),
        })
        .handle();
    }
    Ok(())
}

pub fn zetMetricCreateFromProgrammableExp(
    programmable: Ref<Programmable>,
    values: Array<zet_metric_programmable_param_value_exp_t>,
    given: u32,
    name: &CStr,
    description: &CStr,
    count: &mut u32,
    out: Array<zet_metric_handle_t>,
) -> Outcome {
    zetMetricCreateFromProgrammableExp2(programmable, given, values, name, description, count, out)
}

pub fn zetMetricDestroyExp(metric: Ref<Metric>) -> Outcome {
    valid(metric.programmed.is_some())?;
    require(metric.uses.load(Relaxed) == 0, ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE)?;
    metric.destroy();
    Ok(())
}

pub fn zetDeviceCreateMetricGroupsFromMetricsExp(
    device: Ref<Device>,
    given: u32,
    metrics: Array<zet_metric_handle_t>,
    prefix: &CStr,
    description: &CStr,
    count: &mut u32,
    mut out: Array<zet_metric_group_handle_t>,
) -> Outcome {
    let metrics: Vec<Ref<Metric>> = metrics.objects(given)?;
    valid(given > 0 && metrics.iter().all(|metric| metric.programmed == Some(device)))?;
    let parts = metrics.chunks(MOST_IN_GROUP).enumerate();
    let wanted: Vec<_> = parts.flat_map(|part| [(part, TIME_BASED), (part, EVENT_BASED)]).collect();
    valid(*count == 0 || *count as usize >= wanted.len())?;
    for (handle, ((number, part), sampling)) in
        out.enumerate(count, wanted.len()).iter_mut().zip(wanted)
    {
        let group = MetricGroup::custom(
            device,
            format!("{}{number}", owned(prefix)),
            owned(description),
            sampling,
        );
        for metric in part {
            metric.uses.fetch_add(1, Relaxed);
        }
        *group.members.lock() = Members { chosen: part.to_vec(), closed: true };
        *handle = Ref::create(group).handle();
    }
    Ok(())
}

pub fn zetMetricGroupCreateExp(
    device: Ref<Device>,
    name: &CStr,
    description: &CStr,
    sampling: zet_metric_group_sampling_type_flags_t,
    group: &mut zet_metric_group_handle_t,
) -> Outcome {
    valid(sampling == TIME_BASED || sampling == EVENT_BASED)?;
    give(
        group,
        Ref::create(MetricGroup::custom(device, owned(name), owned(description), sampling))
            .handle(),
    )
}

fn check_changeable(group: Ref<MetricGroup>) -> Outcome {
    valid(group.custom)?;
    require(!group.is_active(), ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE)
}

pub fn zetMetricGroupAddMetricExp(
    group: Ref<MetricGroup>,
    metric: Ref<Metric>,
    error_size: Option<&mut usize>,
    error: Array<c_char>,
) -> Outcome {
    check_changeable(group)?;
    let mut members = group.members.lock();
    valid(metric.programmed == Some(group.device) && !members.chosen.contains(&metric))?;
    if members.chosen.len() == MOST_IN_GROUP {
        error_size.into_iter().for_each(|size| error.copy_text(size, c"the group is full"));
        return Err(ZE_RESULT_ERROR_INVALID_ARGUMENT);
    }
    metric.uses.fetch_add(1, Relaxed);
    members.chosen.push(metric);
    give(&mut members.closed, false)
}

pub fn zetMetricGroupRemoveMetricExp(group: Ref<MetricGroup>, metric: Ref<Metric>) -> Outcome {
    check_changeable(group)?;
    let mut members = group.members.lock();
    let place = members.chosen.iter().position(|member| *member == metric);
    members
        .chosen
        .remove(place.ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?)
        .uses
        .fetch_sub(1, Relaxed);
    give(&mut members.closed, false)
}

pub fn zetMetricGroupCloseExp(group: Ref<MetricGroup>) -> Outcome {
    check_changeable(group)?;
    let mut members = group.members.lock();
    valid(!members.chosen.is_empty())?;
    give(&mut members.closed, true)
}

pub fn zetMetricGroupDestroyExp(group: Ref<MetricGroup>) -> Outcome {
    check_changeable(group)?;
    for metric in &group.members.lock().chosen {
        metric.uses.fetch_sub(1, Relaxed);
    }
    group.destroy();
    Ok(())
}
