//! The types of `pti_view.h`.

use super::*;
use std::ffi::c_char;

/// Bytes in the text of a PCI address, with its terminator.
pub const PTI_MAX_PCI_ADDRESS_SIZE: usize = 16;

/// The SYCL queue id of an operation that no SYCL queue submitted.
pub const PTI_INVALID_QUEUE_ID: u64 = 0xffff_ffff_ffff_fffe;

/// Gives the library an empty buffer: at least 192 bytes, aligned to 8.
pub type pti_fptr_buffer_requested =
    Option<unsafe extern "C" fn(buffer_ptr: *mut *mut u8, buffer_size_in_bytes: *mut usize)>;

/// Takes a buffer back. Its first `used_bytes` hold records; there may be none.
pub type pti_fptr_buffer_completed =
    Option<unsafe extern "C" fn(buffer: *mut u8, buffer_size_in_bytes: usize, used_bytes: usize)>;

/// Reads the program's own clock, in nanoseconds.
pub type pti_fptr_get_timestamp = Option<unsafe extern "C" fn() -> u64>;

c_enum! {
    /// A family of records, enabled and disabled as a whole. Each names the struct it is read as.
    #[repr(C)]
    pub enum pti_view_kind {
        PTI_VIEW_INVALID = 0,
        /// `pti_view_record_kernel_v2`
        PTI_VIEW_DEVICE_GPU_KERNEL = 1,
        /// Cannot be enabled.
        PTI_VIEW_DEVICE_CPU_KERNEL = 2,
        /// `pti_view_record_api`, for Level Zero calls
        PTI_VIEW_DRIVER_API = 3,
        /// Cannot be enabled.
        PTI_VIEW_RESERVED = 4,
        /// `pti_view_record_overhead`
        PTI_VIEW_COLLECTION_OVERHEAD = 5,
        /// `pti_view_record_api`, for SYCL runtime calls
        PTI_VIEW_RUNTIME_API = 6,
        /// `pti_view_record_external_correlation`
        PTI_VIEW_EXTERNAL_CORRELATION = 7,
        /// `pti_view_record_memory_copy_v2`
        PTI_VIEW_DEVICE_GPU_MEM_COPY = 8,
        /// `pti_view_record_memory_fill_v2`
        PTI_VIEW_DEVICE_GPU_MEM_FILL = 9,
        /// `pti_view_record_memory_copy_p2p_v2`
        PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P = 10,
        /// `pti_view_record_synchronization`
        PTI_VIEW_DEVICE_SYNCHRONIZATION = 11,
        /// `pti_view_record_comms`
        PTI_VIEW_COMMUNICATION = 12,
        PTI_VIEW_KIND_FORCE_UINT32 = 0x7fffffff,
    }
}

c_enum! {
    /// Who waited for what: a barrier on the device, or the host for some object.
    #[repr(C)]
    pub enum pti_view_synchronization_type {
        PTI_VIEW_SYNCHRONIZATION_TYPE_UNKNOWN = 0,
        PTI_VIEW_SYNCHRONIZATION_TYPE_GPU_BARRIER_EXECUTION = 1,
        PTI_VIEW_SYNCHRONIZATION_TYPE_GPU_BARRIER_MEMORY = 2,
        PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_FENCE = 3,
        PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_EVENT = 4,
        PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_COMMAND_LIST = 5,
        PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_COMMAND_QUEUE = 6,
        PTI_VIEW_SYNCHRONIZATION_TYPE_HOST_DEVICE = 7,
        PTI_VIEW_SYNCHRONIZATION_TYPE_FORCE_UINT32 = 0x7fffffff,
    }
}

c_enum! {
    /// Where an allocation lives.
    #[repr(C)]
    pub enum pti_view_memory_type {
        /// Host memory that the driver did not allocate.
        PTI_VIEW_MEMORY_TYPE_MEMORY = 0,
        /// Host memory that the driver allocated or imported.
        PTI_VIEW_MEMORY_TYPE_HOST = 1,
        PTI_VIEW_MEMORY_TYPE_DEVICE = 2,
        /// Memory that migrates between host and device.
        PTI_VIEW_MEMORY_TYPE_SHARED = 3,
        PTI_VIEW_MEMORY_TYPE_FORCE_UINT32 = 0x7fffffff,
    }
}

