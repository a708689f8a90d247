//! Samples the metric groups that were asked for, over time.

use super::group::{Group, is_plotted, number, pci_address};
use super::losses::Losses;
use crate::client::Client;
use pti_abi::*;
use pti_capture::{Record, Sample};
use pti_trace_request::Request;
use pti_trace_request::groups::{self, Measure, Selection};
use rustc_hash::FxHashMap;
use std::mem::zeroed;

const ROWS_AT_ONCE: usize = 256;

/// The running collections of counters.
#[derive(Default)]
pub struct TimedCounters {
    sources: Vec<Group>,
    /// The id of each source's tiles in the capture.
    sets: FxHashMap<(usize, u32), u32>,
    /// Samples that the driver could not put on the host's clock.
    untimed: u64,
    losses: Losses,
}

impl TimedCounters {
    /// Starts sampling.
    pub fn start(client: &Client, request: &Request) -> Self {
        let (pti, mut counters) = (client.pti, Self::default());
        if request.metric_groups.is_empty() {
            return counters;
        }
        let selections = groups::select(pti, &request.metric_groups, Measure::OverTime)
            .unwrap_or_else(|error| {
                client.output.warn(&format!("There are no counters: {error}"));
                Vec::new()
            });
        for selection in selections {
            match start_device(pti, &selection, request.metric_interval) {
                Ok(sources) => counters.sources.extend(sources),
                Err(failure) => client.output.warn(&format!(
                    "There are no counters of device {}: {failure}",
                    pci_address(&selection.device)
                )),
            }
        }
        counters
    }

    /// Stops sampling, and moves the last samples into the capture.
    pub fn stop(mut self, client: &Client) {
        for sources in self.sources.chunk_by(|a, b| a.device._handle == b.device._handle) {
            // SAFETY: the handle is the library's. The status tells of the losses that this reports.
            unsafe { client.pti.ptiMetricsStopCollection(sources[0].device._handle) };
        }
        self.read(client);
    }

    /// Moves the samples so far into the capture.
    pub fn read(&mut self, client: &Client) {
        let (mut dropped, mut overflows, mut errors) = (0, 0, 0);
        for index in 0..self.sources.len() {
            let status = self.sources[index].status(client.pti);
            dropped += status._lost_to_memory_limit;
            overflows += status._overflows;
            errors += status._driver_errors;
            for _ in 0..status._held.div_ceil(ROWS_AT_ONCE as u64) {
                let samples = self.sources[index].take(client);
                let recorder = &mut client.output.lock().recorder;
                for (row, values) in samples {
                    if row._view_timestamp == 0 {
                        self.untimed += 1;
                        continue;
                    }
                    let tile = (status._tile_count > 1).then_some(row._tile);
                    let set = self.sets.entry((index, row._tile));
                    let set = *set.or_insert_with(|| self.sources[index].set(recorder, tile));
                    recorder.write(Record::Sample(Sample {
                        set,
                        time: row._view_timestamp,
                        values,
                    }));
                }
            }
        }
        let recorder = &mut client.output.lock().recorder;
        for (count, reason) in [
            (dropped, "Counter samples reached their memory limit. Lengthen --metrics-interval."),
            (
                overflows,
                "The driver's buffer of counter samples overflowed; each time counts once. \
                 Lengthen --metrics-interval.",
            ),
            (errors, "The driver refused to give counter samples; each time counts once."),
            (self.untimed, "The driver cannot put counter samples on the host's clock."),
        ] {
            self.losses.update(recorder, reason, count);
        }
    }
}

fn start_device(pti: &Pti, selection: &Selection, interval: u32) -> Result<Vec<Group>, Failure> {
    let (device, mut wanted, mut sources) = (selection.device, Vec::new(), Vec::new());
    // SAFETY: the handles are the library's, and the array has its count.
    unsafe {
        for &group in &selection.groups {
            sources.push(Group::new(pti, device, group)?);
            wanted.push(pti_metrics_group_collection_params_t {
                _struct_size: size_of::<pti_metrics_group_collection_params_t>(),
                _group_handle: group._handle,
                _sampling_interval: interval,
                _time_aggr_window: 0,
            });
        }
        let count = wanted.len() as u32;
        pti.check(pti.ptiMetricsConfigureCollection(device._handle, wanted.as_mut_ptr(), count))?;
        pti.check(pti.ptiMetricsStartCollection(device._handle))?;
    }
    Ok(sources)
}

impl Group {
    fn status(&self, pti: &Pti) -> ptix_metrics_status {
        // SAFETY: the status is plain data, and states its size.
        unsafe {
            let _struct_size = size_of::<ptix_metrics_status>();
            let mut status = ptix_metrics_status { _struct_size, ..zeroed() };
            pti.ptixMetricsGetStatus(self.device._handle, self.properties._handle, &mut status);
            status
        }
    }

    /// The oldest rows, with the values of the plotted metrics.
    fn take(&self, client: &Client) -> Vec<(ptix_metrics_row, Vec<f64>)> {
        let (device, group, width) =
            (self.device._handle, self.properties._handle, self.metrics.len());
        let mut count = ROWS_AT_ONCE as u32;
        // SAFETY: both arrays are plain data, with room for `count` rows.
        let (result, rows, values) = unsafe {
            let mut rows = vec![zeroed(); ROWS_AT_ONCE];
            let mut values = vec![zeroed(); ROWS_AT_ONCE * width];
            let (into_rows, into_values) = (rows.as_mut_ptr(), values.as_mut_ptr());
            let result = client.pti.ptixClientReadMetrics(
                client.handle,
                device,
                group,
                into_rows,
                into_values,
                &mut count,
            );
            (result, rows, values)
        };
        let count = if result == pti_result::PTI_SUCCESS { count as usize } else { 0 };
        let numbers = |row: &[pti_value_t]| {
            let cells = self.metrics.iter().zip(row).filter(|(metric, _)| is_plotted(metric));
            cells.map(|(metric, value)| number(metric, *value)).collect()
        };
        rows.into_iter().zip(values.chunks(width.max(1)).map(numbers)).take(count).collect()
    }
}
