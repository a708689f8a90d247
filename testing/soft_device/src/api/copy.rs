//! Appends that copy and fill memory.

use super::prelude::*;
use crate::engine::{BoxCopy, Corner};
use smallvec::{SmallVec, smallvec};
use soft_device_control::CommandKind;
use std::sync::Arc;

/// The address of memory that a command touches.
pub(super) fn checked(pointer: *const c_void) -> Outcome<usize> {
    require(!pointer.is_null(), ZE_RESULT_ERROR_INVALID_NULL_POINTER).map(|()| pointer as usize)
}

fn copy(to: *mut c_void, from: *const c_void, bytes: usize) -> Outcome<Operation> {
    Ok(Operation::Copy { to: checked(to)?, from: checked(from)?, bytes })
}

fn fill(to: *mut c_void, pattern: &[u8], bytes: usize) -> Outcome<Operation> {
    require(pattern.len().is_power_of_two(), ZE_RESULT_ERROR_INVALID_SIZE)?;
    Ok(Operation::Fill { to: checked(to)?, pattern: pattern.into(), bytes })
}

pub fn zeCommandListAppendMemoryCopy(
    list: Ref<List>,
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(copy(to, from, bytes)?, signal, waits.objects(count)?);
    list.append(call, replay!(|visit| to, from, bytes; events))
}

pub fn zeCommandListAppendMemoryCopyWithParameters(
    list: Ref<List>,
    to: *mut c_void,
    from: *const c_void,
    bytes: usize,
    _: *const c_void,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(copy(to, from, bytes)?, signal, waits.objects(count)?);
    list.append(call, replay!(|visit| to, from, bytes, NO_EXTENSIONS; events))
}

pub fn zeCommandListAppendMemoryCopyFromContext(
    list: Ref<List>,
    to: *mut c_void,
    context: Ref<Context>,
    from: *const c_void,
    bytes: usize,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(copy(to, from, bytes)?, signal, waits.objects(count)?);
    list.append(call, replay!(|visit| to, context.handle(), from, bytes; events))
}

pub fn zeCommandListAppendMemoryCopyRegion(
    list: Ref<List>,
    to: *mut c_void,
    &to_region: &ze_copy_region_t,
    to_row: u32,
    to_slice: u32,
    from: *const c_void,
    &from_region: &ze_copy_region_t,
    from_row: u32,
    from_slice: u32,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let corner = |base, region: &ze_copy_region_t, row: u32, slice: u32| -> Outcome<Corner> {
        let (row_pitch, slice_pitch) = (row as usize, slice as usize);
        let [x, y, z] = [region.originX, region.originY, region.originZ].map(|n| n as usize);
        let address = checked(base)? + x + y * row_pitch + z * slice_pitch;
        Ok(Corner { address, row_pitch, slice_pitch, _owner: None })
    };
    let copy = BoxCopy {
        kind: CommandKind::CopyRegion,
        to: corner(to.cast_const(), &to_region, to_row, to_slice)?,
        from: corner(from, &from_region, from_row, from_slice)?,
        extent: [from_region.width, from_region.height, from_region.depth.max(1)]
            .map(|n| n as usize),
    };
    let call = Call::new(Operation::CopyBox(Arc::new(copy)), signal, waits.objects(count)?);
    let replay = replay!(|visit| to, &raw const to_region, to_row, to_slice,
        from, &raw const from_region, from_row, from_slice; events);
    list.append(call, replay)
}

pub fn zeCommandListAppendMemoryFill(
    list: Ref<List>,
    to: *mut c_void,
    pattern: Array<u8>,
    pattern_bytes: usize,
    bytes: usize,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let pattern = SmallVec::<[u8; 16]>::from_slice(pattern.read(pattern_bytes)?);
    let call = Call::new(fill(to, &pattern, bytes)?, signal, waits.objects(count)?);
    list.append(call, replay!(|visit| to, pattern.as_ptr(), pattern_bytes, bytes; events))
}

pub fn zeCommandListAppendMemoryFillWithParameters(
    list: Ref<List>,
    to: *mut c_void,
    pattern: Array<u8>,
    pattern_bytes: usize,
    bytes: usize,
    _: *const c_void,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let pattern = SmallVec::<[u8; 16]>::from_slice(pattern.read(pattern_bytes)?);
    let call = Call::new(fill(to, &pattern, bytes)?, signal, waits.objects(count)?);
    let replay = replay!(|visit| to, pattern.as_ptr(), pattern_bytes, bytes, NO_EXTENSIONS; events);
    list.append(call, replay)
}

pub fn zeCommandListAppendMemoryPrefetch(
    list: Ref<List>,
    at: *const c_void,
    bytes: usize,
) -> Outcome {
    list.append(Call::new(Operation::Hint, None, smallvec![]), replay!(|visit| at, bytes))
}

pub fn zeCommandListAppendMemAdvise(
    list: Ref<List>,
    device: Ref<Device>,
    at: *const c_void,
    bytes: usize,
    advice: ze_memory_advice_t,
) -> Outcome {
    let call = Call::new(Operation::Hint, None, smallvec![]);
    list.append(call, replay!(|visit| device.handle(), at, bytes, advice))
}
