//! Reading the descriptors that programs pass.

use super::argument::Argument;
use crate::driver::ListHandle;
use crate::gpu::{EventKind, Gpu, ImageSize, mutate};
use level_zero_sys::*;
use std::ffi::c_void;

/// The type and address of each structure in a descriptor's `pNext` chain.
///
/// # Safety
/// The chain must be valid, and outlive the iterator.
unsafe fn chain(
    first: *const c_void,
) -> impl Iterator<Item = (ze_structure_type_t, *const c_void)> {
    let link = |address: *const c_void| {
        // SAFETY: the caller's duty, and each link begins with this header.
        unsafe { address.cast::<ze_base_desc_t>().as_ref() }.map(|base| (*base, address))
    };
    std::iter::successors(link(first), move |(base, _)| link(base.pNext))
        .map(|(base, address)| (base.stype, address))
}

/// The kind of the events in a pool that the driver has just made.
pub fn pool_kind(description: &Argument<*const ze_event_pool_desc_t>) -> Option<EventKind> {
    let description = description.pointee()?;
    // SAFETY: the chain is an argument of the call in progress.
    let counter = unsafe { chain(description.pNext) }
        .find(|(stype, _)| *stype == ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC)
        // SAFETY: the structure has this type. Its flags are the first two of an event's.
        .map(|(_, address)| unsafe { *address.cast::<ze_event_pool_counter_based_exp_desc_t>() }.flags);
    Some(EventKind::of_pool(description.flags, counter))
}

/// Whether a mutable command's signal event may be replaced. No flags stand for all of them.
pub fn signal_may_change(description: ze_mutable_command_id_exp_desc_t) -> bool {
    description.flags == 0 || description.flags & ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT != 0
}

/// Notes the changes of geometry that the driver has just made to a mutable list.
pub fn apply_mutations(
    gpu: &Gpu,
    list: ListHandle,
    description: &Argument<*const ze_mutable_commands_exp_desc_t>,
) -> Option<()> {
    // SAFETY: the chain is an argument of the call in progress.
    for (stype, address) in unsafe { chain(description.pointee()?.pNext) } {
        if stype == ZE_STRUCTURE_TYPE_MUTABLE_GROUP_COUNT_EXP_DESC {
            // SAFETY: the structure has this type, and the driver has read the count too.
            let (id, count) = unsafe {
                let change = *address.cast::<ze_mutable_group_count_exp_desc_t>();
                (change.commandId, *change.pGroupCount)
            };
            mutate::geometry(gpu, list, id, |it| {
                it.group_count = [count.groupCountX, count.groupCountY, count.groupCountZ]
            });
        } else if stype == ZE_STRUCTURE_TYPE_MUTABLE_GROUP_SIZE_EXP_DESC {
            // SAFETY: the structure has this type.
            let size = unsafe { *address.cast::<ze_mutable_group_size_exp_desc_t>() };
            mutate::geometry(gpu, list, size.commandId, |it| {
                it.group_size = [size.groupSizeX, size.groupSizeY, size.groupSizeZ]
            });
        }
    }
    Some(())
}

/// The size of a box. A height or depth of zero means that there is no such dimension.
pub fn volume(width: u64, height: u32, depth: u32) -> u64 {
    width.saturating_mul(u64::from(height.max(1)) * u64::from(depth.max(1)))
}

pub fn image_size(image: ze_image_desc_t) -> ImageSize {
    let (height, depth) = match image.type_ {
        ZE_IMAGE_TYPE_1DARRAY => (image.arraylevels, 1),
        ZE_IMAGE_TYPE_2D => (image.height, 1),
        ZE_IMAGE_TYPE_2DARRAY => (image.height, image.arraylevels),
        ZE_IMAGE_TYPE_3D => (image.height, image.depth),
        _ => (1, 1),
    };
    let bytes_per_texel = match image.format.layout {
        ZE_IMAGE_FORMAT_LAYOUT_8 => 1,
        ZE_IMAGE_FORMAT_LAYOUT_16
        | ZE_IMAGE_FORMAT_LAYOUT_8_8
        | ZE_IMAGE_FORMAT_LAYOUT_5_6_5
        | ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1
        | ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4 => 2,
        ZE_IMAGE_FORMAT_LAYOUT_8_8_8 => 3,
        ZE_IMAGE_FORMAT_LAYOUT_32
        | ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8
        | ZE_IMAGE_FORMAT_LAYOUT_16_16
        | ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2
        | ZE_IMAGE_FORMAT_LAYOUT_11_11_10 => 4,
        ZE_IMAGE_FORMAT_LAYOUT_16_16_16 => 6,
        ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16 | ZE_IMAGE_FORMAT_LAYOUT_32_32 => 8,
        ZE_IMAGE_FORMAT_LAYOUT_32_32_32 => 12,
        ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32 => 16,
        // Video formats have no whole number of bytes per texel.
        _ => 0,
    };
    ImageSize { texels: volume(image.width, height, depth), bytes_per_texel }
}
