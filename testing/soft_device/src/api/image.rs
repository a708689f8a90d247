//! Images, and the appends that copy them.

use super::copy::checked;
use super::prelude::*;
use crate::engine::{BoxCopy, Corner};
use soft_device_control::CommandKind;
use std::sync::Arc;

type Region<'a> = Option<&'a ze_image_region_t>;

pub fn zeImageCreate(
    _: Ref<Context>,
    _: Ref<Device>,
    desc: &ze_image_desc_t,
    image: &mut ze_image_handle_t,
) -> Outcome {
    give(image, Ref::create(Image::new(desc)?).handle())
}

pub fn zeImageDestroy(image: Ref<Image>) -> Outcome {
    image.destroy();
    Ok(())
}

fn copy(to: Corner, from: Corner, extent: [usize; 3]) -> Operation {
    Operation::CopyBox(Arc::new(BoxCopy { kind: CommandKind::ImageCopy, to, from, extent }))
}

fn between(to: &Image, to_region: Region, from: &Image, from_region: Region) -> Outcome<Operation> {
    let ((to, to_extent), (from, extent)) = (to.locate(to_region)?, from.locate(from_region)?);
    valid(to_extent == extent)?;
    Ok(copy(to, from, extent))
}

/// A pitch of zero means no padding.
fn in_memory(at: *const c_void, extent: [usize; 3], row: u32, slice: u32) -> Outcome<Corner> {
    let row_pitch = if row == 0 { extent[0] } else { row as usize };
    let slice_pitch = if slice == 0 { row_pitch * extent[1] } else { slice as usize };
    Ok(Corner { address: checked(at)?, row_pitch, slice_pitch, _owner: None })
}

fn download(
    to: *mut c_void,
    from: &Image,
    region: Region,
    row: u32,
    slice: u32,
) -> Outcome<Operation> {
    let (from, extent) = from.locate(region)?;
    Ok(copy(in_memory(to, extent, row, slice)?, from, extent))
}

fn upload(
    to: &Image,
    from: *const c_void,
    region: Region,
    row: u32,
    slice: u32,
) -> Outcome<Operation> {
    let (to, extent) = to.locate(region)?;
    Ok(copy(to, in_memory(from, extent, row, slice)?, extent))
}

pub fn zeCommandListAppendImageCopy(
    list: Ref<List>,
    to: Ref<Image>,
    from: Ref<Image>,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(between(&to, None, &from, None)?, signal, waits.objects(count)?);
    list.append(call, replay!(|visit| to.handle(), from.handle(); events))
}

pub fn zeCommandListAppendImageCopyRegion(
    list: Ref<List>,
    to: Ref<Image>,
    from: Ref<Image>,
    to_region: Region,
    from_region: Region,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call =
        Call::new(between(&to, to_region, &from, from_region)?, signal, waits.objects(count)?);
    let (to_region, from_region) = (to_region.copied(), from_region.copied());
    let replay = replay!(|visit| to.handle(), from.handle(), pointer(&to_region), pointer(&from_region); events);
    list.append(call, replay)
}

pub fn zeCommandListAppendImageCopyToMemory(
    list: Ref<List>,
    to: *mut c_void,
    from: Ref<Image>,
    region: Region,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(download(to, &from, region, 0, 0)?, signal, waits.objects(count)?);
    let region = region.copied();
    list.append(call, replay!(|visit| to, from.handle(), pointer(&region); events))
}

pub fn zeCommandListAppendImageCopyToMemoryExt(
    list: Ref<List>,
    to: *mut c_void,
    from: Ref<Image>,
    region: Region,
    row: u32,
    slice: u32,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(download(to, &from, region, row, slice)?, signal, waits.objects(count)?);
    let region = region.copied();
    list.append(call, replay!(|visit| to, from.handle(), pointer(&region), row, slice; events))
}

pub fn zeCommandListAppendImageCopyFromMemory(
    list: Ref<List>,
    to: Ref<Image>,
    from: *const c_void,
    region: Region,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(upload(&to, from, region, 0, 0)?, signal, waits.objects(count)?);
    let region = region.copied();
    list.append(call, replay!(|visit| to.handle(), from, pointer(&region); events))
}

pub fn zeCommandListAppendImageCopyFromMemoryExt(
    list: Ref<List>,
    to: Ref<Image>,
    from: *const c_void,
    region: Region,
    row: u32,
    slice: u32,
    signal: SignalEvent,
    count: u32,
    waits: WaitEvents,
) -> Outcome {
    let call = Call::new(upload(&to, from, region, row, slice)?, signal, waits.objects(count)?);
    let region = region.copied();
    list.append(call, replay!(|visit| to.handle(), from, pointer(&region), row, slice; events))
}
