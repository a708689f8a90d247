//! Allocations.

use super::prelude::*;

const PAGE_BYTES: u64 = 4096;

pub fn zeMemAllocHost(
    context: Ref<Context>,
    _: &ze_host_mem_alloc_desc_t,
    size: usize,
    alignment: usize,
    pointer: &mut *mut c_void,
) -> Outcome {
    give(pointer, context.allocate(ZE_MEMORY_TYPE_HOST, None, size, alignment)? as _)
}

pub fn zeMemAllocDevice(
    context: Ref<Context>,
    desc: &ze_device_mem_alloc_desc_t,
    size: usize,
    alignment: usize,
    device: Ref<Device>,
    pointer: &mut *mut c_void,
) -> Outcome {
    if let Some(import) = chained!(desc, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD => &ze_external_memory_import_fd_t)
    {
        require(
            import.flags == ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF,
            ZE_RESULT_ERROR_UNSUPPORTED_ENUMERATION,
        )?;
        return give(pointer, memory::import(device, import.fd, size)? as _);
    }
    give(pointer, context.allocate(ZE_MEMORY_TYPE_DEVICE, Some(device), size, alignment)? as _)
}

pub fn zeMemAllocShared(
    context: Ref<Context>,
    _: &ze_device_mem_alloc_desc_t,
    _: &ze_host_mem_alloc_desc_t,
    size: usize,
    alignment: usize,
    device: Option<Ref<Device>>,
    pointer: &mut *mut c_void,
) -> Outcome {
    give(pointer, context.allocate(ZE_MEMORY_TYPE_SHARED, device, size, alignment)? as _)
}

pub fn zeMemFree(_: Ref<Context>, pointer: *mut c_void) -> Outcome {
    memory::free(pointer as usize)
}

/// Every free is deferred, which satisfies the blocking policy too: the memory cannot be reused early.
pub fn zeMemFreeExt(
    _: Ref<Context>,
    _: &ze_memory_free_ext_desc_t,
    pointer: *mut c_void,
) -> Outcome {
    memory::free(pointer as usize)
}

pub fn zeMemGetAllocProperties(
    _: Ref<Context>,
    pointer: *const c_void,
    properties: &mut ze_memory_allocation_properties_t,
    device: Option<&mut ze_device_handle_t>,
) -> Outcome {
    let Some(allocation) = memory::containing(pointer as usize) else {
        return give(&mut properties.type_, ZE_MEMORY_TYPE_UNKNOWN);
    };
    fill!(properties, type_: allocation.kind, id: allocation.id, pageSize: PAGE_BYTES);
    device.map_or(Ok(()), |device| give(device, Ref::handle_or_null(allocation.device)))
}

pub fn zeMemGetAddressRange(
    _: Ref<Context>,
    pointer: *const c_void,
    base: Option<&mut *mut c_void>,
    size: Option<&mut usize>,
) -> Outcome {
    let allocation =
        memory::containing(pointer as usize).ok_or(ZE_RESULT_ERROR_ADDRESS_NOT_FOUND)?;
    base.map_or(Ok(()), |base| give(base, allocation.base as _))?;
    size.map_or(Ok(()), |size| give(size, allocation.layout.size()))
}

pub fn zeContextMakeMemoryResident(
    _: Ref<Context>,
    _: Ref<Device>,
    pointer: *mut c_void,
    _: usize,
) -> Outcome {
    valid(memory::containing(pointer as usize).is_some())
}

pub use zeContextMakeMemoryResident as zeContextEvictMemory;