c_enum! {
    /// The direction of a copy: four times the source's `pti_view_memory_type` plus the destination's.
    #[repr(C)]
    pub enum pti_view_memcpy_type {
        PTI_VIEW_MEMCPY_TYPE_M2M = 0,
        PTI_VIEW_MEMCPY_TYPE_M2H = 1,
        PTI_VIEW_MEMCPY_TYPE_M2D = 2,
        PTI_VIEW_MEMCPY_TYPE_M2S = 3,
        PTI_VIEW_MEMCPY_TYPE_H2M = 4,
        PTI_VIEW_MEMCPY_TYPE_H2H = 5,
        PTI_VIEW_MEMCPY_TYPE_H2D = 6,
        PTI_VIEW_MEMCPY_TYPE_H2S = 7,
        PTI_VIEW_MEMCPY_TYPE_D2M = 8,
        PTI_VIEW_MEMCPY_TYPE_D2H = 9,
        PTI_VIEW_MEMCPY_TYPE_D2D = 10,
        PTI_VIEW_MEMCPY_TYPE_D2S = 11,
        PTI_VIEW_MEMCPY_TYPE_S2M = 12,
        PTI_VIEW_MEMCPY_TYPE_S2H = 13,
        PTI_VIEW_MEMCPY_TYPE_S2D = 14,
        PTI_VIEW_MEMCPY_TYPE_S2S = 15,
        PTI_VIEW_MEMCPY_TYPE_FORCE_UINT32 = 0x7fffffff,
    }
}

c_enum! {
    /// Picks one of a thread's independent stacks of external ids.
    #[repr(C)]
    pub enum pti_view_external_kind {
        PTI_VIEW_EXTERNAL_KIND_INVALID = 0,
        PTI_VIEW_EXTERNAL_KIND_UNKNOWN = 1,
        PTI_VIEW_EXTERNAL_KIND_CUSTOM_0 = 2,
        PTI_VIEW_EXTERNAL_KIND_CUSTOM_1 = 3,
        PTI_VIEW_EXTERNAL_KIND_CUSTOM_2 = 4,
        PTI_VIEW_EXTERNAL_KIND_CUSTOM_3 = 5,
        PTI_VIEW_EXTERNAL_KIND_FORCE_UINT32 = 0x7fffffff,
    }
}

c_enum! {
    /// What the tracer spent its own time on.
    #[repr(C)]
    pub enum pti_view_overhead_kind {
        PTI_VIEW_OVERHEAD_KIND_INVALID = 0,
        PTI_VIEW_OVERHEAD_KIND_UNKNOWN = 1,
        PTI_VIEW_OVERHEAD_KIND_RESOURCE = 2,
        PTI_VIEW_OVERHEAD_KIND_BUFFER_FLUSH = 3,
        PTI_VIEW_OVERHEAD_KIND_DRIVER = 4,
        PTI_VIEW_OVERHEAD_KIND_TIME = 5,
        PTI_VIEW_OVERHEAD_KIND_FORCE_UINT32 = 0x7fffffff,
    }
}

c_enum! {
    /// The API that a function id belongs to.
    #[repr(C)]
    pub enum pti_api_group_id {
        PTI_API_GROUP_RESERVED = 0,
        /// Ids are `pti_api_id_driver_levelzero` values.
        PTI_API_GROUP_LEVELZERO = 1,
        /// Not implemented.
        PTI_API_GROUP_OPENCL = 2,
        /// Ids are `pti_api_id_runtime_sycl` values.
        PTI_API_GROUP_SYCL = 3,
        /// A launch that bypassed SYCL, with a Level Zero id. Only for programs built against 0.x.
        PTI_API_GROUP_HYBRID_SYCL_LEVELZERO = 4,
        PTI_API_GROUP_HYBRID_SYCL_OPENCL = 5,
        /// In a filter: every group.
        PTI_API_GROUP_ALL = 0x7fffffff,
    }
}

c_enum! {
    /// A set of functions that a filter switches together.
    #[repr(C)]
    pub enum pti_api_class {
        PTI_API_CLASS_RESERVED = 0,
        /// Calls that put kernels, copies and fills on a device.
        PTI_API_CLASS_GPU_OPERATION_CORE = 1,
        /// Calls in which the host waits for a device.
        PTI_API_CLASS_HOST_OPERATION_SYNCHRONIZATION = 2,
        PTI_API_CLASS_ALL = 0x7fffffff,
    }
}

/// The start of every record. Its kind says which struct to cast to.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_base {
    pub _view_kind: raw_pti_view_kind,
}

