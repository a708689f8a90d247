//! Sampling by time: counters, stalls, and the markers between them.

use super::{append_probe, warn_if};
use crate::api::prelude::*;
use crate::counters::code::{CODE_BYTES, base_address};
use crate::counters::raw::Format;
use crate::counters::stream::Source;
use parking_lot::Mutex;

const SHORTEST_PERIOD_NS: u32 = 1000;
const STALL_PERIOD_TICKS: u64 = 251;
const MOST_STALL_PERIODS: u64 = 7;

/// Makes the checks for a rival, and the opening, one step.
pub(super) static OPENING: Mutex<()> = Mutex::new(());

pub fn zetMetricStreamerOpen(
    _: Ref<Context>,
    device: Ref<Device>,
    group: Ref<MetricGroup>,
    desc: &mut zet_metric_streamer_desc_t,
    event: SignalEvent,
    streamer: &mut zet_metric_streamer_handle_t,
) -> Outcome {
    let (_opening, site, format) = (OPENING.lock(), device.site(0), group.format());
    let counters = format == Some(Format::Streamed);
    valid(group.device == device && (counters || format == Some(Format::Stalls)))?;
    require(
        !site.has_stream(|open| Some(open.format()) == format),
        ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE,
    )?;
    require(!(counters && device.has_query_pools()), ZE_RESULT_ERROR_NOT_AVAILABLE)?;
    require(group.is_active(), ZE_RESULT_NOT_READY)?;
    desc.samplingPeriod = if counters {
        desc.samplingPeriod.max(SHORTEST_PERIOD_NS)
    } else {
        stall_period(desc.samplingPeriod)
    };
    let period_ns = desc.samplingPeriod.into();
    let source = |next_ns| match counters {
        true => Source::Counters { period_ns, next_ns, previous: Vec::new() },
        false => Source::Stalls { period_ns, kernel_ns: Default::default() },
    };
    let open =
        |handle| OpenStream::new(handle, site, desc.notifyEveryNReports as usize, event, source);
    give(streamer, Ref::create_with(|handle| Streamer(open(handle))).handle())
}

fn stall_period(wanted_ns: u32) -> u32 {
    let ns = |steps: u64| steps * STALL_PERIOD_TICKS * 1_000_000_000 / CONFIG.profile.clock_hz;
    let fitting = (1..=MOST_STALL_PERIODS).map(ns).rfind(|period| *period <= wanted_ns.into());
    fitting.unwrap_or(ns(1)).clamp(1, u32::MAX.into()) as u32
}

pub fn zetMetricStreamerClose(streamer: Ref<Streamer>) -> Outcome {
    let _opening = OPENING.lock();
    streamer.destroy();
    Ok(())
}

/// As in Intel's driver, the size query tells what the buffer can hold, not what it does.
pub fn zetMetricStreamerReadData(
    streamer: Ref<Streamer>,
    most: u32,
    size: &mut usize,
    mut out: Array<u8>,
) -> Outcome {
    engine::alive()?;
    streamer.0.with(|stream| {
        let tiles = stream.tiles.len();
        if *size == 0 {
            return give(
                size,
                stream.format().bytes(tiles, stream.capacity().min(most as usize * tiles)),
            );
        }
        let (written, dropped) = stream.read(most as usize, out.write(*size)?);
        *size = written;
        warn_if(dropped)
    })
}

fn append_marker(list: Ref<List>, format: Option<Format>, value: u32) -> Outcome {
    supported(format == Some(Format::Streamed))?;
    let site = list.device.site(0);
    append_probe(list, None, Events::new(), move || site.mark(value))
}

pub fn zetCommandListAppendMetricStreamerMarker(
    list: Ref<List>,
    streamer: Ref<Streamer>,
    value: u32,
) -> Outcome {
    append_marker(list, Some(streamer.0.with(|stream| stream.format())), value)
}

pub fn zetCommandListAppendMarkerExp(
    list: Ref<List>,
    group: Ref<MetricGroup>,
    value: u32,
) -> Outcome {
    valid(group.device.index == list.device.index)?;
    append_marker(list, group.format(), value)
}

pub fn zexKernelGetBaseAddress(kernel: Ref<Kernel>, address: &mut u64) -> Outcome {
    give(address, base_address(kernel.name))
}

/// There is no machine code to show, so this gives zeros.
pub fn zeKernelGetBinaryExp(_: Ref<Kernel>, size: &mut usize, mut out: Array<u8>) -> Outcome {
    out.copy_out(size, &[0; CODE_BYTES]);
    Ok(())
}
