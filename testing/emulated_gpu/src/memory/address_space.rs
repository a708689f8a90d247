//! The GPU's virtual addresses, and all access to memory through them.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

pub struct Mapping {
    pub host_address: usize,
    pub size: u64,
    /// It is the process's own memory, and not a buffer object.
    pub is_host_memory: bool,
}

#[derive(Default)]
pub struct AddressSpace {
    mappings: BTreeMap<u64, Mapping>,
    host_bytes: u64,
}

impl AddressSpace {
    /// An address without the sign that the driver extends over its top 16 bits.
    pub fn plain(address: u64) -> u64 {
        address & ((1 << 48) - 1)
    }

    /// # Safety
    /// The host's memory must stay valid while a command can use it.
    pub unsafe fn map(&mut self, address: u64, mapping: Mapping) {
        self.unmap(address, mapping.size);
        self.host_bytes += if mapping.is_host_memory { mapping.size } else { 0 };
        self.mappings.insert(Self::plain(address), mapping);
    }

    /// Removes the mappings that start in this range.
    pub fn unmap(&mut self, address: u64, size: u64) {
        let start = Self::plain(address);
        for (_, mapping) in self.mappings.extract_if(start..start + size, |_, _| true) {
            self.host_bytes -= if mapping.is_host_memory { mapping.size } else { 0 };
        }
    }

    /// The size of the process's own memory that is mapped.
    pub fn host_bytes(&self) -> u64 {
        self.host_bytes
    }

    /// The host's pointer for an address, and the number of bytes from there to its mapping's end.
    fn translate(&self, address: u64) -> (*mut u8, usize) {
        let address = Self::plain(address);
        match self.mappings.range(..=address).next_back() {
            Some((start, mapping)) if address - start < mapping.size => {
                let offset = (address - start) as usize;
                ((mapping.host_address + offset) as *mut u8, mapping.size as usize - offset)
            }
            _ => fatal!("page fault at {address:#x}"),
        }
    }

    fn aligned<T>(&self, address: u64) -> *mut T {
        let pointer = self.translate(address).0.cast::<T>();
        if !pointer.is_aligned() {
            fatal!("misaligned access at {address:#x}");
        }
        pointer
    }

    fn dword(&self, address: u64) -> &AtomicU32 {
        // SAFETY: it is aligned, so it lies within the mapping's pages.
        unsafe { AtomicU32::from_ptr(self.aligned(address)) }
    }

    pub fn load_dword(&self, address: u64) -> u32 {
        self.dword(address).load(SeqCst)
    }

    pub fn store_dword(&self, address: u64, value: u32) {
        self.dword(address).store(value, SeqCst);
    }

    pub fn load_qword(&self, address: u64) -> u64 {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes);
        u64::from_le_bytes(bytes)
    }

    /// The host never sees half of a value that is aligned.
    pub fn store_qword(&self, address: u64, value: u64) {
        if address.is_multiple_of(8) {
            // SAFETY: as in `dword`.
            unsafe { AtomicU64::from_ptr(self.aligned(address)) }.store(value, SeqCst);
        } else {
            self.write(address, &value.to_le_bytes());
        }
    }

    pub fn read(&self, address: u64, to: &mut [u8]) {
        self.each_part(address, to.len(), |from, done, length| {
            // SAFETY: the part is mapped.
            unsafe { from.copy_to(to[done..].as_mut_ptr(), length) }
        });
    }

    pub fn write(&self, address: u64, from: &[u8]) {
        self.each_part(address, from.len(), |to, done, length| {
            // SAFETY: the part is mapped.
            unsafe { to.copy_from(from[done..].as_ptr(), length) }
        });
    }

    pub fn copy(&self, to: u64, from: u64, bytes: u64) {
        self.each_part(from, bytes as usize, |from, read, length| {
            self.each_part(to + read as u64, length, |to, written, length| {
                // SAFETY: both parts are mapped.
                unsafe { to.copy_from(from.add(written), length) }
            });
        });
    }

    /// Repeats `pattern` over a range.
    pub fn fill(&self, to: u64, pattern: &[u8], bytes: u64) {
        let block = pattern.repeat((bytes.min(1 << 16) as usize).div_ceil(pattern.len()).max(1));
        for done in (0..bytes).step_by(block.len()) {
            self.write(to + done, &block[..block.len().min((bytes - done) as usize)]);
        }
    }

    /// A kernel's code, and whatever follows it in its mapping.
    pub fn code(&self, address: u64) -> &[u8] {
        let (start, length) = self.translate(address);
        // SAFETY: it is mapped. The driver may add other kernels to the mapping meanwhile, which
        // changes only bytes that are not this kernel's.
        unsafe { std::slice::from_raw_parts(start, length) }
    }

    /// Visits each mapping's part of a range: its pointer, its offset in the range and its length.
    fn each_part(&self, address: u64, length: usize, mut visit: impl FnMut(*mut u8, usize, usize)) {
        let mut done = 0;
        while done < length {
            let (pointer, room) = self.translate(address + done as u64);
            let part = room.min(length - done);
            visit(pointer, done, part);
            done += part;
        }
    }
}
