//! The metric tracer and its decoder.

use super::{beyond_todays_driver, warn_if};
use crate::api::prelude::*;
use crate::counters::raw::{Format, Report, point};
use crate::counters::stream::Source;

/// The least number of events, for each tile, after which a tracer notifies.
const FEWEST_EVENTS: usize = 1024;

pub fn zetMetricTracerCreateExp(
    _: Ref<Context>,
    device: Ref<Device>,
    count: u32,
    groups: Array<zet_metric_group_handle_t>,
    desc: &mut zet_metric_tracer_exp_desc_t,
    event: SignalEvent,
    tracer: &mut zet_metric_tracer_exp_handle_t,
) -> Outcome {
    beyond_todays_driver()?;
    let groups: Vec<Ref<MetricGroup>> = groups.objects(count)?;
    let fits =
        |group: &Ref<MetricGroup>| group.device == device && group.format() == Some(Format::Trace);
    valid(count > 0 && groups.iter().all(fits))?;
    require(groups.iter().all(|group| group.is_active()), ZE_RESULT_NOT_READY)?;
    let notify_at = Format::Trace.room(1, desc.notifyEveryNBytes as usize).max(FEWEST_EVENTS);
    desc.notifyEveryNBytes = Format::Trace.bytes(1, notify_at) as u32;
    let units = groups.iter().map(|group| group.unit).collect();
    let source = |_| Source::Trace { units, enabled: false };
    let open = |handle| OpenStream::new(handle, device.site(0), notify_at, event, source);
    give(tracer, Ref::create_with(|handle| MetricTracer { stream: open(handle), groups }).handle())
}

pub fn zetMetricTracerDestroyExp(tracer: Ref<MetricTracer>) -> Outcome {
    tracer.destroy();
    Ok(())
}

fn switch(tracer: &MetricTracer, on: bool) -> Outcome {
    tracer.stream.with(|stream| match &mut stream.source {
        Source::Trace { enabled, .. } => give(enabled, on),
        _ => unreachable!("a tracer's stream is a trace"),
    })
}

pub fn zetMetricTracerEnableExp(tracer: Ref<MetricTracer>, _: ze_bool_t) -> Outcome {
    switch(&tracer, true)
}

pub fn zetMetricTracerDisableExp(tracer: Ref<MetricTracer>, _: ze_bool_t) -> Outcome {
    switch(&tracer, false)
}

pub fn zetMetricTracerReadDataExp(
    tracer: Ref<MetricTracer>,
    size: &mut usize,
    mut out: Array<u8>,
) -> Outcome {
    engine::alive()?;
    tracer.stream.with(|stream| {
        let enabled = matches!(stream.source, Source::Trace { enabled: true, .. });
        let waiting = Format::Trace.bytes(1, stream.waiting());
        let dropped;
        (*size, dropped) = match *size {
            0 if waiting > 0 => (waiting, false),
            0 => stream.read(0, &mut []),
            room => stream.read(usize::MAX, out.write(room)?),
        };
        warn_if(dropped)?;
        require(enabled || waiting > 0, ZE_RESULT_NOT_READY)
    })
}

pub fn zetMetricDecoderCreateExp(
    tracer: Ref<MetricTracer>,
    decoder: &mut zet_metric_decoder_exp_handle_t,
) -> Outcome {
    let metrics = tracer.groups.iter().flat_map(|group| group.metrics()).collect();
    give(decoder, Ref::create(Decoder { device: tracer.groups[0].device, metrics }).handle())
}

pub fn zetMetricDecoderDestroyExp(decoder: Ref<Decoder>) -> Outcome {
    decoder.destroy();
    Ok(())
}

pub fn zetMetricDecoderGetDecodableMetricsExp(
    decoder: Ref<Decoder>,
    count: &mut u32,
    out: Array<zet_metric_handle_t>,
) -> Outcome {
    list_handles(&decoder.metrics, count, out)
}

/// Each tile is a set. `size` becomes the bytes that were decoded.
pub fn zetMetricTracerDecodeExp(
    decoder: Ref<Decoder>,
    size: &mut usize,
    raw: Array<u8>,
    wanted: u32,
    metrics: Array<zet_metric_handle_t>,
    sets: &mut u32,
    mut counts: Array<u32>,
    total: &mut u32,
    mut out: Array<zet_metric_entry_exp_t>,
) -> Outcome {
    let metrics: Vec<Ref<Metric>> = metrics.objects(wanted)?;
    valid(metrics.iter().all(|metric| decoder.metrics.contains(metric)))?;
    let (device, tiles) = (decoder.device, decoder.device.packets());
    let entry = |event: Report| {
        let kind = event[point::KIND] as usize;
        Some(zet_metric_entry_exp_t {
            value: zet_value_t { ui64: event[point::VALUE] },
            timeStamp: event[point::TIME_NS],
            metricIndex: metrics
                .iter()
                .position(|metric| metric.definition.formula.field == kind)?
                as u32,
            onSubdevice: (tiles > 1 || device.tile.is_some()).into(),
            subdeviceId: device.tile.unwrap_or(event[point::TILE] as u32),
        })
    };
    let events = Format::Trace.decode(1, raw.read(*size)?)?.enumerate();
    let mut entries: Vec<_> =
        events.filter_map(|(place, event)| Some((place, entry(event)?))).collect();
    if *total == 0 || *sets == 0 {
        (*sets, *total) = (tiles, entries.len() as u32);
        return Ok(());
    }
    valid(*sets >= tiles)?;
    if let Some((first_left, _)) = entries.get(*total as usize) {
        *size = Format::Trace.bytes(1, *first_left);
    }
    entries.truncate(*total as usize);
    entries.sort_by_key(|(_, entry)| entry.subdeviceId);
    for (set, count) in counts.write(tiles as usize).unwrap_or_default().iter_mut().enumerate() {
        let id = device.tile.unwrap_or(set as u32);
        *count = entries.iter().filter(|(_, entry)| entry.subdeviceId == id).count() as u32;
    }
    (*sets, *total) = (tiles, entries.len() as u32);
    out.write(entries.len())?
        .iter_mut()
        .zip(entries)
        .for_each(|(place, (_, entry))| *place = entry);
    Ok(())
}
