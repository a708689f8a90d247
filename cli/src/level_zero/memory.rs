//! Memory of each kind, as 32-bit words. None is ever freed.

use super::Gpu;
use anyhow::Result;
use level_zero_sys::*;
use std::{ffi::c_void, ops::Range};

const ALIGNMENT: usize = 64;

/// In the order of `pti_view_memory_type`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Place {
    /// Not from the driver.
    Heap,
    Host,
    Device,
    Shared,
}

#[derive(Clone, Copy)]
pub struct Memory {
    pub(super) address: *mut c_void,
    pub words: usize,
    pub place: Place,
}

impl Gpu {
    pub fn memory(&self, place: Place, words: usize) -> Result<Memory> {
        let host = described!(ze_host_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC);
        let own = described!(ze_device_mem_alloc_desc_t, ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC);
        let (context, device, bytes) = (self.context, self.device.handle, 4 * words);
        let address = match place {
            Place::Heap => vec![0_u32; words].leak().as_mut_ptr().cast(),
            Place::Host => ze_get!(zeMemAllocHost(context, &host, bytes, ALIGNMENT))?,
            Place::Device => ze_get!(zeMemAllocDevice(context, &own, bytes, ALIGNMENT, device))?,
            Place::Shared => {
                ze_get!(zeMemAllocShared(context, &own, &host, bytes, ALIGNMENT, device))?
            }
        };
        Ok(Memory { address, words, place })
    }
}

impl Memory {
    pub fn bytes(self) -> usize {
        4 * self.words
    }

    pub fn part(self, words: Range<usize>) -> Self {
        assert!(words.start <= words.end && words.end <= self.words);
        Self {
            address: self.address.wrapping_byte_add(4 * words.start),
            words: words.len(),
            ..self
        }
    }

    fn on_host(self) -> impl Iterator<Item = *mut u32> {
        assert!(self.place != Place::Device, "the host cannot reach device memory");
        (0..self.words).map(move |index| self.address.cast::<u32>().wrapping_add(index))
    }

    pub fn read(self) -> Vec<u32> {
        // SAFETY: the word is allocated, and the host can reach it.
        self.on_host().map(|word| unsafe { word.read_volatile() }).collect()
    }

    pub fn write(self, values: impl IntoIterator<Item = u32>) {
        // SAFETY: as above.
        self.on_host().zip(values).for_each(|(word, value)| unsafe { word.write_volatile(value) });
    }
}
