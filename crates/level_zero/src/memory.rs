//! Allocations of each type, and images.

use crate::device::Gpu;
use level_zero_sys::*;
use std::ffi::c_void;

const ALIGNMENT: usize = 64;

/// Where memory lies, in the order of `pti_view_memory_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// In the heap, unknown to the driver.
    Unregistered,
    Host,
    Device,
    Shared,
}

/// An allocation, or a part of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    address: usize,
    size: usize,
    kind: MemoryKind,
}

handle!(Image(ze_image_handle_t));

impl Gpu {
    pub fn memory(self, kind: MemoryKind, size: usize) -> Memory {
        let host = &described!(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
        let own = &described!(ze_device_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
        let (context, device) = (self.context.raw(), self.device.raw());
        let start: *mut c_void = match kind {
            MemoryKind::Unregistered => return Memory::unregistered(size),
            MemoryKind::Host => ze_get!(zeMemAllocHost(context, host, size, ALIGNMENT)),
            MemoryKind::Device => ze_get!(zeMemAllocDevice(context, own, size, ALIGNMENT, device)),
            MemoryKind::Shared => {
                ze_get!(zeMemAllocShared(context, own, host, size, ALIGNMENT, device))
            }
        };
        Memory { address: start as usize, size, kind }
    }

    pub fn device_memory(self, size: usize) -> Memory {
        self.memory(MemoryKind::Device, size)
    }

    pub fn host_memory(self, size: usize) -> Memory {
        self.memory(MemoryKind::Host, size)
    }

    pub fn shared_memory(self, size: usize) -> Memory {
        self.memory(MemoryKind::Shared, size)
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
        Image::new(ze_get!(zeImageCreate(self.context.raw(), self.device.raw(), &desc)))
    }
}

impl Memory {
    /// Adopts host memory that something else has allocated.
    ///
    /// # Safety
    /// It must have this size, and the program must keep [the rules](crate) with it.
    pub unsafe fn at(start: *mut c_void, size: usize) -> Self {
        Self { address: start as usize, size, kind: MemoryKind::Host }
    }

    /// Zeroed memory that the driver does not know. It is never freed.
    pub fn unregistered(size: usize) -> Self {
        let address = vec![0u8; size].leak().as_mut_ptr() as usize;
        Self { address, size, kind: MemoryKind::Unregistered }
    }

    pub fn raw(self) -> *mut c_void {
        self.address as _
    }

    pub fn size(self) -> usize {
        self.size
    }

    pub fn kind(self) -> MemoryKind {
        self.kind
    }

    pub fn first(self, size: usize) -> Self {
        assert!(size <= self.size);
        Self { size, ..self }
    }

    pub fn skip(self, bytes: usize) -> Self {
        assert!(bytes <= self.size);
        Self { address: self.address + bytes, size: self.size - bytes, ..self }
    }

    fn on_host(self) -> *mut u8 {
        assert!(self.kind != MemoryKind::Device, "the host cannot reach device memory");
        self.raw().cast()
    }

    pub fn read(self) -> Vec<u8> {
        // SAFETY: the host can reach this many bytes, and by the crate's rules no command uses them.
        unsafe { std::slice::from_raw_parts(self.on_host(), self.size) }.to_vec()
    }

    /// Writes `bytes` to its start.
    pub fn write(self, bytes: &[u8]) {
        // SAFETY: as above, and `first` checks that there is room.
        unsafe { self.first(bytes.len()).on_host().copy_from(bytes.as_ptr(), bytes.len()) }
    }

    /// Reads it as 32-bit words.
    pub fn read_words(self) -> Vec<u32> {
        self.read().as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
    }

    /// Writes as many of `words` as there is room for.
    pub fn write_words(self, words: impl IntoIterator<Item = u32>) {
        let words = words.into_iter().take(self.size / size_of::<u32>());
        self.write(&words.flat_map(u32::to_ne_bytes).collect::<Vec<_>>());
    }
}

impl Image {
    pub fn destroy(self) {
        ze_ok!(zeImageDestroy(self.raw()));
    }
}
