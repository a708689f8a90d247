//! Allocations of each type, and images.

use super::{Gpu, handle};
use crate::{ze_get, ze_ok};
use level_zero_sys::*;
use std::ffi::c_void;

const ALIGNMENT: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    address: usize,
    pub size: usize,
}

handle!(Image(ze_image_handle_t));

fn device_desc() -> ze_device_mem_alloc_desc_t {
    let stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC;
    ze_device_mem_alloc_desc_t { stype, ..Default::default() }
}

fn host_desc() -> ze_host_mem_alloc_desc_t {
    ze_host_mem_alloc_desc_t { stype: ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, ..Default::default() }
}

impl Gpu {
    pub fn device_memory(self, size: usize) -> Memory {
        let (context, device) = (self.context.raw(), self.device.raw());
        let start = ze_get!(zeMemAllocDevice(context, &device_desc(), size, ALIGNMENT, device));
        Memory::at(start, size)
    }

    pub fn host_memory(self, size: usize) -> Memory {
        Memory::at(ze_get!(zeMemAllocHost(self.context.raw(), &host_desc(), size, ALIGNMENT)), size)
    }

    pub fn shared_memory(self, size: usize) -> Memory {
        let (context, device) = (self.context.raw(), self.device.raw());
        let descs = (device_desc(), host_desc());
        let start = ze_get!(zeMemAllocShared(context, &descs.0, &descs.1, size, ALIGNMENT, device));
        Memory::at(start, size)
    }

    pub fn free(self, memory: Memory) {
        ze_ok!(zeMemFree(self.context.raw(), memory.raw()));
    }

    /// A flat image of unsigned integers.
    pub fn image(self, layout: ze_image_format_layout_t, width: u32, height: u32) -> Image {
        let desc = ze_image_desc_t {
            stype: ZE_STRUCTURE_TYPE_IMAGE_DESC,
            type_: ZE_IMAGE_TYPE_2D,
            format: ze_image_format_t {
                layout,
                type_: ZE_IMAGE_FORMAT_TYPE_UINT,
                ..Default::default()
            },
            width: width.into(),
            height,
            depth: 1,
            ..Default::default()
        };
        let image: ze_image_handle_t =
            ze_get!(zeImageCreate(self.context.raw(), self.device.raw(), &desc));
        Image(image as usize)
    }
}

impl Memory {
    pub fn at(start: *mut c_void, size: usize) -> Self {
        Self { address: start as usize, size }
    }

    /// Zeroed memory that the driver does not know. It is never freed.
    pub fn unregistered(size: usize) -> Self {
        Self::at(vec![0u8; size].leak().as_mut_ptr().cast(), size)
    }

    pub fn raw(self) -> *mut c_void {
        self.address as _
    }

    pub fn first(self, size: usize) -> Self {
        assert!(size <= self.size);
        Self { size, ..self }
    }

    pub fn skip(self, bytes: usize) -> Self {
        Self { address: self.address + bytes, size: self.size - bytes }
    }

    /// Not for device memory, nor while a command uses it.
    pub fn read(self) -> Vec<u8> {
        // SAFETY: the allocation has this size.
        unsafe { std::slice::from_raw_parts(self.raw().cast(), self.size) }.to_vec()
    }

    /// Not for device memory, nor while a command uses it.
    pub fn write(self, bytes: &[u8]) {
        // SAFETY: `first` checks that the allocation has room.
        unsafe { self.first(bytes.len()).raw().copy_from(bytes.as_ptr().cast(), bytes.len()) }
    }
}

impl Image {
    pub fn destroy(self) {
        ze_ok!(zeImageDestroy(self.raw()));
    }
}
