//! What the kernel driver says about the device.

use super::uapi::*;
use crate::clock;
use crate::config::{CONFIG, SYSTEM_MEMORY_BYTES};

/// The answer to a query, if the query is known.
pub fn answer(query: u32) -> Option<Vec<u8>> {
    Some(match query {
        DeviceQuery::ENGINES => {
            let classes = [Engine::RENDER, Engine::COPY, Engine::COMPUTE];
            counted(&classes.map(|class| Engine { class, ..Engine::default() }))
        }
        DeviceQuery::MEM_REGIONS => counted(&memory_regions()),
        DeviceQuery::CONFIG => bytes(&[config()]),
        DeviceQuery::GT_LIST => counted(&[gt()]),
        DeviceQuery::HWCONFIG => Vec::new(),
        DeviceQuery::GT_TOPOLOGY => bytes(&topology()),
        DeviceQuery::ENGINE_CYCLES => {
            let cpu_timestamp = clock::now();
            let engine_cycles = clock::ticks(cpu_timestamp);
            bytes(&[EngineCycles { width: 64, engine_cycles, cpu_timestamp, ..Default::default() }])
        }
        _ => return None,
    })
}

/// A region's instance is its class, because there is at most one of each.
fn memory_regions() -> Vec<MemRegion> {
    let region = |class, min_page_size, total_size, cpu_visible_size| MemRegion {
        class,
        instance: class,
        min_page_size,
        total_size,
        cpu_visible_size,
        ..MemRegion::default()
    };
    let vram = CONFIG.product.vram_bytes.map(|size| region(MemRegion::VRAM, 1 << 16, size, size));
    [region(MemRegion::SYSTEM, 1 << 12, SYSTEM_MEMORY_BYTES, 0)].into_iter().chain(vram).collect()
}

fn config() -> Config {
    Config {
        parameter_count: 5,
        revision_and_device_id: CONFIG.product.pci_id.into(),
        flags: CONFIG.product.vram_bytes.map_or(0, |_| Config::HAS_VRAM),
        min_alignment: 1 << 16,
        address_bits: 48,
        max_queue_priority: 2,
    }
}

fn gt() -> Gt {
    let (system, vram) = (1 << MemRegion::SYSTEM, 1 << MemRegion::VRAM);
    let (near, far) = CONFIG.product.vram_bytes.map_or((system, 0), |_| (vram, system));
    Gt {
        reference_clock: clock::FREQUENCY_HZ,
        near_mem_regions: near,
        far_mem_regions: far,
        ip_version: CONFIG.product.ip_version,
        ..Gt::default()
    }
}

fn topology() -> [TopologyMask; 4] {
    let counts = [
        (TopologyMask::DSS_GEOMETRY, CONFIG.product.xe_cores),
        (TopologyMask::DSS_COMPUTE, CONFIG.product.xe_cores),
        (TopologyMask::L3_BANK, 12),
        (TopologyMask::SIMD16_EU_PER_DSS, 8),
    ];
    counts.map(|(kind, n)| TopologyMask { gt_id: 0, kind, mask_bytes: 8, mask: (1 << n) - 1 })
}

/// The items after their number, which with its padding takes eight bytes.
fn counted<T>(items: &[T]) -> Vec<u8> {
    [bytes(&[items.len() as u64]), bytes(items)].concat()
}

fn bytes<T>(items: &[T]) -> Vec<u8> {
    // SAFETY: the answers in `uapi` have no padding without a name.
    unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }.to_vec()
}
