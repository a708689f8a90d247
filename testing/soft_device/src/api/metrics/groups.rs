//! Switching metrics on, and finding and activating groups.

use crate::api::prelude::*;
use crate::counters::raw::Format;

/// As in Intel's driver, calls are not counted.
pub fn zetDeviceEnableMetricsExp(device: Ref<Device>) -> Outcome {
    check_permission()?;
    device.with_tiles().into_iter().for_each(Ref::enable_metrics);
    Ok(())
}

pub fn zetDeviceDisableMetricsExp(device: Ref<Device>) -> Outcome {
    let parts = device.with_tiles();
    let idle = parts.iter().all(|part| part.metrics.active.lock().is_empty());
    require(idle, ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE)?;
    parts.into_iter().for_each(Ref::disable_metrics);
    Ok(())
}

pub fn zetMetricGroupGet(
    device: Ref<Device>,
    count: &mut u32,
    out: Array<zet_metric_group_handle_t>,
) -> Outcome {
    list_handles(&device.offer().ok_or(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE)?.groups, count, out)
}

pub fn zetMetricGroupGetProperties(
    group: Ref<MetricGroup>,
    properties: &mut zet_metric_group_properties_t,
) -> Outcome {
    fill!(properties,
        name: terminated(&group.name),
        description: terminated(&group.description),
        samplingType: group.sampling,
        domain: group.unit.domain(),
        metricCount: group.metrics().len() as u32,
    );
    if let Some(clock) = chained!(properties, ZET_STRUCTURE_TYPE_METRIC_GLOBAL_TIMESTAMPS_RESOLUTION_EXP
        => &mut zet_metric_global_timestamps_resolution_exp_t)
    {
        fill!(clock, timerResolution: CONFIG.profile.metric_hz(), timestampValidBits: CONFIG.profile.metric_bits().into());
    }
    if CONFIG.profile.is_recent() {
        fill_extensions(&group, properties);
    }
    Ok(())
}

fn fill_extensions(group: &MetricGroup, properties: &zet_metric_group_properties_t) {
    if let Some(source) = chained!(properties, ZET_STRUCTURE_TYPE_METRIC_SOURCE_ID_EXP => &mut zet_metric_source_id_exp_t)
    {
        source.sourceId = group.unit.source();
    }
    if let Some(kind) = chained!(properties, ZET_STRUCTURE_TYPE_METRIC_GROUP_TYPE_EXP => &mut zet_metric_group_type_exp_t)
    {
        let flags = [
            (group.memory().is_some(), ZET_METRIC_GROUP_TYPE_EXP_FLAG_EXPORT_DMA_BUF),
            (group.custom, ZET_METRIC_GROUP_TYPE_EXP_FLAG_USER_CREATED),
            (group.format() == Some(Format::Streamed), ZET_METRIC_GROUP_TYPE_EXP_FLAG_MARKER),
        ];
        let set = flags.into_iter().filter_map(|(has, flag)| has.then_some(flag));
        kind.type_ =
            set.reduce(|all, flag| all | flag).unwrap_or(ZET_METRIC_GROUP_TYPE_EXP_FLAG_OTHER);
    }
    if let Some(buffer) = chained!(properties, ZET_STRUCTURE_TYPE_EXPORT_DMA_EXP_PROPERTIES => &mut zet_export_dma_buf_exp_properties_t)
        && let Some(memory) = group.memory()
    {
        fill!(buffer, fd: memory.descriptor(), size: EXPORTED_BYTES);
    }
}

pub fn zetMetricGet(
    group: Ref<MetricGroup>,
    count: &mut u32,
    out: Array<zet_metric_handle_t>,
) -> Outcome {
    list_handles(&group.metrics(), count, out)
}

pub fn zetMetricGetProperties(
    metric: Ref<Metric>,
    properties: &mut zet_metric_properties_t,
) -> Outcome {
    let definition = &metric.definition;
    fill!(properties,
        name: terminated(&definition.name),
        description: terminated(&definition.description),
        component: terminated("Simulated"),
        tierNumber: 1,
        metricType: definition.kind,
        resultType: definition.formula.result,
        resultUnits: terminated(definition.units),
    );
    Ok(())
}

pub fn zetContextActivateMetricGroups(
    _: Ref<Context>,
    device: Ref<Device>,
    count: u32,
    groups: Array<zet_metric_group_handle_t>,
) -> Outcome {
    device.activate(&groups.objects::<_, Vec<_>>(count)?)
}

/// Reorders `groups` into sets. As in Intel's driver, the second call must pass the exact count.
pub fn zetDeviceGetConcurrentMetricGroupsExp(
    device: Ref<Device>,
    count: u32,
    groups: Array<zet_metric_group_handle_t>,
    mut sizes: Array<u32>,
    set_count: &mut u32,
) -> Outcome {
    let mut sets: Vec<Vec<Ref<MetricGroup>>> = Vec::new();
    for group in groups.objects::<MetricGroup, Vec<_>>(count)? {
        valid(group.device == device)?;
        match sets.iter_mut().find(|set| set.iter().all(|other| other.unit != group.unit)) {
            Some(set) => set.push(group),
            None => sets.push(vec![group]),
        }
    }
    if *set_count == 0 {
        return give(set_count, sets.len() as u32);
    }
    valid(*set_count as usize == sets.len())?;
    sizes.write(sets.len())?.iter_mut().zip(&sets).for_each(|(size, set)| *size = set.len() as u32);
    list_handles(&sets.concat(), &mut { count }, groups)
}

pub fn zetMetricGroupGetGlobalTimestampsExp(
    group: Ref<MetricGroup>,
    with_host: ze_bool_t,
    global: &mut u64,
    metric: &mut u64,
) -> Outcome {
    engine::alive()?;
    let (host_ns, ticks) = group.device.monitor.sample_clock();
    *global = if with_host != 0 { host_ns } else { group.device.clock.global_ticks(host_ns) };
    give(metric, ticks)
}
