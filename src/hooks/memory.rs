//! The hooks of allocations and frees. Only the widest coverage has them.

use super::arguments;
use super::frame::{Frame, Hook};
use super::registrar::{CallHook, Registrar, hooks};
use crate::abi::pti_view_memory_type::{self, *};
use crate::clients::publish;
use crate::demand::Views;
use crate::driver::{ContextHandle, DeviceHandle};
use crate::pipeline::event::{Call, HostEvent, MemoryChange};
use level_zero_sys::*;

hooks! { a, f;
    zeMemAllocDevice => {
        timed_for: Memory,
        success: report(f, a.hContext.handle()?, a.pptr.output()?.addr(), Some((PTI_VIEW_MEMORY_TYPE_DEVICE, a.size.get(), a.hDevice.handle()))),
    }
    zeMemAllocShared => {
        timed_for: Memory,
        success: report(f, a.hContext.handle()?, a.pptr.output()?.addr(), Some((PTI_VIEW_MEMORY_TYPE_SHARED, a.size.get(), a.hDevice.handle()))),
    }
    zeMemAllocHost => {
        timed_for: Memory,
        success: report(f, a.hContext.handle()?, a.pptr.output()?.addr(), Some((PTI_VIEW_MEMORY_TYPE_HOST, a.size.get(), None))),
    }
    zePhysicalMemCreate => {
        timed_for: Memory,
        success: report(f, a.hContext.handle()?, a.phPhysicalMemory.output()?.addr(), Some(physical(a.desc.output()?, a.hDevice.handle()))),
    }
    zeMemFree | zeMemFreeExt => {
        timed_for: Memory,
        success: report(f, a.hContext.handle()?, a.ptr.get().addr(), None),
    }
    zePhysicalMemDestroy => {
        timed_for: Memory,
        success: report(f, a.hContext.handle()?, a.hPhysicalMemory.get().addr(), None),
    }
}

/// The type, size and device of new memory.
type Allocation = (pti_view_memory_type, usize, Option<DeviceHandle>);

fn physical(description: ze_physical_mem_desc_t, device: Option<DeviceHandle>) -> Allocation {
    match description.flags & ZE_PHYSICAL_MEM_FLAG_ALLOCATE_ON_HOST {
        0 => (PTI_VIEW_MEMORY_TYPE_DEVICE, description.size, device),
        _ => (PTI_VIEW_MEMORY_TYPE_HOST, description.size, None),
    }
}

/// Publishes an allocation, or else a free. By their times, no two allocations share an address.
fn report(frame: &Frame, context: ContextHandle, address: usize, allocation: Option<Allocation>) {
    let Call { api, correlation, thread, start, end, .. } = *frame.call;
    if end == 0 || !Views::MEMORY.is_on() {
        return;
    }
    let change = MemoryChange {
        api,
        correlation,
        thread,
        kind: allocation.map(|(kind, ..)| kind),
        time: if allocation.is_some() { end } else { start },
        address: address as u64,
        bytes: allocation.map_or(0, |(_, bytes, _)| bytes as u64),
        context,
        device: allocation.and_then(|(.., device)| frame.gpu.resources.device(device?)),
    };
    publish::with_caller(Views::MEMORY.clients(), HostEvent::Memory(change), frame.call);
}
