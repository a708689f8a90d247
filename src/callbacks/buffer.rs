//! A buffer of the client's, and the C records that may be written into it.

use super::layout::{LARGEST_RECORD, Layout};
use crate::abi::pti_view_kind::*;
use crate::abi::*;
use crate::error::{Error, Result};
use std::mem::MaybeUninit;

/// A C record that can be written into a buffer.
///
/// # Safety
/// The type must be valid when all zero, and begin with a `pti_view_record_base`.
pub unsafe trait Record {}

macro_rules! records {
    ($($type:ty: $($kind:expr),+;)*) => {
        $(
            // SAFETY: a C struct of integers and pointers that begins with its kind.
            unsafe impl Record for $type {}
            const _: () = assert!(size_of::<$type>() <= LARGEST_RECORD);
        )*

        const fn record_size(kind: u32) -> Option<usize> {
            $($(if kind == $kind as u32 {
                return Some(size_of::<$type>());
            })+)*
            None
        }
    };
}

records! {
    pti_view_record_api: PTI_VIEW_DRIVER_API, PTI_VIEW_RUNTIME_API;
    pti_view_record_kernel_v2: PTI_VIEW_DEVICE_GPU_KERNEL;
    pti_view_record_external_correlation: PTI_VIEW_EXTERNAL_CORRELATION;
    pti_view_record_memory_copy_v2: PTI_VIEW_DEVICE_GPU_MEM_COPY;
    pti_view_record_memory_fill_v2: PTI_VIEW_DEVICE_GPU_MEM_FILL;
    pti_view_record_memory_copy_p2p_v2: PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P;
    pti_view_record_synchronization: PTI_VIEW_DEVICE_SYNCHRONIZATION;
    pti_view_record_overhead: PTI_VIEW_COLLECTION_OVERHEAD;
    pti_view_record_comms: PTI_VIEW_COMMUNICATION;
    ptix_view_record_launch_geometry: PTIX_VIEW_LAUNCH_GEOMETRY;
    ptix_view_record_caller: PTIX_VIEW_CALLER;
    ptix_view_record_range: PTIX_VIEW_RANGE;
    ptix_view_record_range_end: PTIX_VIEW_RANGE_END;
    ptix_view_record_kernel_properties: PTIX_VIEW_KERNEL_PROPERTIES;
    ptix_view_record_executing_device: PTIX_VIEW_EXECUTING_DEVICE;
    ptix_view_record_memory: PTIX_VIEW_MEMORY;
    ptix_view_record_kernel_name: PTIX_VIEW_KERNEL_NAME;
}

pub struct Buffer {
    start: *mut u8,
    size: usize,
    used: usize,
    layout: Layout,
}

// SAFETY: the memory is ours alone until the buffer is handed back.
unsafe impl Send for Buffer {}

impl Buffer {
    /// Takes the memory that a client has lent.
    ///
    /// # Safety
    /// `start` must be null, or writable for `size` bytes while the buffer lives.
    pub(super) unsafe fn new(start: *mut u8, size: usize, layout: Layout) -> Self {
        Self { start, size, used: 0, layout }
    }

    pub(super) fn into_parts(self) -> (*mut u8, usize, usize) {
        (self.start, self.size, self.used)
    }

