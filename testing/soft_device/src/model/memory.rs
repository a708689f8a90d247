//! Allocations. All three kinds are ordinary memory of the process.

use super::{Context, Device, MAX_ALLOCATION, Ref};
use crate::engine::{self, Ticket};
use crate::failure::{Outcome, require};
use crate::system::DmaBuffer;
use level_zero_sys::*;
use parking_lot::{Mutex, RwLock};
use std::alloc::Layout;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const LEAST_ALIGNMENT: usize = 128;

#[derive(Clone, Copy)]
pub struct Allocation {
    pub base: usize,
    pub layout: Layout,
    pub kind: ze_memory_type_t,
    pub device: Option<Ref<Device>>,
    pub id: u64,
    /// It maps a file.
    imported: bool,
}

static IDS: AtomicU64 = AtomicU64::new(1);
static ALLOCATIONS: RwLock<BTreeMap<usize, Allocation>> = RwLock::new(BTreeMap::new());
/// Freed memory stays mapped until the work that was in flight at the time is done.
static RETIRED: Mutex<Vec<(Allocation, Vec<Ticket>)>> = Mutex::new(Vec::new());

impl Ref<Context> {
    pub fn allocate(
        self,
        kind: ze_memory_type_t,
        device: Option<Ref<Device>>,
        bytes: usize,
        alignment: usize,
    ) -> Outcome<usize> {
        require((1..=MAX_ALLOCATION).contains(&(bytes as u64)), ZE_RESULT_ERROR_UNSUPPORTED_SIZE)?;
        require(alignment.count_ones() <= 1, ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT)?;
        let layout = Layout::from_size_align(bytes, alignment.max(LEAST_ALIGNMENT))
            .or(Err(ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT))?;
        // SAFETY: the size is not zero.
        let base = unsafe { std::alloc::alloc_zeroed(layout) } as usize;
        require(base != 0, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY)?;
        let id = IDS.fetch_add(1, Relaxed);
        ALLOCATIONS
            .write()
            .insert(base, Allocation { base, layout, kind, device, id, imported: false });
        Ok(base)
    }
}

/// Maps the memory that a metric group exports. The descriptor stays the caller's.
pub fn import(device: Ref<Device>, fd: i32, bytes: usize) -> Outcome<usize> {
    let layout = Layout::array::<u8>(bytes).or(Err(ZE_RESULT_ERROR_UNSUPPORTED_SIZE))?;
    let base = DmaBuffer::map(fd, bytes).ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
    let (kind, id) = (ZE_MEMORY_TYPE_DEVICE, IDS.fetch_add(1, Relaxed));
    ALLOCATIONS
        .write()
        .insert(base, Allocation { base, layout, kind, device: Some(device), id, imported: true });
    Ok(base)
}

pub fn free(base: usize) -> Outcome {
    let allocation = ALLOCATIONS.write().remove(&base).ok_or(ZE_RESULT_ERROR_INVALID_ARGUMENT)?;
    let mut retired = RETIRED.lock();
    retired.push((allocation, engine::in_flight()));
    // What was freed later waits for later work, so the idle ones come first.
    let idle = retired.iter().take_while(|(_, work)| work.iter().all(Ticket::is_reached)).count();
    for (allocation, _) in retired.drain(..idle) {
        // SAFETY: it came from `import` or `allocate`, and no command can still use it.
        unsafe {
            if allocation.imported {
                DmaBuffer::unmap(allocation.base, allocation.layout.size());
            } else {
                std::alloc::dealloc(allocation.base as *mut u8, allocation.layout);
            }
        }
    }
    Ok(())
}

pub fn containing(address: usize) -> Option<Allocation> {
    let all = ALLOCATIONS.read();
    let (base, allocation) = all.range(..=address).next_back()?;
    (address - base < allocation.layout.size()).then_some(*allocation)
}

pub fn live() -> u64 {
    ALLOCATIONS.read().len() as u64
}
