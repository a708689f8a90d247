//! The types of `ptix.h` for memory, and for what Intel's records leave out.

use super::{
    PTI_MAX_DEVICE_UUID_SIZE, PTI_MAX_PCI_ADDRESS_SIZE, pti_backend_ctx_t, pti_device_handle_t,
    pti_view_record_base, raw_pti_view_memory_type, raw_ptix_memory_action,
};
use std::ffi::c_char;

/// The view of allocations and frees, and the `_view_kind` of a `ptix_view_record_memory`.
pub const PTIX_VIEW_MEMORY: u32 = 0x10005;
/// The view and `_view_kind` of a `ptix_view_record_kernel_properties`.
pub const PTIX_VIEW_KERNEL_PROPERTIES: u32 = 0x10006;
/// The view and `_view_kind` of a `ptix_view_record_kernel_name`.
pub const PTIX_VIEW_KERNEL_NAME: u32 = 0x10007;
/// The view and `_view_kind` of a `ptix_view_record_executing_device`.
pub const PTIX_VIEW_EXECUTING_DEVICE: u32 = 0x10008;
/// While this is on, the client gets no call or wait record of a poll: a wait with a timeout of 0,
/// `zeEventQueryStatus` or `zeFenceQueryStatus`. A quick run of polls that ends in success gives one
/// wait record.
pub const PTIX_VIEW_SKIP_POLLS: u32 = 0x10009;

c_enum! {
    /// What happened to memory.
    #[repr(C)]
    pub enum ptix_memory_action {
        PTIX_MEMORY_ALLOCATE = 1,
        PTIX_MEMORY_FREE = 2,
        PTIX_MEMORY_FORCE_UINT32 = 0x7fffffff,
    }
}

/// An allocation or a free that the driver has accepted. A free has no size, type or device.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_view_record_memory {
    /// Holds `PTIX_VIEW_MEMORY`.
    pub _view_kind: pti_view_record_base,
    pub _action: raw_ptix_memory_action,
    pub _memory_type: raw_pti_view_memory_type,
    /// The Level Zero function.
    pub _api_id: u32,
    pub _thread_id: u32,
    pub _correlation_id: u32,
    /// The end of an allocating call, or the start of a freeing one.
    pub _timestamp: u64,
    /// For physical memory, its handle.
    pub _address: u64,
    pub _bytes: u64,
    pub _context_handle: pti_backend_ctx_t,
    /// Null for memory that belongs to no device.
    pub _device_handle: pti_device_handle_t,
    pub _pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    pub _device_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
}

/// What the compiler made of the kernel whose record comes next. Zero means none, or that the driver
/// does not tell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_view_record_kernel_properties {
    /// Holds `PTIX_VIEW_KERNEL_PROPERTIES`.
    pub _view_kind: pti_view_record_base,
    /// Work-items in one hardware thread.
    pub _simd_width: u32,
    /// The `_kernel_id` of the kernel's record.
    pub _kernel_id: u64,
    pub _private_bytes: u32,
    /// Registers that did not fit, and live in memory.
    pub _spill_bytes: u32,
    /// Shared local memory of one group, when the library first saw the kernel launched.
    pub _local_bytes: u32,
    /// Registers of one hardware thread.
    pub _registers: u32,
}

/// A kernel of the `zeModuleCreate` or `zeKernelCreate` whose record follows. A module has one of
/// these for each of its kernels.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_view_record_kernel_name {
    /// Holds `PTIX_VIEW_KERNEL_NAME`.
    pub _view_kind: pti_view_record_base,
    pub _correlation_id: u32,
    /// The same string as in the records of the kernel's runs.
    pub _name: *const c_char,
}

/// The device and engine that ran the copy, fill or barrier whose record comes next.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ptix_view_record_executing_device {
    /// Holds `PTIX_VIEW_EXECUTING_DEVICE`.
    pub _view_kind: pti_view_record_base,
    pub _correlation_id: u32,
    pub _engine_ordinal: u32,
    pub _engine_index: u32,
    pub _device_handle: pti_device_handle_t,
    pub _pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    pub _device_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
}
