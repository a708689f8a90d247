//! The types of `pti_callback.h`.

use super::*;
use std::ffi::{c_char, c_void};

c_enum! {
    /// What a subscriber can be told about. Each names the struct that `cb_data` points to.
    #[repr(C)]
    pub enum pti_callback_domain {
        PTI_CB_DOMAIN_INVALID = 0,
        /// Around `zeContextCreate` and `zeContextCreateEx`; the context is given at exit.
        /// `pti_callback_gpu_op_data`, with no operations.
        PTI_CB_DOMAIN_DRIVER_CONTEXT_CREATED = 1,
        /// Around `zeModuleCreate`. `pti_callback_kernel_data`, with no kernel.
        PTI_CB_DOMAIN_DRIVER_MODULE_LOADED = 2,
        /// Around `zeModuleDestroy`. `pti_callback_kernel_data`, with no kernel.
        PTI_CB_DOMAIN_DRIVER_MODULE_UNLOADED = 3,
        /// Around the append of a kernel, copy, fill or barrier. `pti_callback_gpu_op_data`.
        PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_APPENDED = 4,
        /// Around a call that hands operations to a device: an append to an immediate list, or the
        /// execution of lists or a graph. `pti_callback_gpu_op_data`.
        PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_DISPATCHED = 5,
        /// When operations are found to have finished; exit only. `pti_callback_gpu_op_data`.
        PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_COMPLETED = 6,
        /// Around a host wait. `pti_callback_gpu_op_data`, with no operations.
        PTI_CB_DOMAIN_DRIVER_HOST_SYNCHRONIZATION = 7,
        /// Around `zeKernelCreate`. `pti_callback_kernel_data`.
        PTI_CB_DOMAIN_DRIVER_KERNEL_CREATED = 8,
        /// Around `zeKernelDestroy`. `pti_callback_kernel_data`.
        PTI_CB_DOMAIN_DRIVER_KERNEL_DESTROYED = 9,
        /// Around every Level Zero call. `pti_callback_gpu_op_data`.
        PTI_CB_DOMAIN_DRIVER_API = 1023,
        /// On the library's thread, when it starts and stops working. `pti_internal_callback_data`.
        PTI_CB_DOMAIN_INTERNAL_THREADS = 1024,
        /// When records have been lost. `pti_internal_callback_data`.
        PTI_CB_DOMAIN_INTERNAL_EVENT = 1025,
        PTI_CB_DOMAIN_MAX = 0x7fffffff,
    }
}

c_enum! {
    /// The moment of a callback.
    #[repr(C)]
    pub enum pti_callback_phase {
        PTI_CB_PHASE_INVALID = 0,
        PTI_CB_PHASE_API_ENTER = 1,
        PTI_CB_PHASE_API_EXIT = 2,
        PTI_CB_PHASE_INTERNAL_THREAD_START = 3,
        PTI_CB_PHASE_INTERNAL_THREAD_END = 4,
        PTI_CB_PHASE_INTERNAL_EVENT = 5,
        PTI_CB_PHASE_MAX = 0x7fffffff,
    }
}

c_enum! {
    /// The kind of a command list. A regular one is reported as unknown.
    #[repr(C)]
    pub enum pti_backend_command_list_type {
        PTI_BACKEND_COMMAND_LIST_TYPE_UNKNOWN = 1,
        PTI_BACKEND_COMMAND_LIST_TYPE_IMMEDIATE = 2,
        PTI_BACKEND_COMMAND_LIST_TYPE_MUTABLE = 4,
        PTI_BACKEND_COMMAND_LIST_TYPE_MAX = 0x7fffffff,
    }
}

c_enum! {
    /// How serious an internal event is.
    #[repr(C)]
    pub enum pti_internal_event_type {
        PTI_INTERNAL_EVENT_TYPE_INFO = 0,
        PTI_INTERNAL_EVENT_TYPE_WARNING = 1,
        PTI_INTERNAL_EVENT_TYPE_CRITICAL = 2,
        PTI_INTERNAL_EVENT_TYPE_MAX = 0x7fffffff,
    }
}

c_enum! {
    /// The kind of an operation. A barrier is "other".
    #[repr(C)]
    pub enum pti_gpu_operation_kind {
        PTI_GPU_OPERATION_KIND_INVALID = 0,
        PTI_GPU_OPERATION_KIND_KERNEL = 1,
        PTI_GPU_OPERATION_KIND_MEMORY = 2,
        PTI_GPU_OPERATION_KIND_OTHER = 3,
        PTI_GPU_OPERATION_KIND_MAX = 0x7fffffff,
    }
}

/// One kernel, copy, fill or barrier.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_gpu_op_details {
    pub _operation_kind: raw_pti_gpu_operation_kind,
    /// The `_kernel_id` or `_mem_op_id` of its record.
    pub _operation_id: u64,
    /// Always 0.
    pub _kernel_handle: u64,
    /// The `_name` of its record. The string is never freed.
    pub _name: *const c_char,
}

/// A Level Zero call, and the operations that it concerns. Handles that do not apply are null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_callback_gpu_op_data {
    pub _domain: raw_pti_callback_domain,
    pub _cmd_list_properties: raw_pti_backend_command_list_type,
    pub _cmd_list_handle: pti_backend_command_list_t,
    /// The queue, or the list again if it is immediate.
    pub _queue_handle: pti_backend_queue_t,
    pub _device_handle: pti_device_handle_t,
    pub _phase: raw_pti_callback_phase,
    /// The driver's result at exit; 0 at enter.
    pub _return_code: u32,
    /// That of the call's records, in both phases.
    pub _correlation_id: u32,
    pub _operation_count: u32,
    /// An array of `_operation_count`.
    pub _operation_details: *mut pti_gpu_op_details,
}

/// A call that creates or destroys a kernel or module. Handles that are not known are null.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_callback_kernel_data {
    pub _domain: raw_pti_callback_domain,
    pub _phase: raw_pti_callback_phase,
    /// The driver's result at exit; 0 at enter.
    pub _return_code: u32,
    pub _correlation_id: u32,
    /// An opaque number that is the same at a kernel's creation and destruction.
    pub _kernel_handle: u64,
    pub _device_kernel_handle: pti_backend_kernel_t,
    pub _device_handle: pti_device_handle_t,
    pub _module_handle: pti_backend_module_t,
    /// At creation, the name that the program asked for, not demangled.
    pub _name: *const c_char,
}

/// Something that happened inside the library.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_internal_callback_data {
    pub _domain: raw_pti_callback_domain,
    pub _phase: raw_pti_callback_phase,
    /// The thread's id, or for an event its `pti_internal_event_type`.
    pub _detail: u32,
    pub _message: *const c_char,
}

pub struct _pti_callback_subscriber;

/// Names a subscription. No value is ever given out twice.
pub type pti_callback_subscriber_handle = *mut _pti_callback_subscriber;

/// `cb_data` is valid until the function returns. `*instance_user_data` is null at enter, and at
/// exit holds what this subscriber stored there for the same call and domain.
pub type pti_callback_function = Option<
    unsafe extern "C" fn(
        domain: raw_pti_callback_domain,
        driver_api_group_id: raw_pti_api_group_id,
        driver_api_id: u32,
        backend_context: pti_backend_ctx_t,
        cb_data: *mut c_void,
        global_user_data: *mut c_void,
        instance_user_data: *mut *mut c_void,
    ),
>;