/// One run of a kernel, as read before ABI 1.0: a prefix of `pti_view_record_kernel_v2`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_kernel {
    pub _view_kind: pti_view_record_base,
    pub _queue_handle: pti_backend_queue_t,
    pub _context_handle: pti_backend_ctx_t,
    pub _name: *const c_char,
    pub _source_file_name: *const c_char,
    pub _source_line_number: u64,
    pub _kernel_id: u64,
    pub _correlation_id: u32,
    pub _thread_id: u32,
    pub _pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    pub _device_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    pub _append_timestamp: u64,
    pub _start_timestamp: u64,
    pub _end_timestamp: u64,
    pub _submit_timestamp: u64,
    pub _sycl_task_begin_timestamp: u64,
    pub _sycl_enqk_begin_timestamp: u64,
    pub _sycl_node_id: u64,
    pub _sycl_queue_id: u64,
    pub _sycl_invocation_id: u32,
}

/// One run of a kernel. Times are nanoseconds on the clock of `ptiViewGetTimestamp`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_kernel_v2 {
    pub _view_kind: pti_view_record_base,
    /// The queue or immediate list that ran it.
    pub _queue_handle: pti_backend_queue_t,
    pub _context_handle: pti_backend_ctx_t,
    /// Owned by the library; stays valid after the buffer is freed.
    pub _name: *const c_char,
    /// Empty, never null, if unknown.
    pub _source_file_name: *const c_char,
    /// 0 if unknown.
    pub _source_line_number: u64,
    /// Unique to the append; repeated runs of a command list share it.
    pub _kernel_id: u64,
    /// Shared by all records that stem from the same call.
    pub _correlation_id: u32,
    /// The system's id of the thread that made the call.
    pub _thread_id: u32,
    /// `domain:bus:device.function`, in hexadecimal.
    pub _pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    /// As Level Zero and SYCL report it.
    pub _device_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    /// When it was added to a command list.
    pub _append_timestamp: u64,
    /// When the device began it.
    pub _start_timestamp: u64,
    /// When the device finished it.
    pub _end_timestamp: u64,
    /// When its list was handed to the device.
    pub _submit_timestamp: u64,
    /// The same as `_sycl_enqk_begin_timestamp`; 0 without SYCL.
    pub _sycl_task_begin_timestamp: u64,
    /// When SYCL began to enqueue the kernel; 0 without SYCL.
    pub _sycl_enqk_begin_timestamp: u64,
    /// An id for this SYCL kernel and source line; 0 without SYCL.
    pub _sycl_node_id: u64,
    /// `PTI_INVALID_QUEUE_ID` without SYCL.
    pub _sycl_queue_id: u64,
    /// Which run of that node it is, from 1; 0 without SYCL.
    pub _sycl_invocation_id: u32,
    pub _device_handle: pti_device_handle_t,
    /// The queue group of the engine that ran it.
    pub _engine_ordinal: u32,
    /// The engine's place in its group.
    pub _engine_index: u32,
}

/// A barrier on the device, or a wait by the host. Handles that do not apply are null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_synchronization {
    pub _view_kind: pti_view_record_base,
    pub _synch_type: raw_pti_view_synchronization_type,
    pub _context_handle: pti_backend_ctx_t,
    /// The queue or immediate list that ran it.
    pub _queue_handle: pti_backend_queue_t,
    /// The event that the host waited for.
    pub _event_handle: pti_backend_evt_t,
    /// On the device for a barrier, and on the host for a wait.
    pub _start_timestamp: u64,
    /// The same.
    pub _end_timestamp: u64,
    /// The system's id of the thread that made the call.
    pub _thread_id: u32,
    /// Shared by all records that stem from the same call.
    pub _correlation_id: u32,
    /// How many events a barrier waited for.
    pub _number_wait_events: u32,
    /// The call's own result, such as a `ze_result_t`.
    pub _return_code: u32,
    /// `ptiViewGetApiIdName` gives the function's name.
    pub _api_id: u32,
    pub _api_group: raw_pti_api_group_id,
}

/// One copy, as read before ABI 1.0: a prefix of `pti_view_record_memory_copy_v2`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_memory_copy {
    pub _view_kind: pti_view_record_base,
    pub _memcpy_type: raw_pti_view_memcpy_type,
    pub _mem_src: raw_pti_view_memory_type,
    pub _mem_dst: raw_pti_view_memory_type,
    pub _queue_handle: pti_backend_queue_t,
    pub _context_handle: pti_backend_ctx_t,
    pub _name: *const c_char,
    pub _pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    pub _device_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    pub _mem_op_id: u64,
    pub _correlation_id: u32,
    pub _thread_id: u32,
    pub _append_timestamp: u64,
    pub _start_timestamp: u64,
    pub _end_timestamp: u64,
    pub _submit_timestamp: u64,
    pub _bytes: u64,
    pub _sycl_queue_id: u64,
}

