//! Reading the descriptors that programs pass.

use super::operations::volume;
use crate::driver::ListHandle;
use crate::gpu::{EventKind, Gpu, ImageSize, mutate};
use level_zero_sys::*;
use std::ffi::c_void;

/// The type and address of each structure in a descriptor's `pNext` chain.
fn chain(first: *const c_void) -> impl Iterator<Item = (ze_structure_type_t, *const c_void)> {
    let link = |address: *const c_void| {
        // SAFETY: the driver has accepted the chain, and each link begins with this header.
        unsafe { address.cast::<ze_base_desc_t>().as_ref() }.map(|base| (*base, address))
    };
    std::iter::successors(link(first), move |(base, _)| link(base.pNext))
        .map(|(base, address)| (base.stype, address))
}

pub fn pool_kind(description: ze_event_pool_desc_t) -> EventKind {
    let counter = chain(description.pNext)
        .find(|(stype, _)| *stype == ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC)
        // SAFETY: the structure has this type. Its flags are the first two of an event's.
        .map(|(_, address)| unsafe { *address.cast::<ze_event_pool_counter_based_exp_desc_t>() }.flags);
    EventKind::of_pool(description.flags, counter)
}

/// No flags stand for all of them.
pub fn signal_may_change(description: ze_mutable_command_id_exp_desc_t) -> bool {
    description.flags == 0 || description.flags & ZE_MUTABLE_COMMAND_EXP_FLAG_SIGNAL_EVENT != 0
}

pub fn apply_mutations(gpu: &Gpu, list: ListHandle, description: ze_mutable_commands_exp_desc_t) {
    for (stype, address) in chain(description.pNext) {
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
