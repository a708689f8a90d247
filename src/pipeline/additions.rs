//! The records of `ptix.h`, which Intel's library lacks.

use super::client_time::ClientTime;
use super::event::*;
use super::outbox::Outbox;
use crate::abi::ptix_memory_action::*;
use crate::abi::*;
use crate::demand::{ClientSet, Detail};
use crate::driver::{KernelProperties, pointer};
use crate::names::Name;

/// The records that come before an operation's, apart from its geometry.
#[derive(Clone, Copy)]
pub struct Prefixes<'a> {
    caller: Option<(u32, u32)>,
    properties: Option<&'a KernelProperties>,
    queue: Option<&'a QueueInfo>,
}

impl<'a> Prefixes<'a> {
    /// `None` if this client gets none.
    #[inline(always)]
    pub fn of(event: &'a DeviceEvent, client: ClientSet) -> Option<Self> {
        let wants = |detail: Detail| detail.clients().meets(client);
        let (properties, queue) = match event.operation.work {
            Work::Kernel { kernel, .. } => {
                (kernel.properties.as_ref().filter(|_| wants(Detail::KernelProperties)), None)
            }
            _ => (None, wants(Detail::ExecutingDevice).then_some(&event.queue_info)),
        };
        let caller = event.operation.origin.caller.known_to(client);
        let is_any = caller.is_some() || properties.is_some() || queue.is_some();
        is_any.then_some(Self { caller, properties, queue })
    }

    pub fn bytes(self) -> usize {
        self.caller.map_or(0, |_| size_of::<ptix_view_record_caller>())
            + self.properties.map_or(0, |_| size_of::<ptix_view_record_kernel_properties>())
            + self.queue.map_or(0, |_| size_of::<ptix_view_record_executing_device>())
    }

    #[inline(never)]
    pub fn write(self, outbox: &mut Outbox, correlation: u32, operation: u64) {
        if let Some(known) = self.caller {
            caller(outbox, correlation, known);
        }
        if let Some(properties) = self.properties {
            type Record = ptix_view_record_kernel_properties;
            outbox.write(PTIX_VIEW_KERNEL_PROPERTIES, |record: &mut Record| {
                record._kernel_id = operation;
                record._simd_width = properties.simd_width;
                record._private_bytes = properties.private_bytes;
                record._spill_bytes = properties.spill_bytes;
                record._local_bytes = properties.local_bytes;
                record._registers = properties.registers;
            });
        }
        if let Some(&QueueInfo { device, ordinal, index, .. }) = self.queue {
            type Record = ptix_view_record_executing_device;
            outbox.write(PTIX_VIEW_EXECUTING_DEVICE, |record: &mut Record| {
                record._correlation_id = correlation;
                (record._engine_ordinal, record._engine_index) = (ordinal, index);
                record._device_handle = pointer(Some(device.handle));
                (record._pci_address, record._device_uuid) = (device.pci_address, device.uuid);
            });
        }
    }
}

#[inline(never)]
pub fn caller(outbox: &mut Outbox, correlation: u32, (range, tag): (u32, u32)) {
    outbox.write(PTIX_VIEW_CALLER, |record: &mut ptix_view_record_caller| {
        (record._correlation_id, record._range_id, record._tag) = (correlation, range, tag);
    });
}

#[inline(never)]
pub fn range(outbox: &mut Outbox, time: &ClientTime, range: &RangeStart) {
    outbox.write(PTIX_VIEW_RANGE, |record: &mut ptix_view_record_range| {
        record._kind = range.kind as u32;
        (record._range_id, record._parent_id) = (range.id, range.parent);
        record._thread_id = range.thread;
        [record._start_timestamp] = time.convert([range.start]);
        (record._name, record._domain) = (range.name.text.as_ptr(), range.domain.text.as_ptr());
    });
}

#[inline(never)]
pub fn range_end(outbox: &mut Outbox, id: u32, end: u64) {
    outbox.write(PTIX_VIEW_RANGE_END, |record: &mut ptix_view_record_range_end| {
        (record._range_id, record._end_timestamp) = (id, end);
    });
}

#[inline(never)]
pub fn memory(outbox: &mut Outbox, time: &ClientTime, change: &MemoryChange) {
    outbox.write(PTIX_VIEW_MEMORY, |record: &mut ptix_view_record_memory| {
        record._action = change.kind.map_or(PTIX_MEMORY_FREE, |_| PTIX_MEMORY_ALLOCATE) as u32;
        record._memory_type = change.kind.map_or(0, |kind| kind as u32);
        (record._api_id, record._correlation_id) = (change.api, change.correlation);
        record._thread_id = change.thread;
        [record._timestamp] = time.convert([change.time]);
        (record._address, record._bytes) = (change.address, change.bytes);
        record._context_handle = pointer(Some(change.context));
        if let Some(device) = change.device {
            record._device_handle = pointer(Some(device.handle));
            (record._pci_address, record._device_uuid) = (device.pci_address, device.uuid);
        }
    });
}

#[inline(never)]
pub fn kernel_name(outbox: &mut Outbox, correlation: u32, name: Name) {
    outbox.write(PTIX_VIEW_KERNEL_NAME, |record: &mut ptix_view_record_kernel_name| {
        (record._correlation_id, record._name) = (correlation, name.as_ptr());
    });
}