    pub fn is_null(&self) -> bool {
        self.start.is_null()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    #[inline]
    pub fn room(&self) -> usize {
        if self.is_null() { 0 } else { self.size - self.used }
    }

    /// The room that any one record can need.
    pub fn largest_record(&self) -> usize {
        self.layout.largest_record()
    }

    #[inline]
    pub fn fits<R: Record>(&self, kind: u32) -> bool {
        self.room() >= size_of::<R>() || self.room() >= self.layout.size(kind, size_of::<R>())
    }

    /// Appends a record if it fits. Whatever `fill` leaves out, padding too, is zero.
    #[inline(always)]
    pub fn write<R: Record>(&mut self, kind: u32, fill: impl FnOnce(&mut R)) -> bool {
        if !self.fits::<R>(kind) {
            return false;
        }
        let mut scratch = MaybeUninit::<R>::uninit();
        // SAFETY: see `Record`; the room was checked. The record is zeroed where it lies and never
        // moved as a value, which would not keep its padding.
        unsafe {
            let place = self.start.add(self.used).cast::<R>();
            let in_place = self.layout == Layout::Current && place.is_aligned();
            let record = if in_place { place } else { scratch.as_mut_ptr() };
            record.write_bytes(0, 1);
            record.cast::<u32>().write(kind);
            fill(&mut *record);
            if in_place {
                self.used += size_of::<R>();
            } else {
                self.copy(kind, std::slice::from_raw_parts_mut(record.cast(), size_of::<R>()));
            }
        }
        true
    }

    /// Appends a record for an old client, or to a buffer that is not aligned.
    ///
    /// # Safety
    /// The record must fit.
    #[cold]
    unsafe fn copy(&mut self, kind: u32, record: &mut [u8]) {
        let size = self.layout.convert(kind, record);
        // SAFETY: the caller's duty.
        unsafe { self.start.add(self.used).copy_from_nonoverlapping(record.as_ptr(), size) };
        self.used += size;
    }
}

/// The usual case of [`next_record`], in a few instructions: two whole records of Intel's kinds in
/// today's layout. `None` leaves the answer to that function.
///
/// # Safety
/// As for [`next_record`].
#[inline(always)]
pub unsafe fn next_usual_record(buffer: *const u8, valid: usize, current: usize) -> Option<usize> {
    static SIZES: [u8; 16] = {
        let (mut sizes, mut kind) = ([0; _], 0);
        while kind < sizes.len() {
            if let Some(size) = record_size(kind as u32) {
                sizes[kind] = size as u8;
            }
            kind += 1;
        }
        sizes
    };
    let end_of = |offset: usize| {
        let room = valid.checked_sub(offset).filter(|room| *room >= size_of::<u32>())?;
        // SAFETY: the kind lies within the valid bytes.
        let kind = unsafe { buffer.add(offset).cast::<u32>().read_unaligned() };
        let size = usize::from(*SIZES.get(kind as usize)?);
        (1..=room).contains(&size).then_some(offset + size)
    };
    end_of(current).filter(|next| end_of(*next).is_some())
}

/// The offset of the record after the one at `current`, or of the first. `None` at the end.
///
/// # Safety
/// `buffer` must be readable for `valid` bytes.
#[inline(always)]
pub unsafe fn next_record(
    buffer: *const u8,
    valid: usize,
    current: Option<usize>,
    layout: Layout,
) -> Result<Option<usize>> {
    const KIND: usize = size_of::<pti_view_record_base>();
    let holds = |offset: usize, bytes| offset.checked_add(bytes).is_some_and(|end| end <= valid);
    let kind_at = |offset| {
        // SAFETY: the kind lies within the valid bytes.
        holds(offset, KIND).then(|| unsafe { buffer.add(offset).cast::<u32>().read_unaligned() })
    };
    let size_of_kind = |kind| record_size(kind).map(|size| layout.size(kind, size));
    let next = match current.filter(|_| valid > 0) {
        None => 0,
        Some(current) => {
            let kind =
                kind_at(current).ok_or(Error::BadArgument("the record lies outside the buffer"))?;
            current
                + size_of_kind(kind).ok_or(Error::BadArgument("the record has an unknown kind"))?
        }
    };
    // A record of an unknown kind is given, and refused only when the caller steps past it.
    let Some(kind) = kind_at(next) else { return Ok(None) };
    Ok(holds(next, size_of_kind(kind).unwrap_or(KIND)).then_some(next))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_is_zero_in_every_layout_and_at_any_alignment() {
        const KIND: u32 = PTI_VIEW_COMMUNICATION as u32;
        for (layout, name_at, size) in
            [(Layout::Current, 56, 64), (Layout::OldFields, 48, 64), (Layout::Old, 48, 56)]
        {
            for offset in [0, 1] {
                let mut memory = [u64::MAX; 10];
                // SAFETY: both the buffer and the slice lie within `memory`.
                let bytes = unsafe {
                    let start = memory.as_mut_ptr().cast::<u8>().add(offset);
                    let mut buffer = Buffer::new(start, 72, layout);
                    assert!(buffer.write(KIND, |record: &mut pti_view_record_comms| {
                        record._name = std::ptr::without_provenance(7);
                    }));
                    assert_eq!(buffer.used, size);
                    std::slice::from_raw_parts(start, 72)
                };
                let mut expected = vec![0; name_at + 8];
                (expected[0], expected[name_at]) = (KIND as u8, 7);
                assert_eq!(bytes[..expected.len()], expected);
                assert!(bytes[size..].iter().all(|byte| *byte == 0xff));
            }
        }
    }
}
