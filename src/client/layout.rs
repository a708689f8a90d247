//! How records differ for a client that was built against PTI 0.13 to 0.17.

use crate::abi::pti_view_kind::*;
use crate::abi::*;
use std::mem::offset_of;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Current,
    /// That of 0.17, for a client of `libpti_view.so.0`.
    Old,
    /// The fields of 0.17 in records of today's sizes, for an old client whose calls the dynamic
    /// linker has bound to `libpti_view.so.1`. It steps with our `ptiViewGetNextRecord`.
    OldFields,
}

const OLD_COMMUNICATION: usize = offset_of!(pti_view_record_comms, _name);

impl Layout {
    /// The size of a record that has `current` bytes today. An old one is a prefix of that.
    #[inline]
    pub fn size(self, kind: u32, current: usize) -> usize {
        if self == Self::Old { old_size(kind).unwrap_or(current) } else { current }
    }

    /// A buffer of this size holds any one record.
    pub fn largest_record(self) -> usize {
        self.size(PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P as u32, super::buffer::LARGEST_RECORD)
    }

    /// Turns a current record into one of this layout, and gives its size.
    #[cold]
    pub(super) fn convert(self, kind: u32, record: &mut [u8]) -> usize {
        if self != Self::Current && kind == PTI_VIEW_COMMUNICATION as u32 {
            // 0.17 has no received size, so the communicator and the name lie one field earlier.
            let communicator = offset_of!(pti_view_record_comms, _communicator_id);
            record.copy_within(communicator.., offset_of!(pti_view_record_comms, _recv_size));
        }
        self.size(kind, record.len())
    }
}

fn old_size(kind: u32) -> Option<usize> {
    match kind.try_into().ok()? {
        PTI_VIEW_DEVICE_GPU_KERNEL => Some(size_of::<pti_view_record_kernel>()),
        PTI_VIEW_DEVICE_GPU_MEM_COPY => Some(size_of::<pti_view_record_memory_copy>()),
        PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P => Some(size_of::<pti_view_record_memory_copy_p2p>()),
        PTI_VIEW_DEVICE_GPU_MEM_FILL => Some(size_of::<pti_view_record_memory_fill>()),
        PTI_VIEW_COMMUNICATION => Some(OLD_COMMUNICATION),
        _ => None,
    }
}
