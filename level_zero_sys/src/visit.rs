//! Intel's `ZE_extension_command_visit`, which the Level Zero headers do not declare.
//! Its functions come from `zeDriverGetExtensionFunctionAddress`.

use crate::*;
use std::ffi::{CStr, c_char, c_void};

pub const ZE_COMMAND_VISIT_EXT_NAME: &CStr = c"ZE_extension_command_visit";
pub const ZEX_STRUCTURE_TYPE_CONCRETE_VISITOR_EXT_DESC: ze_structure_type_t = 0x0003_0031;
pub const ZEX_STRUCTURE_TYPE_VISIT_EXT_DESC: ze_structure_type_t = 0x0003_0032;
/// A regular list can be visited only if it was created with this flag.
pub const ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING: ze_command_list_flags_t = 1 << 6;
pub const ZE_VISIT_EXT_DEFAULT_OP_IGNORE: u32 = 0;
pub const ZE_VISIT_EXT_DEFAULT_OP_REAPPEND: u32 = 1;

pub type ze_visit_hook_t = Option<
    unsafe extern "C" fn(
        name: *const c_char,
        user_data: *mut c_void,
        wait_count: *mut u32,
        waits: *mut *mut ze_event_handle_t,
        signal: *mut ze_event_handle_t,
    ),
>;

#[repr(C)]
pub struct ze_visit_ext_desc_t {
    pub stype: ze_structure_type_t,
    /// A chain of [`ze_concrete_visitor_ext_desc_t`].
    pub pNext: *const c_void,
    pub userData: *mut c_void,
    pub reappendTargetCmdList: ze_command_list_handle_t,
    pub beforeDefaultOpClb: ze_visit_hook_t,
    pub defaultOp: u32,
    pub afterDefaultOpClb: ze_visit_hook_t,
}

impl Default for ze_visit_ext_desc_t {
    /// A visit that does nothing.
    fn default() -> Self {
        Self {
            stype: ZEX_STRUCTURE_TYPE_VISIT_EXT_DESC,
            pNext: std::ptr::null(),
            userData: std::ptr::null_mut(),
            reappendTargetCmdList: std::ptr::null_mut(),
            beforeDefaultOpClb: None,
            defaultOp: ZE_VISIT_EXT_DEFAULT_OP_IGNORE,
            afterDefaultOpClb: None,
        }
    }
}

#[repr(C)]
pub struct ze_concrete_visitor_ext_desc_t {
    pub stype: ze_structure_type_t,
    pub pNext: *const c_void,
    pub fname: *const c_char,
    /// Takes the named function's parameters, then the user data.
    pub callback: *mut c_void,
}

/// `zeCommandListVisitExt`.
pub type ze_pfnCommandListVisitExt_t =
    unsafe extern "C" fn(ze_command_list_handle_t, *const ze_visit_ext_desc_t) -> ze_result_t;
/// `zeGraphVisitExt`.
pub type ze_pfnGraphVisitExt_t =
    unsafe extern "C" fn(ze_graph_handle_t, *const ze_visit_ext_desc_t) -> ze_result_t;
