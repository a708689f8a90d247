//! A metric group on a device, as the capture shows it.

use crate::recorder::Recorder;
use pti_abi::pti_metric_type::PTI_METRIC_TYPE_TIMESTAMP;
use pti_abi::pti_metric_value_type::*;
use pti_abi::*;
use pti_capture::{Counter, CounterSet};

/// A group on a device, with all its metrics.
pub struct Group {
    pub device: pti_device_properties_t,
    pub properties: pti_metrics_group_properties_t,
    pub metrics: Vec<pti_metric_properties_t>,
}

// SAFETY: the library's handles and strings are valid on every thread.
unsafe impl Send for Group {}

impl Group {
    pub fn new(
        pti: &Pti,
        device: pti_device_properties_t,
        properties: pti_metrics_group_properties_t,
    ) -> Result<Self, Failure> {
        // SAFETY: zero is a valid metric, and the array has room for all.
        unsafe {
            let mut metrics = vec![std::mem::zeroed(); properties._metric_count as usize];
            pti.check(
                pti.ptiMetricsGetMetricsProperties(properties._handle, metrics.as_mut_ptr()),
            )?;
            Ok(Self { device, properties, metrics })
        }
    }

    /// The metrics that the capture keeps.
    pub fn plotted(&self) -> impl Iterator<Item = &pti_metric_properties_t> {
        self.metrics.iter().filter(|metric| is_plotted(metric))
    }

    /// The id of those metrics in the capture.
    pub fn set(&self, recorder: &mut Recorder, tile: Option<u32>) -> u32 {
        // SAFETY: the library's strings last until the process ends.
        let string = |string| unsafe { text(string) }.into_owned();
        let describe = |metric: &pti_metric_properties_t| Counter {
            name: string(metric._name),
            unit: string(metric._units),
        };
        let device = device_id(recorder, &self.device);
        let (group, counters) = (string(self.properties._name), self.plotted().map(describe));
        recorder.counter_set(CounterSet {
            id: 0,
            device,
            tile,
            group,
            counters: counters.collect(),
        })
    }
}

pub fn device_id(recorder: &mut Recorder, device: &pti_device_properties_t) -> u32 {
    recorder.device(&device._uuid, || pci_address(device))
}

pub fn is_plotted(metric: &pti_metric_properties_t) -> bool {
    metric._metric_type != PTI_METRIC_TYPE_TIMESTAMP as u32
        && metric._value_type != PTI_METRIC_VALUE_TYPE_STRING as u32
}

pub fn number(metric: &pti_metric_properties_t, value: pti_value_t) -> f64 {
    // SAFETY: all bits are valid in these members, and those beyond a narrow one are zero.
    unsafe {
        match metric._value_type.try_into() {
            Ok(PTI_METRIC_VALUE_TYPE_FLOAT32) => value.fp32.into(),
            Ok(PTI_METRIC_VALUE_TYPE_FLOAT64) => value.fp64,
            _ => value.ui64 as f64,
        }
    }
}

/// A device's address, spelt as in view records.
pub fn pci_address(device: &pti_device_properties_t) -> String {
    let pti_pci_properties_t { _domain, _bus, _device, _function } = device._address;
    format!("{_domain:x}:{_bus:x}:{_device:x}.{_function:x}")
}
