//! The numbers and structures of the xe driver's interface, from Linux's `xe_drm.h` and `drm.h`.
//! An argument's structure ends here with the last field that is used.

use std::ffi::c_char;

/// The numbers of the ioctls. The driver's own start at 0x40.
pub mod request {
    pub const VERSION: u8 = 0x00;
    pub const GEM_CLOSE: u8 = 0x09;
    pub const DEVICE_QUERY: u8 = 0x40;
    pub const GEM_CREATE: u8 = 0x41;
    pub const GEM_MMAP_OFFSET: u8 = 0x42;
    pub const VM_CREATE: u8 = 0x43;
    pub const VM_DESTROY: u8 = 0x44;
    pub const VM_BIND: u8 = 0x45;
    pub const EXEC_QUEUE_CREATE: u8 = 0x46;
    pub const EXEC_QUEUE_DESTROY: u8 = 0x47;
    pub const EXEC_QUEUE_GET_PROPERTY: u8 = 0x48;
    pub const EXEC: u8 = 0x49;
    pub const WAIT_USER_FENCE: u8 = 0x4a;
}

#[repr(C)]
pub struct Version {
    _numbers: [i32; 3],
    pub name_length: usize,
    pub name: *mut c_char,
}

#[repr(C)]
pub struct GemClose {
    pub handle: u32,
}

#[repr(C)]
pub struct GemCreate {
    _extensions: u64,
    pub size: u64,
    _placement: u32,
    _flags: u32,
    _vm_id: u32,
    pub handle: u32,
}

#[repr(C)]
pub struct GemMmapOffset {
    _extensions: u64,
    pub handle: u32,
    pub flags: u32,
    pub offset: u64,
}

impl GemMmapOffset {
    pub const PCI_BARRIER: u32 = 1;
}

#[repr(C)]
pub struct VmCreate {
    _extensions: u64,
    _flags: u32,
    pub vm_id: u32,
}

#[repr(C)]
pub struct VmBindOp {
    _extensions: u64,
    pub object: u32,
    _pat_index: u16,
    /// An offset in the object, or the host's address.
    pub source: u64,
    pub range: u64,
    pub address: u64,
    pub op: u32,
    _flags: u32,
    _prefetch_region: u32,
    _reserved: [u64; 3],
}

impl VmBindOp {
    pub const MAP: u32 = 0;
    pub const UNMAP: u32 = 1;
    pub const MAP_USERPTR: u32 = 2;
    pub const PREFETCH: u32 = 4;
}

#[repr(C)]
pub struct VmBind {
    _extensions: u64,
    _vm_id: u32,
    _queue_id: u32,
    _pad: u32,
    pub bind_count: u32,
    pub bind: VmBindOp,
    _pad2: u32,
    pub sync_count: u32,
    pub syncs: *const UserFence,
}

/// `drm_xe_sync`: a value to write when a request is done.
#[repr(C)]
pub struct UserFence {
    _extensions: u64,
    _type: u32,
    _flags: u32,
    /// The host's address for a bind, and the GPU's for a batch.
    pub address: u64,
    pub value: u64,
}

#[repr(C)]
pub struct ExecQueueCreate {
    _extensions: u64,
    _width: u16,
    _placement_count: u16,
    _vm_id: u32,
    _flags: u32,
    pub queue_id: u32,
}

#[repr(C)]
pub struct ExecQueueDestroy {
    pub queue_id: u32,
}

#[repr(C)]
pub struct ExecQueueGetProperty {
    _extensions: u64,
    _queue_id: u32,
    _property: u32,
    pub value: u64,
}

#[repr(C)]
pub struct Exec {
    _extensions: u64,
    pub queue_id: u32,
    pub sync_count: u32,
    pub syncs: *const UserFence,
    pub address: u64,
}

#[repr(C)]
pub struct WaitUserFence {
    _extensions: u64,
    pub address: *mut u64,
    pub op: u16,
    _flags: u16,
    pub value: u64,
    pub mask: u64,
    /// In nanoseconds; a negative one never ends.
    pub timeout: i64,
}

impl WaitUserFence {
    pub const EQ: u16 = 0;
    pub const NEQ: u16 = 1;
    pub const GT: u16 = 2;
    pub const GTE: u16 = 3;
    pub const LT: u16 = 4;
    pub const LTE: u16 = 5;
}

#[repr(C)]
pub struct DeviceQuery {
    _extensions: u64,
    pub query: u32,
    pub size: u32,
    pub data: *mut u8,
}

impl DeviceQuery {
    pub const ENGINES: u32 = 0;
    pub const MEM_REGIONS: u32 = 1;
    pub const CONFIG: u32 = 2;
    pub const GT_LIST: u32 = 3;
    pub const HWCONFIG: u32 = 4;
    pub const GT_TOPOLOGY: u32 = 5;
    pub const ENGINE_CYCLES: u32 = 6;
}

// The answers to queries. They are whole, and name their padding, because they are copied as bytes.

#[repr(C)]
#[derive(Default)]
pub struct Engine {
    pub class: u16,
    pub instance: u16,
    pub gt_id: u16,
    pub reserved: [u16; 13],
}

impl Engine {
    pub const RENDER: u16 = 0;
    pub const COPY: u16 = 1;
    pub const COMPUTE: u16 = 4;
}

#[repr(C)]
#[derive(Default)]
pub struct MemRegion {
    pub class: u16,
    pub instance: u16,
    pub min_page_size: u32,
    pub total_size: u64,
    pub used: u64,
    pub cpu_visible_size: u64,
    pub cpu_visible_used: u64,
    pub reserved: [u64; 6],
}

impl MemRegion {
    pub const SYSTEM: u16 = 0;
    pub const VRAM: u16 = 1;
}

#[repr(C)]
pub struct Config {
    pub parameter_count: u64,
    pub revision_and_device_id: u64,
    pub flags: u64,
    pub min_alignment: u64,
    pub address_bits: u64,
    pub max_queue_priority: u64,
}

impl Config {
    pub const HAS_VRAM: u64 = 1;
}

#[repr(C)]
#[derive(Default)]
pub struct Gt {
    pub kind: u16,
    pub tile_id: u16,
    pub gt_id: u16,
    pub pad: [u16; 3],
    pub reference_clock: u32,
    pub near_mem_regions: u64,
    pub far_mem_regions: u64,
    pub ip_version: [u16; 3],
    pub pad2: u16,
    pub reserved: [u64; 7],
}

#[repr(C)]
pub struct TopologyMask {
    pub gt_id: u16,
    pub kind: u16,
    pub mask_bytes: u32,
    pub mask: u64,
}

impl TopologyMask {
    pub const DSS_GEOMETRY: u16 = 1;
    pub const DSS_COMPUTE: u16 = 2;
    pub const L3_BANK: u16 = 3;
    pub const SIMD16_EU_PER_DSS: u16 = 5;
}

#[repr(C)]
#[derive(Default)]
pub struct EngineCycles {
    pub engine: [u16; 4],
    pub clock_id: i32,
    pub width: u32,
    pub engine_cycles: u64,
    pub cpu_timestamp: u64,
    pub cpu_delta: u64,
}
