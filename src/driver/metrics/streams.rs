//! The two sources that fill a buffer of the driver's on their own: streamers and tracers.

use super::device::PrivateContext;
use super::groups::{Group, Metric};
use super::values::{cell, noting_loss};
use crate::driver::activation;
use crate::driver::calls::*;
use crate::driver::handles::*;
use crate::driver::instance::Driver;
use level_zero_sys::*;
use std::ptr::null_mut;

/// Appends what a read gives to `raw`, and says whether that was over a quarter of its room.
/// Asked for the size, the driver gives its buffer's capacity.
fn read_into(
    raw: &mut Vec<u8>,
    dropped: &mut bool,
    mut read: impl FnMut(&mut usize, *mut u8) -> Result<()>,
) -> Result<bool> {
    let room = output(|size| noting_loss(dropped, read(size, null_mut())))?;
    if room == 0 {
        return Ok(false);
    }
    raw.reserve(room);
    let size = output_into(room, |size| {
        noting_loss(dropped, read(size, raw.spare_capacity_mut().as_mut_ptr().cast()))
    })?;
    // SAFETY: the driver has written that many of the reserved bytes.
    unsafe { raw.set_len(raw.len() + size.min(room)) };
    Ok(size > room / 4)
}

pub struct Streamer {
    driver: &'static Driver,
    handle: StreamerHandle,
    /// The nanoseconds between samples that the driver chose.
    pub period: u32,
}

impl Streamer {
    /// Starts sampling an active group. A buffer of counters gets room for twice `reports`; one of
    /// stall samples has a fixed size.
    pub fn open(
        context: &PrivateContext,
        group: &Group,
        period: u32,
        reports: u32,
    ) -> Result<Self> {
        let PrivateContext { driver, handle: context, device } = *context;
        let mut description = zet_metric_streamer_desc_t {
            stype: ZET_STRUCTURE_TYPE_METRIC_STREAMER_DESC,
            notifyEveryNReports: reports,
            samplingPeriod: period,
            ..Default::default()
        };
        // SAFETY: the description and the output outlive the call.
        let open = || unsafe {
            created(|out| {
                attempt!(driver.zetMetricStreamerOpen(
                    context.raw(),
                    device.raw(),
                    group.handle.raw(),
                    &mut description,
                    null_mut(),
                    out
                ))
            })
        };
        let handle = activation::submitting(open)?;
        Ok(Self { driver, handle, period: description.samplingPeriod })
    }

    /// The size of a read that has one report from each tile.
    pub fn size_of_one_report(&self) -> Result<usize> {
        // SAFETY: with a size of 0 only the size is written.
        output(|size| unsafe {
            attempt!(self.driver.zetMetricStreamerReadData(self.handle.raw(), 1, size, null_mut()))
        })
    }

    /// Appends the waiting data to `raw`, as [`read_into`] does.
    pub fn read(&self, raw: &mut Vec<u8>, dropped: &mut bool) -> Result<bool> {
        // SAFETY: `read_into` passes a size and that much room.
        read_into(raw, dropped, |size, data| unsafe {
            attempt!(self.driver.zetMetricStreamerReadData(self.handle.raw(), u32::MAX, size, data))
        })
    }
}

impl Drop for Streamer {
    fn drop(&mut self) {
        // SAFETY: it is open.
        let _ = unsafe { call!(self.driver.zetMetricStreamerClose(self.handle.raw())) };
    }
}

/// An event from a tracer.
#[derive(Clone, Copy)]
pub struct Decoded {
    pub time: u64,
    pub cell: u64,
    /// An index into [`MetricTracer::metrics`].
    pub metric: u32,
    pub tile: Option<u32>,
}

pub struct MetricTracer {
    driver: &'static Driver,
    handle: MetricTracerHandle,
    decoder: Option<DecoderHandle>,
    enabled: bool,
    pub metrics: Vec<Metric>,
}

