//! Counters between two places in a list.

use super::append_probe;
use super::streamers::OPENING;
use crate::api::prelude::*;
use crate::counters::raw::Format;
use std::sync::atomic::Ordering::Relaxed;

pub fn zetMetricQueryPoolCreate(
    _: Ref<Context>,
    device: Ref<Device>,
    group: Ref<MetricGroup>,
    desc: &zet_metric_query_pool_desc_t,
    pool: &mut zet_metric_query_pool_handle_t,
) -> Outcome {
    supported(desc.type_ == ZET_METRIC_QUERY_POOL_TYPE_PERFORMANCE)?;
    valid(group.device == device && group.format() == Some(Format::Queried))?;
    let _opening = OPENING.lock();
    let streaming = device.site(0).has_stream(|stream| stream.format() == Format::Streamed);
    require(!streaming, ZE_RESULT_ERROR_NOT_AVAILABLE)?;
    device.metrics.query_pools.fetch_add(1, Relaxed);
    give(pool, Ref::create(QueryPool { group, size: desc.count }).handle())
}

pub fn zetMetricQueryPoolDestroy(pool: Ref<QueryPool>) -> Outcome {
    pool.group.device.metrics.query_pools.fetch_sub(1, Relaxed);
    pool.destroy();
    Ok(())
}

pub fn zetMetricQueryCreate(
    pool: Ref<QueryPool>,
    index: u32,
    query: &mut zet_metric_query_handle_t,
) -> Outcome {
    valid(index < pool.size)?;
    give(query, Ref::create(Query { pool, measurement: Default::default() }).handle())
}

pub fn zetMetricQueryDestroy(query: Ref<Query>) -> Outcome {
    query.destroy();
    Ok(())
}

/// As in Intel's driver, the old data stays.
pub fn zetMetricQueryReset(_: Ref<Query>) -> Outcome {
    Ok(())
}

fn append_query(
    list: Ref<List>,
    query: Ref<Query>,
    signal: SignalEvent,
    waits: Events,
    step: fn(&mut Measurement, Ref<MetricGroup>),
) -> Outcome {
    let (pool, measurement) = (query.pool, query.measurement.clone());
    valid(pool.group.device.index == list.device.index)?;
    append_probe(list, signal, waits, move || {
        if !query.is_live() || !pool.is_live() {
            misuse("the device writes a metric query that has been destroyed");
        }
        step(&mut measurement.lock(), pool.group)
    })
}

pub fn zetCommandListAppendMetricQueryBegin(list: Ref<List>, query: Ref<Query>) -> Outcome {
    append_query(list, query, None, Events::new(), Measurement::begin)
}

pub fn zetCommandListAppendMetricQueryEnd(
    list: Ref<List>,
    query: Ref<Query>,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    append_query(list, query, signal, waits.objects(count)?, Measurement::end)
}

pub fn zetCommandListAppendMetricMemoryBarrier(list: Ref<List>) -> Outcome {
    append_probe(list, None, Events::new(), || ())
}

pub fn zetMetricQueryGetData(query: Ref<Query>, size: &mut usize, mut out: Array<u8>) -> Outcome {
    engine::alive()?;
    let tiles = query.pool.group.device.packets() as usize;
    let bytes = Format::Queried.bytes(tiles, tiles);
    if *size != 0 {
        require(*size >= bytes, ZE_RESULT_ERROR_INVALID_SIZE)?;
        let reports = &query.measurement.lock().reports;
        require(!reports.is_empty(), ZE_RESULT_NOT_READY)?;
        Format::Queried.encode(tiles, reports.iter().copied(), out.write(bytes)?);
    }
    give(size, bytes)
}
