//! Kernel code: reading SPIR-V, and running it on an OpenCL CPU runtime.

pub mod opencl;
pub mod spirv;

use crate::failure::misuse;
use smallvec::SmallVec;
use std::ffi::CStr;
use std::sync::Arc;

#[derive(Clone, Default)]
pub enum Argument {
    #[default]
    Unset,
    Pointer(usize),
    /// A size of local memory.
    Local(usize),
    Value(SmallVec<[u8; 32]>),
}

/// All that a launch takes from its kernel.
#[derive(Clone)]
pub struct KernelState {
    /// `None` when kernels are empty.
    pub code: Option<Arc<opencl::Kernel>>,
    pub arguments: Vec<Argument>,
    pub group_size: [u32; 3],
    pub offset: [u32; 3],
}

impl KernelState {
    pub fn run(&self, name: &CStr, groups: [u32; 3]) {
        // A program whose kernel silently did nothing would go on with wrong numbers.
        if let Some(code) = &self.code
            && !groups.contains(&0)
            && let Err(error) = code.run(self, groups)
        {
            misuse(format!("kernel {name:?} cannot run: {error}"));
        }
    }
}
