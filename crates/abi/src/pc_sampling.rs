//! The types of `pti_pc_sampling.h`.

use super::pti_device_handle_t;
use std::ffi::c_char;

pub struct _pti_pc_sampling_handle_t;

/// The process's one sampling session, from `ptiPcSamplingEnable` to `ptiPcSamplingDisable`.
pub type pti_pc_sampling_handle_t = *mut _pti_pc_sampling_handle_t;

/// A state in which a sample can find a hardware thread. Running counts as one.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_pc_sampling_stall_reason_info_t {
    pub _struct_size: usize,
    pub _name: *const c_char,
    pub _description: *const c_char,
}

/// A place in a source file.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_pc_sampling_source_info_t {
    pub _file_path: *const c_char,
    pub _file_line: u64,
}

/// An instruction that has samples.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_pc_sampling_instruction_t {
    /// Bytes from the start of the kernel's code.
    pub _instruction_offset: u64,
    /// Always null.
    pub _source_info: *mut pti_pc_sampling_source_info_t,
}

/// A kernel that has samples.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_pc_sampling_kernel_info_t {
    /// Set by the caller to this structure's size.
    pub _struct_size: usize,
    pub _device: pti_device_handle_t,
    pub _kernel_handle: u64,
    pub _kernel_name: *const c_char,
    /// How many stall reasons there are.
    pub _reason_count: usize,
    /// The room that `ptiPcSamplingGetSamplesPerInstruction` needs for instructions.
    pub _instructions_with_samples_count: usize,
    /// Set by the caller: null, or room for the kernel's sum for each stall reason.
    pub _aggregated_samples: *mut u64,
}

/// The totals of a device, over the samples that fell into a known kernel.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct pti_pc_sampling_device_status_t {
    /// Set by the caller to this structure's size.
    pub _struct_size: usize,
    pub _device: pti_device_handle_t,
    /// 1 if any samples were lost.
    pub _samples_dropped: u32,
    pub _total_sample_count: u64,
    /// Instructions that have samples.
    pub _total_pc_count: u64,
}
