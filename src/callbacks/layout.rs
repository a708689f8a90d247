//! How records differ for a client that was built against PTI 0.13 to 0.17.

use crate::abi::pti_view_kind::*;
use crate::abi::*;
use crate::os;
use std::mem::offset_of;

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Current,
    /// The layout of 0.17, for a client of the 0.x front.
    Old,
    /// The fields of 0.17 in records of today's sizes, for an old client whose calls the dynamic
    /// linker has bound to this library. It steps with our `ptiViewGetNextRecord`.
    OldFields,
}

const OLD_COMMUNICATION: usize = offset_of!(pti_view_record_comms, _name);

/// A buffer of this size holds any one record of today's.
pub(super) const LARGEST_RECORD: usize = size_of::<pti_view_record_memory_copy_p2p_v2>();

/// Fills in 0.x's *hybrid* record of a launch. It has no times, which keeps it out of PyTorch's
/// trace, and names no other launch call.
pub fn describe_launch(record: &mut pti_view_record_api) {
    record._api_group = pti_api_group_id::PTI_API_GROUP_HYBRID_SYCL_LEVELZERO as u32;
    record._api_id = api_tables::level_zero_id::zeCommandListAppendLaunchKernel;
}

impl Layout {
    /// The layout of the client whose callback of Intel's API lies at this address. Where this
    /// library comes before the 0.x front, old clients are bound to it too.
    pub fn of_callback(address: usize) -> Self {
        let is_old = os::is_bound_past(address, os::names::OLD_LIBRARY);
        if is_old { Self::OldFields } else { Self::Current }
    }

    /// Whether every launch has the record of a call.
    pub fn has_launch_calls(self) -> bool {
        self != Self::Current
    }

    /// The size of a record that has `current` bytes today. An old one is a prefix of that.
    #[inline]
    pub fn size(self, kind: u32, current: usize) -> usize {
        if self == Self::Old { old_size(kind).unwrap_or(current) } else { current }
    }

    /// A buffer of this size holds any one record.
    pub fn largest_record(self) -> usize {
        self.size(PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P as u32, LARGEST_RECORD)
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
