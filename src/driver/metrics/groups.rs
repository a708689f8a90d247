//! Metric groups and their metrics.

use super::device::{RootDevice, wrap_period};
use super::values::text;
use crate::abi::{pti_metric_properties_t, pti_metrics_group_properties_t};
use crate::driver::calls::*;
use crate::driver::handles::*;
use crate::driver::instance::Driver;
use crate::names::Name;
use level_zero_sys::*;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Metric {
    pub handle: MetricHandle,
    pub name: Name,
    pub description: Name,
    pub units: Name,
    pub metric_type: zet_metric_type_t,
    pub value_type: zet_value_type_t,
}

impl Metric {
    pub(super) fn read(driver: &Driver, handle: MetricHandle) -> Result<Self> {
        let blank = zet_metric_properties_t {
            stype: ZET_STRUCTURE_TYPE_METRIC_PROPERTIES,
            ..Default::default()
        };
        // SAFETY: the output outlives the call.
        let found = output_into(blank, |out| unsafe {
            attempt!(driver.zetMetricGetProperties(handle.raw(), out))
        })?;
        Ok(Self {
            handle,
            name: text(&found.name),
            description: text(&found.description),
            units: text(&found.resultUnits),
            metric_type: found.metricType,
            value_type: found.resultType,
        })
    }

    pub fn properties(&self) -> pti_metric_properties_t {
        pti_metric_properties_t {
            _handle: self.handle.raw().cast(),
            _name: self.name.as_ptr(),
            _description: self.description.as_ptr(),
            _metric_type: self.metric_type,
            _value_type: self.value_type,
            _units: self.units.as_ptr(),
        }
    }

    /// The number in one of this metric's cells.
    pub fn number(&self, cell: u64) -> f64 {
        match self.value_type {
            ZET_VALUE_TYPE_FLOAT32 => f32::from_bits(cell as u32).into(),
            ZET_VALUE_TYPE_FLOAT64 => f64::from_bits(cell),
            _ => cell as f64,
        }
    }

    /// The cell that holds a number as well as this metric's type can.
    pub fn cell(&self, number: f64) -> u64 {
        match self.value_type {
            ZET_VALUE_TYPE_FLOAT32 => (number as f32).to_bits().into(),
            ZET_VALUE_TYPE_FLOAT64 => number.to_bits(),
            _ => number.round() as u64,
        }
    }
}

/// A metric group: the metrics that the hardware measures together.
pub struct Group {
    pub(super) driver: &'static Driver,
    pub handle: GroupHandle,
    pub name: Name,
    description: Name,
    pub sampling: zet_metric_group_sampling_type_flags_t,
    pub domain: u32,
    pub metrics: Vec<Metric>,
    /// What a group that we created was made of.
    own_metrics: Option<Arc<OwnMetrics>>,
}

/// Metrics that we made. They are destroyed after the last group that has them.
pub(super) struct OwnMetrics {
    pub driver: &'static Driver,
    pub handles: Vec<MetricHandle>,
}

impl Drop for OwnMetrics {
    fn drop(&mut self) {
        for metric in &self.handles {
            // SAFETY: we created it, and its groups are gone.
            let _ = unsafe { call!(self.driver.zetMetricDestroyExp(metric.raw())) };
        }
    }
}

impl RootDevice {
    pub fn groups(&self) -> Result<Vec<Group>> {
        // SAFETY: `enumerate_handles` passes a count and room for that many.
        let handles = unsafe {
            enumerate_handles(|n, out| {
                attempt!(self.driver.zetMetricGroupGet(self.handle.raw(), n, out))
            })
        }?;
        handles.into_iter().map(|handle| Group::read(self.driver, handle, None)).collect()
    }
}

impl Group {
    pub(super) fn read(
        driver: &'static Driver,
        handle: GroupHandle,
        own_metrics: Option<Arc<OwnMetrics>>,
    ) -> Result<Self> {
        let mut group = Self {
            driver,
            handle,
            name: c"",
            description: c"",
            sampling: 0,
            domain: 0,
            metrics: Vec::new(),
            own_metrics,
        };
        // SAFETY: nothing is chained, and `enumerate_handles` passes a count and room for that many.
        let (found, metrics) = unsafe {
            (
                group.query(null_mut())?,
                enumerate_handles(|n, out| attempt!(driver.zetMetricGet(handle.raw(), n, out)))?,
            )
        };
        (group.name, group.description) = (text(&found.name), text(&found.description));
        (group.sampling, group.domain) = (found.samplingType, found.domain);
        group.metrics = metrics
            .into_iter()
            .map(|metric| Metric::read(driver, metric))
            .collect::<Result<_>>()?;
        Ok(group)
    }

    /// The group's properties.
    ///
    /// # Safety
    /// `chained` must be null or an extension structure.
    unsafe fn query(&self, chained: *mut c_void) -> Result<zet_metric_group_properties_t> {
        let blank = zet_metric_group_properties_t {
            stype: ZET_STRUCTURE_TYPE_METRIC_GROUP_PROPERTIES,
            pNext: chained,
            ..Default::default()
        };
        // SAFETY: the caller's duty.
        output_into(blank, |out| unsafe {
            attempt!(self.driver.zetMetricGroupGetProperties(self.handle.raw(), out))
        })
    }

