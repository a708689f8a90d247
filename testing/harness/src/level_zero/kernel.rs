//! Kernels that do nothing, under any name.

use super::Gpu;
use crate::{ze_get, ze_ok};
use level_zero_sys::*;
use std::ffi::CString;
use std::ptr::null_mut;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    handle: usize,
    module: usize,
}

/// A valid SPIR-V module with one entry point, which has no parameters and returns at once.
pub fn empty_kernel_spirv(name: &str) -> Vec<u32> {
    spirv_with_parameters(name, 0)
}

fn spirv_with_parameters(name: &str, count: u32) -> Vec<u32> {
    let (void, signature, function, label, word, first_parameter) = (1, 2, 3, 4, 5, 6);
    let id_bound = first_parameter + count;
    let mut text = name.as_bytes().to_vec();
    text.resize((name.len() / 4 + 1) * 4, 0);
    let mut entry_point = vec![6, function];
    entry_point.extend(text.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
    let types = [vec![signature, void], vec![word; count as usize]].concat();
    let head: [(u32, &[u32]); 8] = [
        (17, &[4]),                            // OpCapability Addresses
        (17, &[6]),                            // OpCapability Kernel
        (14, &[2, 2]),                         // OpMemoryModel Physical64 OpenCL
        (15, &entry_point),                    // OpEntryPoint Kernel
        (19, &[void]),                         // OpTypeVoid
        (21, &[word, 32, 0]),                  // OpTypeInt
        (33, &types),                          // OpTypeFunction
        (54, &[void, function, 0, signature]), // OpFunction
    ];
    let parameters: Vec<_> = (first_parameter..id_bound).map(|id| [word, id]).collect();
    let parameters = parameters.iter().map(|operands| (55, &operands[..])); // OpFunctionParameter
    let body: [(u32, &[u32]); 3] = [
        (248, &[label]), // OpLabel
        (253, &[]),      // OpReturn
        (56, &[]),       // OpFunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x0001_0000, 0, id_bound, 0];
    for (opcode, operands) in head.into_iter().chain(parameters).chain(body) {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    words
}

impl Gpu {
    /// An empty kernel in a module of its own.
    pub fn kernel(self, name: &str) -> Kernel {
        self.kernel_with_parameters(name, 0)
    }

    /// The same with `count` parameters, each a 32-bit integer.
    pub fn kernel_with_parameters(self, name: &str, count: u32) -> Kernel {
        let spirv = spirv_with_parameters(name, count);
        let desc = ze_module_desc_t {
            stype: ZE_STRUCTURE_TYPE_MODULE_DESC,
            format: ZE_MODULE_FORMAT_IL_SPIRV,
            inputSize: size_of_val(spirv.as_slice()),
            pInputModule: spirv.as_ptr().cast(),
            pBuildFlags: c"".as_ptr(),
            ..Default::default()
        };
        let (context, device, mut module) = (self.context.raw(), self.device.raw(), null_mut());
        ze_ok!(zeModuleCreate(context, device, &desc, &mut module, null_mut()));
        let c_name = CString::new(name).expect("a kernel's name has no null byte");
        let desc = ze_kernel_desc_t {
            stype: ZE_STRUCTURE_TYPE_KERNEL_DESC,
            pKernelName: c_name.as_ptr(),
            ..Default::default()
        };
        let handle: ze_kernel_handle_t = ze_get!(zeKernelCreate(module, &desc));
        crate::device::name_kernel(self.driver(), handle, name);
        let kernel = Kernel { handle: handle as usize, module: module as usize };
        kernel.set_group_size([1, 1, 1]);
        kernel
    }
}

impl Kernel {
    pub fn raw(self) -> ze_kernel_handle_t {
        self.handle as _
    }

    pub fn set_group_size(self, [x, y, z]: [u32; 3]) {
        ze_ok!(zeKernelSetGroupSize(self.raw(), x, y, z));
    }

    /// Destroys its module too.
    pub fn destroy(self) {
        ze_ok!(zeKernelDestroy(self.raw()));
        ze_ok!(zeModuleDestroy(self.module as _));
    }
}