/// One copy, other than between peer devices.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_memory_copy_v2 {
    pub _view_kind: pti_view_record_base,
    pub _memcpy_type: raw_pti_view_memcpy_type,
    /// The source's type.
    pub _mem_src: raw_pti_view_memory_type,
    /// The destination's type.
    pub _mem_dst: raw_pti_view_memory_type,
    /// The queue or immediate list that ran it.
    pub _queue_handle: pti_backend_queue_t,
    pub _context_handle: pti_backend_ctx_t,
    /// Owned by the library; stays valid after the buffer is freed.
    pub _name: *const c_char,
    /// `domain:bus:device.function`, in hexadecimal.
    pub _pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    /// As Level Zero and SYCL report it.
    pub _device_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    /// Unique to the append; repeated runs of a command list share it.
    pub _mem_op_id: u64,
    /// Shared by all records that stem from the same call.
    pub _correlation_id: u32,
    /// The system's id of the thread that made the call.
    pub _thread_id: u32,
    /// When it was added to a command list.
    pub _append_timestamp: u64,
    /// When the device began it.
    pub _start_timestamp: u64,
    /// When the device finished it.
    pub _end_timestamp: u64,
    /// When its list was handed to the device.
    pub _submit_timestamp: u64,
    /// How many bytes were written.
    pub _bytes: u64,
    /// `PTI_INVALID_QUEUE_ID` without SYCL.
    pub _sycl_queue_id: u64,
    pub _device_handle: pti_device_handle_t,
    /// The queue group of the engine that ran it.
    pub _engine_ordinal: u32,
    /// The engine's place in its group.
    pub _engine_index: u32,
}

/// One peer copy, as read before ABI 1.0: a prefix of `pti_view_record_memory_copy_p2p_v2`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_memory_copy_p2p {
    pub _view_kind: pti_view_record_base,
    pub _memcpy_type: raw_pti_view_memcpy_type,
    pub _mem_src: raw_pti_view_memory_type,
    pub _mem_dst: raw_pti_view_memory_type,
    pub _queue_handle: pti_backend_queue_t,
    pub _context_handle: pti_backend_ctx_t,
    pub _name: *const c_char,
    pub _src_pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    pub _dst_pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    pub _src_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    pub _dst_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    pub _mem_op_id: u64,
    pub _correlation_id: u32,
    pub _thread_id: u32,
    pub _append_timestamp: u64,
    pub _start_timestamp: u64,
    pub _end_timestamp: u64,
    pub _submit_timestamp: u64,
    pub _bytes: u64,
    pub _sycl_queue_id: u64,
}

/// One copy between two devices that can reach each other's memory.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_memory_copy_p2p_v2 {
    pub _view_kind: pti_view_record_base,
    pub _memcpy_type: raw_pti_view_memcpy_type,
    /// The source's type.
    pub _mem_src: raw_pti_view_memory_type,
    /// The destination's type.
    pub _mem_dst: raw_pti_view_memory_type,
    /// The queue or immediate list that ran it.
    pub _queue_handle: pti_backend_queue_t,
    pub _context_handle: pti_backend_ctx_t,
    /// Owned by the library; stays valid after the buffer is freed.
    pub _name: *const c_char,
    pub _src_pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    pub _dst_pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    pub _src_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    pub _dst_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    /// Unique to the append; repeated runs of a command list share it.
    pub _mem_op_id: u64,
    /// Shared by all records that stem from the same call.
    pub _correlation_id: u32,
    /// The system's id of the thread that made the call.
    pub _thread_id: u32,
    /// When it was added to a command list.
    pub _append_timestamp: u64,
    /// When the device began it.
    pub _start_timestamp: u64,
    /// When the device finished it.
    pub _end_timestamp: u64,
    /// When its list was handed to the device.
    pub _submit_timestamp: u64,
    /// How many bytes were written.
    pub _bytes: u64,
    /// `PTI_INVALID_QUEUE_ID` without SYCL.
    pub _sycl_queue_id: u64,
    pub _src_device_handle: pti_device_handle_t,
    pub _dst_device_handle: pti_device_handle_t,
    /// The queue group of the engine that ran it.
    pub _engine_ordinal: u32,
    /// The engine's place in its group.
    pub _engine_index: u32,
}

