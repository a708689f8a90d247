//! Events as the C records that clients read.

use super::additions::{self, Prefixes};
use super::client_time::ClientTime;
use super::event::*;
use super::external::{ExternalId, ExternalIds};
use super::nodes::Nodes;
use super::outbox::Outbox;
use crate::abi::api_tables::level_zero_id;
use crate::abi::pti_api_group_id::*;
use crate::abi::pti_view_kind::*;
use crate::abi::pti_view_synchronization_type::*;
use crate::abi::*;
use crate::demand::ClientSet;
use crate::driver::pointer;
use crate::{callbacks, os};

pub struct Encoder {
    pub outbox: Outbox,
    pub time: ClientTime,
    pub externals: ExternalIds,
    nodes: Nodes,
    process: u32,
    client: ClientSet,
    /// An operation from before this time was meant for an earlier client with the same index.
    opened_at: u64,
}

/// Sets the fields that the records of kernels, copies and fills share by name.
macro_rules! set_shared_fields {
    ($record:ident, $event:ident, $times:ident, $correlation:ident) => {
        $record._queue_handle = pointer(Some($event.queue_info.handle));
        $record._context_handle = pointer(Some($event.queue_info.context));
        $record._engine_ordinal = $event.queue_info.ordinal;
        $record._engine_index = $event.queue_info.index;
        $record._correlation_id = $correlation;
        $record._thread_id = $event.operation.origin.thread;
        $record._sycl_queue_id = $event.operation.origin.sycl.queue;
        [
            $record._append_timestamp,
            $record._submit_timestamp,
            $record._start_timestamp,
            $record._end_timestamp,
        ] = $times;
    };
}

macro_rules! set_device {
    ($record:ident, $device:expr) => {
        let device = $device;
        $record._device_handle = pointer(Some(device.handle));
        $record._pci_address = device.pci_address;
        $record._device_uuid = device.uuid;
    };
}

/// The room that an operation's records take.
fn record_bytes(work: &Work, with_geometry: bool) -> usize {
    const KERNEL: usize = size_of::<pti_view_record_kernel_v2>();
    match work {
        Work::Kernel { geometry: Some(_), .. } if with_geometry => {
            KERNEL + size_of::<ptix_view_record_launch_geometry>()
        }
        Work::Kernel { .. } => KERNEL,
        Work::Copy { between_peers: true, .. } => size_of::<pti_view_record_memory_copy_p2p_v2>(),
        Work::Copy { .. } => size_of::<pti_view_record_memory_copy_v2>(),
        Work::Fill { .. } => size_of::<pti_view_record_memory_fill_v2>(),
        Work::Barrier { .. } => size_of::<pti_view_record_synchronization>(),
    }
}

impl Encoder {
    pub fn new(client: ClientSet, outbox: Outbox) -> Self {
        Self {
            outbox,
            time: ClientTime::default(),
            externals: ExternalIds::new(),
            nodes: Nodes::default(),
            process: std::process::id(),
            client,
            opened_at: os::now(),
        }
    }

    /// Whether the event was meant for an earlier client with the same index. A thread can be
    /// preempted for any time between its look at the demand and its write.
    pub fn is_stray(&self, event: &HostEvent) -> bool {
        event.time().is_some_and(|time| time < self.opened_at)
    }

