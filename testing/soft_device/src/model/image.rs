//! Images, which can be copied but not sampled. Their pixels lie in rows without padding.

use crate::engine::Corner;
use crate::failure::{Outcome, require, valid};
use level_zero_sys::*;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

pub const MAX_IMAGE_SIDE: u32 = 16384;

pub struct Image {
    pixel_bytes: usize,
    /// Width, height and depth. The layers of an array are its last dimension.
    size: [u32; 3],
    pixels: Arc<Vec<AtomicU8>>,
}

fn pixel_bytes(layout: ze_image_format_layout_t) -> Outcome<usize> {
    Ok(match layout {
        ZE_IMAGE_FORMAT_LAYOUT_8 => 1,
        ZE_IMAGE_FORMAT_LAYOUT_16 | ZE_IMAGE_FORMAT_LAYOUT_8_8 => 2,
        ZE_IMAGE_FORMAT_LAYOUT_5_6_5..=ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4 => 2,
        ZE_IMAGE_FORMAT_LAYOUT_32 | ZE_IMAGE_FORMAT_LAYOUT_16_16 => 4,
        ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8 => 4,
        ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2 | ZE_IMAGE_FORMAT_LAYOUT_11_11_10 => 4,
        ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16 | ZE_IMAGE_FORMAT_LAYOUT_32_32 => 8,
        ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32 => 16,
        _ => return Err(ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT),
    })
}

impl Image {
    pub fn new(desc: &ze_image_desc_t) -> Outcome<Self> {
        let width = u32::try_from(desc.width).unwrap_or(u32::MAX);
        let size = match desc.type_ {
            ZE_IMAGE_TYPE_1D => [width, 1, 1],
            ZE_IMAGE_TYPE_1DARRAY => [width, desc.arraylevels, 1],
            ZE_IMAGE_TYPE_2D => [width, desc.height, 1],
            ZE_IMAGE_TYPE_2DARRAY => [width, desc.height, desc.arraylevels],
            ZE_IMAGE_TYPE_3D => [width, desc.height, desc.depth],
            _ => return Err(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE),
        };
        valid(size.iter().all(|side| (1..=MAX_IMAGE_SIDE).contains(side)))?;
        let pixel_bytes = pixel_bytes(desc.format.layout)?;
        let bytes = size.iter().fold(pixel_bytes, |bytes, side| bytes * *side as usize);
        require(bytes as u64 <= super::MAX_ALLOCATION, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)?;
        let pixels = std::iter::repeat_with(AtomicU8::default).take(bytes).collect();
        Ok(Self { pixel_bytes, size, pixels: Arc::new(pixels) })
    }

    /// Where a region begins, and its extent in bytes, rows and slices. `None` is the whole image.
    pub fn locate(&self, region: Option<&ze_image_region_t>) -> Outcome<(Corner, [usize; 3])> {
        let (origin, extent) = region.map_or(([0; 3], self.size), |region| {
            let extent = [region.width, region.height.max(1), region.depth.max(1)];
            ([region.originX, region.originY, region.originZ], extent)
        });
        let [origin, extent, size] = [origin, extent, self.size].map(|all| all.map(|n| n as usize));
        valid((0..3).all(|axis| origin[axis] + extent[axis] <= size[axis]))?;
        let row_pitch = size[0] * self.pixel_bytes;
        let slice_pitch = size[1] * row_pitch;
        let offset = origin[0] * self.pixel_bytes + origin[1] * row_pitch + origin[2] * slice_pitch;
        let address = self.pixels.as_ptr() as usize + offset;
        let corner = Corner { address, row_pitch, slice_pitch, _owner: Some(self.pixels.clone()) };
        Ok((corner, [extent[0] * self.pixel_bytes, extent[1], extent[2]]))
    }
}