/// One fill, as read before ABI 1.0: a prefix of `pti_view_record_memory_fill_v2`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_memory_fill {
    pub _view_kind: pti_view_record_base,
    pub _mem_type: raw_pti_view_memory_type,
    pub _queue_handle: pti_backend_queue_t,
    pub _context_handle: pti_backend_ctx_t,
    pub _name: *const c_char,
    pub _pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    pub _device_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    pub _mem_op_id: u64,
    pub _correlation_id: u32,
    pub _thread_id: u32,
    pub _append_timestamp: u64,
    pub _start_timestamp: u64,
    pub _end_timestamp: u64,
    pub _submit_timestamp: u64,
    pub _bytes: u64,
    pub _value_for_set: u64,
    pub _sycl_queue_id: u64,
}

/// One fill of memory with a pattern.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_memory_fill_v2 {
    pub _view_kind: pti_view_record_base,
    /// The destination's type.
    pub _mem_type: raw_pti_view_memory_type,
    /// The queue or immediate list that ran it.
    pub _queue_handle: pti_backend_queue_t,
    pub _context_handle: pti_backend_ctx_t,
    /// Owned by the library; stays valid after the buffer is freed.
    pub _name: *const c_char,
    /// `domain:bus:device.function`, in hexadecimal.
    pub _pci_address: [c_char; PTI_MAX_PCI_ADDRESS_SIZE],
    /// As Level Zero and SYCL report it.
    pub _device_uuid: [u8; PTI_MAX_DEVICE_UUID_SIZE],
    /// Unique to the append; repeated runs of a command list share it.
    pub _mem_op_id: u64,
    /// Shared by all records that stem from the same call.
    pub _correlation_id: u32,
    /// The system's id of the thread that made the call.
    pub _thread_id: u32,
    /// When it was added to a command list.
    pub _append_timestamp: u64,
    /// When the device began it.
    pub _start_timestamp: u64,
    /// When the device finished it.
    pub _end_timestamp: u64,
    /// When its list was handed to the device.
    pub _submit_timestamp: u64,
    /// How many bytes were written.
    pub _bytes: u64,
    /// The first eight bytes of the pattern.
    pub _value_for_set: u64,
    /// `PTI_INVALID_QUEUE_ID` without SYCL.
    pub _sycl_queue_id: u64,
    pub _device_handle: pti_device_handle_t,
    /// The queue group of the engine that ran it.
    pub _engine_ordinal: u32,
    /// The engine's place in its group.
    pub _engine_index: u32,
}

/// Ties one of the program's own ids to the API record that follows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_external_correlation {
    pub _view_kind: pti_view_record_base,
    /// Shared by all records that stem from the same call.
    pub _correlation_id: u32,
    /// The top of the thread's stack of this kind.
    pub _external_id: u64,
    pub _external_kind: raw_pti_view_external_kind,
}

/// Time that the tracer itself took.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_overhead {
    pub _view_kind: pti_view_record_base,
    pub _overhead_start_timestamp_ns: u64,
    pub _overhead_end_timestamp_ns: u64,
    pub _overhead_thread_id: u32,
    /// `ptiViewGetApiIdName` gives the function's name.
    pub _api_id: u32,
    /// Always 1: each driver call has its own record.
    pub _overhead_count: u64,
    /// The end minus the start.
    pub _overhead_duration_ns: u64,
    /// Always `PTI_VIEW_OVERHEAD_KIND_TIME`.
    pub _overhead_kind: raw_pti_view_overhead_kind,
}

/// One call of a driver or runtime function.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_api {
    pub _view_kind: pti_view_record_base,
    /// When the call began.
    pub _start_timestamp: u64,
    /// When it returned.
    pub _end_timestamp: u64,
    pub _api_group: raw_pti_api_group_id,
    /// `ptiViewGetApiIdName` gives the function's name.
    pub _api_id: u32,
    pub _process_id: u32,
    /// The system's id of the thread that made the call.
    pub _thread_id: u32,
    /// Shared by all records that stem from the same call.
    pub _correlation_id: u32,
    /// The call's own result, such as a `ze_result_t`.
    pub _return_code: u32,
}

/// One collective operation of oneCCL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_view_record_comms {
    pub _view_kind: pti_view_record_base,
    /// When the call began.
    pub _start_timestamp: u64,
    /// When it returned.
    pub _end_timestamp: u64,
    pub _process_id: u32,
    /// The system's id of the thread that made the call.
    pub _thread_id: u32,
    /// As oneCCL reports it; 0 if it does not.
    pub _send_size: u64,
    /// As oneCCL reports it; 0 if it does not.
    pub _recv_size: u64,
    /// As oneCCL reports it; 0 if it does not.
    pub _communicator_id: u64,
    /// Owned by the library; stays valid after the buffer is freed.
    pub _name: *const c_char,
}