impl MetricTracer {
    /// Starts tracing active groups.
    pub fn start(context: &PrivateContext, groups: &[GroupHandle]) -> Result<Self> {
        let PrivateContext { driver, handle: context, device } = *context;
        let mut description = zet_metric_tracer_exp_desc_t {
            stype: ZET_STRUCTURE_TYPE_METRIC_TRACER_EXP_DESC,
            notifyEveryNBytes: 1 << 20,
            ..Default::default()
        };
        let (count, mut groups) = (groups.len() as u32, groups.to_vec());
        // SAFETY: the arguments outlive the calls, and `enumerate_handles` passes room for its count.
        unsafe {
            let handle = created(|out| {
                attempt!(driver.zetMetricTracerCreateExp(
                    context.raw(),
                    device.raw(),
                    count,
                    groups.as_mut_ptr().cast(),
                    &mut description,
                    null_mut(),
                    out
                ))
            })?;
            let mut tracer =
                Self { driver, handle, decoder: None, enabled: false, metrics: Vec::new() };
            let decoder =
                created(|out| attempt!(driver.zetMetricDecoderCreateExp(handle.raw(), out)))?;
            tracer.decoder = Some(decoder);
            for metric in enumerate_handles(|n, out| {
                attempt!(driver.zetMetricDecoderGetDecodableMetricsExp(decoder.raw(), n, out))
            })? {
                tracer.metrics.push(Metric::read(driver, metric)?);
            }
            attempt!(driver.zetMetricTracerEnableExp(handle.raw(), 1))?;
            tracer.enabled = true;
            Ok(tracer)
        }
    }

    /// Stops tracing. What was traced until now can still be read.
    pub fn disable(&mut self) {
        if std::mem::take(&mut self.enabled) {
            // SAFETY: it is alive.
            let _ = unsafe { call!(self.driver.zetMetricTracerDisableExp(self.handle.raw(), 1)) };
        }
    }

    /// Appends the waiting data to `raw`, as [`read_into`] does.
    pub fn read(&self, raw: &mut Vec<u8>, dropped: &mut bool) -> Result<bool> {
        // SAFETY: `read_into` passes a size and that much room.
        let answer = read_into(raw, dropped, |size, data| unsafe {
            attempt!(self.driver.zetMetricTracerReadDataExp(self.handle.raw(), size, data))
        });
        answer
            .or_else(|error| if error.code == ZE_RESULT_NOT_READY { Ok(false) } else { Err(error) })
    }

    /// Decodes the whole events at the start of `raw`, and removes their bytes.
    pub fn decode(&self, raw: &mut Vec<u8>) -> Result<Vec<Decoded>> {
        let decoder = self.decoder.map_or(null_mut(), DecoderHandle::raw);
        let mut metrics: Vec<_> = self.metrics.iter().map(|metric| metric.handle.raw()).collect();
        let (mut used, mut sets, mut counts) = (0, 0, Vec::new());
        // SAFETY: each array is null or as long as its count.
        let entries = enumerate(zet_metric_entry_exp_t::default(), |count, entries| unsafe {
            used = raw.len();
            counts.resize(sets as usize, 0);
            let counts = if entries.is_null() { null_mut() } else { counts.as_mut_ptr() };
            let (wanted, wanted_count) = (metrics.as_mut_ptr(), metrics.len() as u32);
            attempt!(self.driver.zetMetricTracerDecodeExp(
                decoder,
                &mut used,
                raw.as_mut_ptr(),
                wanted_count,
                wanted,
                &mut sets,
                counts,
                count,
                entries
            ))
        })?;
        if !entries.is_empty() {
            raw.drain(..used.min(raw.len()));
        }
        let convert = |entry: zet_metric_entry_exp_t| {
            Some(Decoded {
                time: entry.timeStamp,
                cell: cell(entry.value, self.metrics.get(entry.metricIndex as usize)?.value_type),
                metric: entry.metricIndex,
                tile: (entry.onSubdevice != 0).then_some(entry.subdeviceId),
            })
        };
        Ok(entries.into_iter().filter_map(convert).collect())
    }
}

impl Drop for MetricTracer {
    fn drop(&mut self) {
        self.disable();
        // SAFETY: both are ours.
        unsafe {
            if let Some(decoder) = self.decoder {
                let _ = call!(self.driver.zetMetricDecoderDestroyExp(decoder.raw()));
            }
            let _ = call!(self.driver.zetMetricTracerDestroyExp(self.handle.raw()));
        }
    }
}
