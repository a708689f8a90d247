//! Measures a metric group over each run of a kernel.

use super::group::{Group, number, pci_address};
use super::losses::Losses;
use crate::client::Client;
use pti_abi::pti_metrics_scope_mode_t::PTI_METRICS_SCOPE_AUTO_KERNEL;
use pti_abi::*;
use pti_capture::{KernelSample, Record};
use pti_trace_request::Request;
use pti_trace_request::groups::{self, Measure, Selection};
use std::{ptr, slice};

const RECORDS_AT_ONCE: usize = 256;

/// The running collections. Each device has its own, since a record names no device.
#[derive(Default)]
pub struct KernelCounters {
    collections: Vec<Collection>,
    losses: Losses,
}

struct Collection {
    handle: pti_scope_collection_handle_t,
    group: Group,
    /// How many records have been read.
    taken: u64,
    losses: Losses,
}

// SAFETY: the handle is valid on every thread.
unsafe impl Send for Collection {}

impl KernelCounters {
    pub fn start(client: &Client, request: &Request) -> Self {
        let (mut all, names) = (Vec::new(), &request.kernel_metric_groups);
        if names.is_empty() {
            return Self::default();
        }
        let selections = groups::select(client.pti, names, Measure::EachKernel);
        let warn = |text: String| client.output.warn(&text);
        let explain = |error| warn(format!("There are no counters for each kernel: {error}"));
        for selection in selections.map_err(explain).unwrap_or_default() {
            match Collection::start(client.pti, &selection) {
                Ok(collection) => all.push(collection),
                Err(failure) => warn(format!(
                    "There are no counters for the kernels of device {}: {failure}",
                    pci_address(&selection.device)
                )),
            }
        }
        Self { collections: all, losses: Losses::default() }
    }

    pub fn read(&mut self, client: &Client) {
        // What one device has measured, the others have not.
        if let Some(runs) = self.collections.iter_mut().map(|it| it.read(client)).min() {
            let reason = "The kernels of a graph, or of a list from before tracing, have no \
                          counters; each run counts once.";
            self.losses.update_uncertain(&mut client.output.lock().recorder, reason, runs);
        }
    }

    /// Waits for the kernels that are being measured.
    pub fn stop(mut self, client: &Client) {
        for collection in &self.collections {
            // SAFETY: the handle is the library's. The status tells of the losses that this reports.
            unsafe { client.pti.ptiMetricsScopeStopCollection(collection.handle) };
        }
        self.read(client);
        for collection in self.collections {
            // SAFETY: the handle is not used again.
            unsafe { client.pti.ptiMetricsScopeDisable(collection.handle) };
        }
    }
}

impl Collection {
    fn start(pti: &Pti, selection: &Selection) -> Result<Self, Failure> {
        let group = Group::new(pti, selection.device, selection.groups[0])?;
        let mut names: Vec<_> = group.plotted().map(|metric| metric._name).collect();
        let (mut handle, mut device) = (ptr::null_mut(), group.device._handle);
        let (mode, count) = (PTI_METRICS_SCOPE_AUTO_KERNEL as u32, names.len());
        // SAFETY: the handles and names are the library's, and each array has its count.
        unsafe {
            pti.check(pti.ptiMetricsScopeEnable(&mut handle))?;
            let names = names.as_mut_ptr();
            pti.check(pti.ptiMetricsScopeConfigure(handle, mode, &mut device, 1, names, count))
                .and_then(|()| pti.check(pti.ptiMetricsScopeStartCollection(handle)))
                .inspect_err(|_| _ = pti.ptiMetricsScopeDisable(handle))?;
        }
        Ok(Self { handle, group, taken: 0, losses: Losses::default() })
    }

    /// Reads until it has caught up with the moment of the call, however fast the kernels come.
    /// Gives the number of runs of lists and graphs, on any device, in which it measured nothing.
    fn read(&mut self, client: &Client) -> u64 {
        let mut is_more = self.take(client);
        let _struct_size = size_of::<ptix_metrics_scope_status>();
        let mut status = ptix_metrics_scope_status { _struct_size, ..Default::default() };
        // SAFETY: the status states its size.
        unsafe { client.pti.ptixMetricsScopeGetStatus(self.handle, &mut status) };
        while is_more && self.taken < status._measured {
            is_more = self.take(client);
        }
        let recorder = &mut client.output.lock().recorder;
        for (total, reason) in [
            (
                status._lost_device_busy,
                "Kernels have no counters, because another profiler or process had them.",
            ),
            (status._lost_unfinished, "Kernels have no counters, because they finished too late."),
            (
                status._lost_unsupported,
                "Kernels in a graph, or on a list of a single tile, have no counters.",
            ),
            (
                status._lost_to_memory_limit,
                "The counters of kernels reached their memory limit. Raise PTIX_METRICS_MEMORY_MIB.",
            ),
            (status._lost_to_driver_errors, "The driver refused to give the counters of kernels."),
        ] {
            self.losses.update(recorder, reason, total);
        }
        status._unmeasured_lists
    }

    /// Moves the oldest records into the capture, and says whether there were any.
    fn take(&mut self, client: &Client) -> bool {
        let width = self.group.plotted().count();
        let words = size_of::<pti_metrics_scope_record_t>() / size_of::<u64>() + width;
        let (mut buffer, mut count) = (vec![0u64; RECORDS_AT_ONCE * words], 0);
        let (size, start) = (size_of_val(&buffer[..]), buffer.as_mut_ptr());
        // SAFETY: the buffer has that size, and then starts with `count` records.
        let records: &[pti_metrics_scope_record_t] = unsafe {
            let result =
                client.pti.ptixMetricsScopeRead(self.handle, start.cast(), size, &mut count);
            if result != pti_result::PTI_SUCCESS || count == 0 {
                return false;
            }
            slice::from_raw_parts(start.cast(), count)
        };
        self.taken += count as u64;
        let mut translator = client.output.lock();
        let set = self.group.set(&mut translator.recorder, None);
        for record in records {
            // SAFETY: a record has a name, and in the buffer a value for each metric.
            let (name, values) = unsafe {
                let values = slice::from_raw_parts(record._metrics_values, width);
                (translator.kept_kernel(record._kernel_name), values)
            };
            if let Some(name) = name {
                let cells = self.group.plotted().zip(values);
                let values = cells.map(|(metric, value)| number(metric, *value)).collect();
                translator.recorder.write(Record::KernelSample(KernelSample { set, name, values }));
            }
        }
        true
    }
}