    pub fn host(&mut self, event: &HostEvent) {
        match *event {
            HostEvent::External { kind, id, correlation, following, .. } => self.externals.write(
                &mut self.outbox,
                ExternalId { kind, id },
                correlation,
                following,
            ),
            HostEvent::Api { view: view @ PTI_VIEW_RUNTIME_API, ref call } => {
                self.externals.end_call(call.correlation, None);
                self.api(view, PTI_API_GROUP_SYCL, call)
            }
            HostEvent::Api { view, ref call } => {
                self.externals.end_call(call.correlation, Some(call.api));
                self.api(view, PTI_API_GROUP_LEVELZERO, call)
            }
            HostEvent::Launch { thread, correlation, .. } => {
                self.externals.end_call(correlation, None);
                self.outbox.write(
                    PTI_VIEW_RUNTIME_API as u32,
                    |record: &mut pti_view_record_api| {
                        callbacks::describe_launch(record);
                        (record._thread_id, record._correlation_id) = (thread, correlation);
                    },
                )
            }
            HostEvent::Wait { call, target } => self.synchronization(&call, &target, 0),
            HostEvent::Communication(task) => self.outbox.write(
                PTI_VIEW_COMMUNICATION as u32,
                |record: &mut pti_view_record_comms| {
                    [record._start_timestamp, record._end_timestamp] =
                        self.time.convert([task.start, task.end]);
                    (record._process_id, record._thread_id) = (self.process, task.thread);
                    (record._send_size, record._recv_size) = (task.sent, task.received);
                    record._communicator_id = task.communicator;
                    record._name = task.name.map_or(std::ptr::null(), |name| name.text.as_ptr());
                },
            ),
            HostEvent::Caller { correlation, range, tag, next_bytes, .. } => {
                self.outbox.keep_together(size_of::<ptix_view_record_caller>() + next_bytes);
                additions::caller(&mut self.outbox, correlation, (range, tag))
            }
            HostEvent::Range(ref range) => additions::range(&mut self.outbox, &self.time, range),
            HostEvent::RangeEnd { id, start, end, .. } => {
                additions::range_end(&mut self.outbox, id, self.time.convert([start, end])[1])
            }
            HostEvent::Memory(ref change) => {
                additions::memory(&mut self.outbox, &self.time, change)
            }
            HostEvent::KernelName { correlation, name, .. } => {
                additions::kernel_name(&mut self.outbox, correlation, name)
            }
            HostEvent::Overhead { api, thread, start, end } => {
                let [start, end] = self.time.convert([start, end]);
                self.outbox.write(
                    PTI_VIEW_COLLECTION_OVERHEAD as u32,
                    |record: &mut pti_view_record_overhead| {
                        record._overhead_start_timestamp_ns = start;
                        record._overhead_end_timestamp_ns = end;
                        record._overhead_duration_ns = end - start;
                        record._overhead_thread_id = thread;
                        record._api_id = api;
                        record._overhead_count = 1;
                        record._overhead_kind =
                            pti_view_overhead_kind::PTI_VIEW_OVERHEAD_KIND_TIME as u32;
                    },
                );
            }
        }
    }

    pub fn device(&mut self, event: &DeviceEvent) {
        if event.submitted < self.opened_at {
            return;
        }
        let Operation { ref work, id, ref origin } = event.operation;
        let correlation = origin.correlation_for(self.client);
        let with_geometry = event.with_geometry.meets(self.client);
        let times = self.time.convert([origin.appended, event.submitted, event.start, event.end]);
        let own_device = event.queue_info.device;
        let bytes = || record_bytes(work, with_geometry);
        match Prefixes::of(event, self.client) {
            None => self.externals.repeat(&mut self.outbox, correlation, bytes),
            Some(prefixes) => self.prefix(prefixes, (correlation, id), bytes()),
        }
        match *work {
            Work::Kernel { kernel: &Kernel { name, .. }, geometry } => {
                if let Some(geometry) = geometry.filter(|_| with_geometry) {
                    self.geometry(id, geometry);
                }
                self.outbox.write(
                    PTI_VIEW_DEVICE_GPU_KERNEL as u32,
                    |record: &mut pti_view_record_kernel_v2| {
                        set_shared_fields!(record, event, times, correlation);
                        set_device!(record, own_device);
                        record._kernel_id = id;
                        record._name = name.as_ptr();
                        let SyclTask { source, began, .. } = origin.sycl;
                        record._source_file_name = source.map_or(c"", |at| at.file).as_ptr();
                        record._source_line_number = source.map_or(0, |at| at.line.into());
                        (record._sycl_node_id, record._sycl_invocation_id) =
                            self.nodes.count_run(name, &origin.sycl);
                        if began != 0 {
                            let began = self.time.convert([began])[0].min(times[0]);
                            record._sycl_task_begin_timestamp = began;
                            record._sycl_enqk_begin_timestamp = began;
                        }
                    },
                );
            }
            Work::Copy { bytes, source, destination, between_peers, .. } => {
                let direction = direction(source.kind, destination.kind);
                let name = work.name();
                macro_rules! set_copy_fields {
                    ($record:ident) => {
                        set_shared_fields!($record, event, times, correlation);
                        ($record._mem_op_id, $record._name, $record._bytes) =
                            (id, name.as_ptr(), bytes);
                        $record._memcpy_type = direction;
                        ($record._mem_src, $record._mem_dst) =
                            (source.kind as u32, destination.kind as u32);
                    };
                }
                if let (true, Some(from), Some(to)) =
                    (between_peers, source.device, destination.device)
                {
                    let kind = PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P as u32;
                    return self.outbox.write(
                        kind,
                        |record: &mut pti_view_record_memory_copy_p2p_v2| {
                            set_copy_fields!(record);
                            (record._src_device_handle, record._dst_device_handle) =
                                (pointer(Some(from.handle)), pointer(Some(to.handle)));
                            (record._src_pci_address, record._dst_pci_address) =
                                (from.pci_address, to.pci_address);
                            (record._src_uuid, record._dst_uuid) = (from.uuid, to.uuid);
                        },
                    );
                }
                self.outbox.write(
                    PTI_VIEW_DEVICE_GPU_MEM_COPY as u32,
                    |record: &mut pti_view_record_memory_copy_v2| {
                        set_copy_fields!(record);
                        set_device!(
                            record,
                            source.device.or(destination.device).unwrap_or(own_device)
                        );
                    },
                );
            }
            Work::Fill { bytes, value, destination, .. } => {
                let name = work.name();
                self.outbox.write(
                    PTI_VIEW_DEVICE_GPU_MEM_FILL as u32,
                    |record: &mut pti_view_record_memory_fill_v2| {
                        set_shared_fields!(record, event, times, correlation);
                        set_device!(record, destination.device.unwrap_or(own_device));
                        (record._mem_op_id, record._name, record._bytes) =
                            (id, name.as_ptr(), bytes);
                        record._mem_type = destination.kind as u32;
                        record._value_for_set = value;
                    },
                );
            }
            Work::Barrier { api, waits } => {
                let kind = match api {
                    level_zero_id::zeCommandListAppendBarrier => {
                        PTI_VIEW_SYNCHRONIZATION_TYPE_GPU_BARRIER_EXECUTION
                    }
                    _ => PTI_VIEW_SYNCHRONIZATION_TYPE_GPU_BARRIER_MEMORY,
                };
                let thread = origin.thread;
                let call = Call {
                    api,
                    correlation,
                    thread,
                    result: 0,
                    start: event.start,
                    end: event.end,
                };
                let (context, queue) = (Some(event.queue_info.context), event.queue_info.handle);
                self.synchronization(
                    &call,
                    &WaitTarget { kind, context, queue, event: None },
                    waits,
                );
            }
        }
    }

