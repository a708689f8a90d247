//! Intel's extension of `zeKernelGetProperties`, which the Level Zero headers do not declare.

use crate::ze_structure_type_t;
use std::ffi::c_void;

pub const ZEX_STRUCTURE_KERNEL_REGISTER_FILE_SIZE_EXP: ze_structure_type_t = 0x0003_0012;

#[repr(C)]
pub struct zex_kernel_register_file_size_exp_t {
    pub stype: ze_structure_type_t,
    pub pNext: *const c_void,
    /// The registers of one hardware thread.
    pub registerFileSize: u32,
}
