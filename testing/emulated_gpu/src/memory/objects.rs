//! Buffer objects. All lie in one sparse file, which the driver takes for the device and maps.

use std::collections::HashMap;
use std::ops::Range;
use std::os::fd::RawFd;
use std::{io, ptr};

/// The first size that can be mapped is taken. Valgrind has room only for the second.
const FILE_SIZES: [u64; 2] = [1 << 38, 1 << 34];
const ALIGNMENT: u64 = 1 << 16;

pub struct Objects {
    file: RawFd,
    file_bytes: u64,
    /// Where the whole file is mapped for the GPU's own use.
    base: usize,
    /// Each object's place in the file, by handle.
    places: HashMap<u32, Range<u64>>,
    /// The handles and offsets of closed objects, by size.
    closed: HashMap<u64, Vec<(u32, u64)>>,
    last_handle: u32,
    unused_offset: u64,
    bytes: u64,
}

impl Objects {
    pub fn new() -> Self {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the name is a C string. If the call fails, so does `ftruncate`.
        let file = unsafe { libc::memfd_create(c"emulated-gpu".as_ptr(), libc::MFD_CLOEXEC) };
        let map = |bytes: u64| {
            // SAFETY: this sizes the new file and makes a new mapping. If the one fails, so does the other.
            let base = unsafe {
                let size = if libc::ftruncate(file, bytes as i64) == 0 { bytes } else { 0 };
                let flags = libc::MAP_SHARED | libc::MAP_NORESERVE;
                libc::mmap(ptr::null_mut(), size as usize, access, flags, file, 0)
            };
            (base != libc::MAP_FAILED).then_some((base, bytes))
        };
        let Some((base, file_bytes)) = FILE_SIZES.into_iter().find_map(map) else {
            fatal!("cannot reserve its memory: {}", io::Error::last_os_error());
        };
        // SAFETY: it only keeps the mapping out of a core file, which would fill the disk.
        unsafe { libc::madvise(base, file_bytes as usize, libc::MADV_DONTDUMP) };
        Self {
            file,
            file_bytes,
            base: base as usize,
            places: HashMap::new(),
            closed: HashMap::new(),
            last_handle: 0,
            // The driver takes an offset of 0 for none.
            unused_offset: ALIGNMENT,
            bytes: 0,
        }
    }

    pub fn file(&self) -> RawFd {
        self.file
    }

    /// The size of all open objects.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The handle of a new object that is filled with zeros, unless the file is full.
    pub fn create(&mut self, size: u64) -> Option<u32> {
        let (handle, offset) = self.closed.get_mut(&size).and_then(Vec::pop).or_else(|| {
            let offset = self.unused_offset;
            let end = offset.checked_add(size).filter(|end| *end <= self.file_bytes)?;
            self.unused_offset = end.next_multiple_of(ALIGNMENT);
            self.last_handle += 1;
            Some((self.last_handle, offset))
        })?;
        self.places.insert(handle, offset..offset + size);
        self.bytes += size;
        Some(handle)
    }

    pub fn close(&mut self, handle: u32) -> Option<()> {
        let Range { start, end } = self.places.remove(&handle)?;
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        // SAFETY: it gives back the pages of this object alone.
        unsafe { libc::fallocate(self.file, mode, start as i64, (end - start) as i64) };
        self.closed.entry(end - start).or_default().push((handle, start));
        self.bytes -= end - start;
        Some(())
    }

    /// The offset at which the driver can map the object.
    pub fn offset(&self, handle: u32) -> Option<u64> {
        Some(self.places.get(&handle)?.start)
    }

    pub fn host_address(&self, handle: u32) -> Option<usize> {
        Some(self.base + self.offset(handle)? as usize)
    }
}
