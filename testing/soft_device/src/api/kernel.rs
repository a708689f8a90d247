//! Kernels and their arguments.

use super::prelude::*;
use crate::kernels::Argument;
use std::sync::atomic::Ordering::Relaxed;

const SUB_GROUP_SIZE: u32 = 16;
const REGISTERS: u32 = 128;
const SUGGESTED_GROUP_SIZE: u32 = 256;

pub fn zeKernelCreate(
    module: Ref<Module>,
    desc: &ze_kernel_desc_t,
    kernel: &mut ze_kernel_handle_t,
) -> Outcome {
    require(!desc.pKernelName.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER)?;
    // SAFETY: the descriptor's name is a C string.
    let name = unsafe { CStr::from_ptr(desc.pKernelName) };
    give(kernel, Ref::create(Kernel::new(&module, name)?).handle())
}

pub fn zeKernelDestroy(kernel: Ref<Kernel>) -> Outcome {
    engine::printf::print_kernel(kernel.name);
    kernel.destroy();
    Ok(())
}

pub fn zeKernelGetName(kernel: Ref<Kernel>, size: &mut usize, name: Array<c_char>) -> Outcome {
    kernel.check_original();
    name.copy_text(size, kernel.name);
    Ok(())
}

/// The local memory is that of the arguments; variables in the kernel's code are not counted.
pub fn zeKernelGetProperties(
    kernel: Ref<Kernel>,
    properties: &mut ze_kernel_properties_t,
) -> Outcome {
    kernel.check_original();
    let state = kernel.state.lock();
    let local =
        |argument: &Argument| if let Argument::Local(bytes) = argument { *bytes } else { 0 };
    let [x, y, z] = kernel.required_group_size();
    fill!(properties,
        numKernelArgs: state.arguments.len() as u32,
        requiredGroupSizeX: x,
        requiredGroupSizeY: y,
        requiredGroupSizeZ: z,
        maxSubgroupSize: SUB_GROUP_SIZE,
        maxNumSubgroups: MAX_GROUP_SIZE / SUB_GROUP_SIZE,
        spillMemSize: if kernel.name.to_bytes().starts_with(b"Spill") { 640 } else { 0 },
        localMemSize: state.arguments.iter().map(local).sum::<usize>() as u32,
    );
    if let Some(limit) = chained!(properties, ZE_STRUCTURE_TYPE_KERNEL_MAX_GROUP_SIZE_EXT_PROPERTIES
        => &mut ze_kernel_max_group_size_properties_ext_t)
    {
        limit.maxGroupSize = MAX_GROUP_SIZE;
    }
    if let Some(file) = chained!(properties, ZEX_STRUCTURE_KERNEL_REGISTER_FILE_SIZE_EXP
        => &mut zex_kernel_register_file_size_exp_t)
    {
        file.registerFileSize = REGISTERS;
    }
    Ok(())
}

pub fn zeKernelSetArgumentValue(
    kernel: Ref<Kernel>,
    index: u32,
    size: usize,
    value: Array<u8>,
) -> Outcome {
    kernel.change(|state| kernel.set_argument(state, index as usize, size, value.read(size).ok()))
}

pub fn zeKernelSetGroupSize(kernel: Ref<Kernel>, x: u32, y: u32, z: u32) -> Outcome {
    kernel.change(|state| kernel.set_group_size(state, [x, y, z]))
}

pub fn zeKernelSetGlobalOffsetExp(kernel: Ref<Kernel>, x: u32, y: u32, z: u32) -> Outcome {
    kernel.change(|state| give(&mut state.offset, [x, y, z]))
}

pub fn zeKernelSuggestGroupSize(
    _: Ref<Kernel>,
    global_x: u32,
    global_y: u32,
    global_z: u32,
    x: &mut u32,
    y: &mut u32,
    z: &mut u32,
) -> Outcome {
    let mut room = SUGGESTED_GROUP_SIZE;
    for (global, size) in [(global_x, x), (global_y, y), (global_z, z)] {
        require(global > 0, ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION)?;
        *size = (1..=room.min(global)).rfind(|size| global.is_multiple_of(*size)).unwrap_or(1);
        room /= *size;
    }
    Ok(())
}

/// A CPU runtime cannot promise that two groups run at the same time.
pub fn zeKernelSuggestMaxCooperativeGroupCount(_: Ref<Kernel>, count: &mut u32) -> Outcome {
    give(count, 1)
}

pub fn zeKernelSetIndirectAccess(kernel: Ref<Kernel>, flags: u32) -> Outcome {
    kernel.indirect_access.fetch_or(flags, Relaxed);
    Ok(())
}

pub fn zeKernelGetIndirectAccess(kernel: Ref<Kernel>, flags: &mut u32) -> Outcome {
    give(flags, kernel.indirect_access.load(Relaxed))
}

pub fn zeKernelSetCacheConfig(_: Ref<Kernel>, _: ze_cache_config_flags_t) -> Outcome {
    Ok(())
}