    /// One extension of the group's properties. A driver may refuse a chain for one that it lacks.
    ///
    /// # Safety
    /// `blank` must be an extension structure with its type set.
    unsafe fn extension<T>(&self, mut blank: T) -> Option<T> {
        // SAFETY: the caller's duty.
        unsafe { self.query((&raw mut blank).cast()) }.is_ok().then_some(blank)
    }

    pub fn properties(&self) -> pti_metrics_group_properties_t {
        pti_metrics_group_properties_t {
            _handle: self.handle.raw().cast(),
            _type: self.sampling,
            _domain: self.domain,
            _metric_count: self.metrics.len() as u32,
            _metric_properties: null_mut(),
            _name: self.name.as_ptr(),
            _description: self.description.as_ptr(),
        }
    }

    pub fn is_own(&self) -> bool {
        self.own_metrics.is_some()
    }

    pub fn is_time_based(&self) -> bool {
        self.sampling == ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_TIME_BASED
    }

    pub fn is_event_based(&self) -> bool {
        self.sampling == ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EVENT_BASED
    }

    pub fn is_trace_based(&self) -> bool {
        self.sampling == ZET_METRIC_GROUP_SAMPLING_TYPE_FLAG_EXP_TRACER_BASED
    }

    pub fn samples_stalls(&self) -> bool {
        self.is_time_based() && self.name == c"EuStallSampling"
    }

    /// The place in a row of the first metric whose name begins so.
    pub fn column(&self, prefix: &str) -> Option<usize> {
        self.metrics.iter().position(|metric| metric.name.to_bytes().starts_with(prefix.as_bytes()))
    }

    fn has_flag(&self, flag: zet_metric_group_type_exp_flags_t) -> bool {
        let blank = zet_metric_group_type_exp_t {
            stype: ZET_STRUCTURE_TYPE_METRIC_GROUP_TYPE_EXP,
            ..Default::default()
        };
        // SAFETY: its type is set.
        unsafe { self.extension(blank) }.is_some_and(|found| found.type_ & flag != 0)
    }

    pub fn takes_markers(&self) -> bool {
        self.driver.loader.zetCommandListAppendMarkerExp.is_some()
            && self.has_flag(ZET_METRIC_GROUP_TYPE_EXP_FLAG_MARKER)
    }

    pub fn exports_memory(&self) -> bool {
        self.has_flag(ZET_METRIC_GROUP_TYPE_EXP_FLAG_EXPORT_DMA_BUF)
    }

    /// The unit of hardware that feeds the group.
    pub fn source(&self) -> Option<u32> {
        let blank = zet_metric_source_id_exp_t {
            stype: ZET_STRUCTURE_TYPE_METRIC_SOURCE_ID_EXP,
            ..Default::default()
        };
        // SAFETY: its type is set.
        unsafe { self.extension(blank) }.map(|found| found.sourceId)
    }

    /// The descriptor and size of the group's DMA buffer.
    pub fn dma_buffer(&self) -> Option<(i32, usize)> {
        let blank = zet_export_dma_buf_exp_properties_t {
            stype: ZET_STRUCTURE_TYPE_EXPORT_DMA_EXP_PROPERTIES,
            ..Default::default()
        };
        // SAFETY: its type is set.
        let found = self.exports_memory().then(|| unsafe { self.extension(blank) })??;
        Some((found.fd, found.size))
    }

    /// The metric clock's ticks per second, and the nanoseconds after which it wraps.
    pub fn clock_rate(&self) -> Option<(u64, u64)> {
        let stype = ZET_STRUCTURE_TYPE_METRIC_GLOBAL_TIMESTAMPS_RESOLUTION_EXP;
        // SAFETY: its type is set.
        let found = unsafe {
            self.extension(zet_metric_global_timestamps_resolution_exp_t {
                stype,
                ..Default::default()
            })
        }?;
        let rate = found.timerResolution;
        (rate != 0).then(|| (rate, wrap_period(found.timestampValidBits, rate)))
    }

    /// The time on [`os::now`]'s clock at which the metric clock showed the second value, in ticks.
    pub fn read_clocks(&self) -> Result<(u64, u64)> {
        let group = self.handle.raw();
        // SAFETY: the outputs outlive the call.
        clock_pair(|host, ticks| unsafe {
            attempt!(self.driver.zetMetricGroupGetGlobalTimestampsExp(group, 1, host, ticks))
        })
    }

    pub fn append_marker(&self, list: ListHandle, value: u32) -> Result<()> {
        // SAFETY: the client vouches for its list.
        unsafe {
            attempt!(self.driver.zetCommandListAppendMarkerExp(
                list.raw(),
                self.handle.raw(),
                value
            ))
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.is_own() {
            // SAFETY: we created it, and nothing holds it any more.
            let _ = unsafe { call!(self.driver.zetMetricGroupDestroyExp(self.handle.raw())) };
        }
    }
}
