//! What kind of memory an address is, and host memory that a device writes timestamps to.

use super::calls::*;
use super::events::Ticks;
use super::handles::*;
use super::instance::Driver;
use level_zero_sys::*;
use once_cell::sync::OnceCell;
use std::ops::Range;
use std::ptr::NonNull;

/// A kind of allocation, in the order of `pti_view_memory_type`. It fills a word, since padding is
/// slow to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u64)]
pub enum MemoryKind {
    Unknown,
    Host,
    Device,
    Shared,
}

/// Host memory to which a device writes the ticks of events.
pub struct TickBuffer {
    context: ContextHandle,
    start: NonNull<Ticks>,
    count: usize,
    offsets: OnceCell<Vec<usize>>,
}

// SAFETY: the allocation belongs to this value alone.
unsafe impl Send for TickBuffer {}
// SAFETY: the host only reads it.
unsafe impl Sync for TickBuffer {}

impl TickBuffer {
    pub(super) fn address(&self, entries: Range<usize>) -> *mut std::ffi::c_void {
        assert!(entries.start <= entries.end && entries.end <= self.count);
        self.start.as_ptr().wrapping_add(entries.start).cast()
    }

    /// Each entry's place in bytes. The device reads them when a query runs.
    pub(super) fn offsets(&self) -> &[usize] {
        self.offsets.get_or_init(|| (0..self.count).map(|it| it * size_of::<Ticks>()).collect())
    }

    pub fn get(&self, index: usize) -> Option<Ticks> {
        // SAFETY: within the allocation, which was zeroed; volatile because the device wrote it.
        (index < self.count).then(|| unsafe { self.start.add(index).read_volatile() })
    }
}

impl Driver {
    pub fn memory_at(
        &self,
        context: ContextHandle,
        address: usize,
    ) -> (MemoryKind, Option<DeviceHandle>) {
        let stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES;
        let mut properties = ze_memory_allocation_properties_t { stype, ..Default::default() };
        let mut device: ze_device_handle_t = std::ptr::null_mut();
        // SAFETY: the address is only looked up, and the outputs outlive the call.
        let device = unsafe {
            let _ = attempt!(self.zeMemGetAllocProperties(
                context.raw(),
                address as _,
                &mut properties,
                &mut device
            ));
            device.handle()
        };
        match properties.type_ {
            ZE_MEMORY_TYPE_HOST | ZE_MEMORY_TYPE_HOST_IMPORTED => (MemoryKind::Host, None),
            ZE_MEMORY_TYPE_DEVICE => (MemoryKind::Device, device),
            ZE_MEMORY_TYPE_SHARED => (MemoryKind::Shared, device),
            _ => (MemoryKind::Unknown, None),
        }
    }

    pub fn allocate_ticks(&self, context: ContextHandle, count: usize) -> Result<TickBuffer> {
        let description = ze_host_mem_alloc_desc_t {
            stype: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
            ..Default::default()
        };
        let bytes = count * size_of::<Ticks>();
        // SAFETY: the description and the output outlive the call, which gives `count` entries.
        unsafe {
            let start = output(|out| {
                call!(self.zeMemAllocHost(context.raw(), &description, bytes, 64, out))
            })?;
            let start = NonNull::new(start).ok_or(DriverError::NO_OBJECT)?.cast::<Ticks>();
            start.write_bytes(0, count);
            Ok(TickBuffer { context, start, count, offsets: OnceCell::new() })
        }
    }

    pub fn free_ticks(&self, buffer: TickBuffer) {
        // SAFETY: the buffer is consumed here.
        let _ = unsafe { call!(self.zeMemFree(buffer.context.raw(), buffer.address(0..0))) };
    }
}