    #[inline(always)]
    fn api(&mut self, view: pti_view_kind, group: pti_api_group_id, call: &Call) {
        self.outbox.write(view as u32, |record: &mut pti_view_record_api| {
            [record._start_timestamp, record._end_timestamp] =
                self.time.convert([call.start, call.end]);
            record._api_group = group as u32;
            record._api_id = call.api;
            record._process_id = self.process;
            record._thread_id = call.thread;
            record._correlation_id = call.correlation;
            record._return_code = call.result;
        })
    }

    /// Writes what comes ahead of an operation's record, which has `bytes`.
    #[inline(never)]
    fn prefix(&mut self, prefixes: Prefixes, (correlation, id): (u32, u64), bytes: usize) {
        let bytes = bytes + prefixes.bytes();
        self.externals.repeat(&mut self.outbox, correlation, || bytes);
        self.outbox.keep_together(bytes);
        prefixes.write(&mut self.outbox, correlation, id);
    }

    fn geometry(&mut self, kernel_id: u64, geometry: Geometry) {
        type Record = ptix_view_record_launch_geometry;
        self.outbox.keep_together(size_of::<Record>() + size_of::<pti_view_record_kernel_v2>());
        self.outbox.write(PTIX_VIEW_LAUNCH_GEOMETRY, |record: &mut Record| {
            record._kernel_id = kernel_id;
            record._group_count = geometry.group_count;
            record._group_size = geometry.group_size;
            record._local_memory_bytes = geometry.local_memory;
        });
    }

    fn synchronization(&mut self, call: &Call, target: &WaitTarget, waits: u32) {
        self.outbox.write(
            PTI_VIEW_DEVICE_SYNCHRONIZATION as u32,
            |record: &mut pti_view_record_synchronization| {
                [record._start_timestamp, record._end_timestamp] =
                    self.time.convert([call.start, call.end]);
                record._synch_type = target.kind as u32;
                record._context_handle = pointer(target.context);
                record._queue_handle = pointer(Some(target.queue));
                record._event_handle = pointer(target.event);
                record._thread_id = call.thread;
                record._correlation_id = call.correlation;
                record._number_wait_events = waits;
                record._return_code = call.result;
                record._api_id = call.api;
                record._api_group = PTI_API_GROUP_LEVELZERO as u32;
            },
        );
    }
}
