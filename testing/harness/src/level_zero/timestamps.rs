//! The ways in which a program reads its own events' times.

use crate::ze_ok;
use level_zero::{Event, Gpu};
use level_zero_sys::*;
use std::ptr::null_mut;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    /// `zeEventQueryKernelTimestamp`.
    Plain,
    /// `zeEventQueryTimestampsExp`.
    Packets,
    /// `zeEventQueryKernelTimestampsExt`.
    Extended,
    /// `zeCommandListAppendQueryKernelTimestamps`, on a new immediate list.
    OnDevice,
    /// The same in a new regular list.
    InRegularList,
}

impl Query {
    pub const ALL: [Self; 5] =
        [Self::Plain, Self::Packets, Self::Extended, Self::OnDevice, Self::InRegularList];
}

pub trait QueryTimestamps {
    /// The global start and end of a signalled event.
    fn query(self, query: Query, event: Event) -> ze_kernel_timestamp_data_t;

    /// The first packet's times in ticks, and in nanoseconds if the event has host timestamps.
    fn query_extended(
        self,
        event: Event,
    ) -> (ze_kernel_timestamp_data_t, ze_synchronized_timestamp_data_ext_t);
}

impl QueryTimestamps for Gpu {
    fn query(self, query: Query, event: Event) -> ze_kernel_timestamp_data_t {
        // For these Intel's driver may give only what the last plain query has read.
        if matches!(query, Query::Packets | Query::Extended) && crate::device::is_emulated() {
            event.ticks();
        }
        match query {
            Query::Plain => event.ticks(),
            Query::Packets => {
                let (event, device, mut count) = (event.raw(), self.device.raw(), 0);
                ze_ok!(zeEventQueryTimestampsExp(event, device, &mut count, null_mut()));
                let mut packets = vec![ze_kernel_timestamp_result_t::default(); count as usize];
                ze_ok!(zeEventQueryTimestampsExp(event, device, &mut count, packets.as_mut_ptr()));
                packets[0].global
            }
            Query::Extended => self.query_extended(event).0,
            Query::OnDevice | Query::InRegularList => query_on_device(self, query, event),
        }
    }

    fn query_extended(
        self,
        event: Event,
    ) -> (ze_kernel_timestamp_data_t, ze_synchronized_timestamp_data_ext_t) {
        let (event, device, mut count) = (event.raw(), self.device.raw(), 0);
        ze_ok!(zeEventQueryKernelTimestampsExt(event, device, &mut count, null_mut()));
        let mut ticks = vec![Default::default(); count as usize];
        let mut host = vec![Default::default(); count as usize];
        let mut results = ze_event_query_kernel_timestamps_results_ext_properties_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_QUERY_KERNEL_TIMESTAMPS_RESULTS_EXT_PROPERTIES,
            pKernelTimestampsBuffer: ticks.as_mut_ptr(),
            pSynchronizedTimestampsBuffer: host.as_mut_ptr(),
            ..Default::default()
        };
        ze_ok!(zeEventQueryKernelTimestampsExt(event, device, &mut count, &mut results));
        (ticks[0].global, host[0].global)
    }
}

fn query_on_device(gpu: Gpu, query: Query, event: Event) -> ze_kernel_timestamp_data_t {
    let result = gpu.host_memory(size_of::<ze_kernel_timestamp_result_t>());
    if query == Query::OnDevice {
        let list = gpu.immediate_list();
        list.query_timestamps(result, event);
        list.wait();
        list.destroy();
    } else {
        let (queue, list) = (gpu.queue(), gpu.closed_list(|l| l.query_timestamps(result, event)));
        queue.run(list);
        list.destroy();
        queue.destroy();
    }
    let ticks = written_ticks(&result.read());
    gpu.free(result);
    ticks
}

/// The global times in a result that the device has written.
pub fn written_ticks(result: &[u8]) -> ze_kernel_timestamp_data_t {
    let words = result.as_chunks().0;
    let [start, end] = [words[0], words[1]].map(u64::from_ne_bytes);
    ze_kernel_timestamp_data_t { kernelStart: start, kernelEnd: end }
}
