//! Modules, and kernels that take an array of words and a number.

use super::{Events, Gpu, List, Memory, optional, text};
use anyhow::{Context, Result};
use level_zero_sys::*;
use std::ffi::{CStr, c_void};
use std::ptr::{null, null_mut};

pub struct Module(ze_module_handle_t);

// SAFETY: any thread may make kernels of a module.
unsafe impl Sync for Module {}

pub struct Kernel {
    handle: ze_kernel_handle_t,
    group_size: u32,
}

/// The calls that launch a kernel.
#[derive(Clone, Copy)]
pub enum Launch {
    Plain,
    WithArguments,
    /// The device reads the group counts from this memory.
    Indirect(Memory),
}

impl Gpu {
    pub fn module(&self, spirv: &[u32]) -> Result<Module> {
        let wanted = described!(
            ze_module_desc_t,
            ZE_STRUCTURE_TYPE_MODULE_DESC,
            format: ZE_MODULE_FORMAT_IL_SPIRV,
            inputSize: size_of_val(spirv),
            pInputModule: spirv.as_ptr().cast(),
            pBuildFlags: c"".as_ptr(),
        );
        let (device, mut module, mut log) = (self.device.handle, null_mut(), null_mut());
        ze!(zeModuleCreate(self.context, device, &wanted, &mut module, &mut log)).with_context(
            || {
                let said = build_log(log).unwrap_or_default();
                format!("the driver's compiler (package libigc2) made no kernel. {}", said.trim())
                    .trim_end_matches([' ', '.'])
                    .to_owned()
            },
        )?;
        Ok(Module(module))
    }
}

fn build_log(log: ze_module_build_log_handle_t) -> Option<String> {
    let mut size = 0;
    (!log.is_null()).then(|| ze!(zeModuleBuildLogGetString(log, &mut size, null_mut())))?.ok()?;
    let mut characters = vec![0; size];
    ze!(zeModuleBuildLogGetString(log, &mut size, characters.as_mut_ptr())).ok()?;
    Some(text(&characters))
}

impl Module {
    pub fn kernel(&self, name: &CStr, group_size: u32) -> Result<Kernel> {
        let wanted =
            described!(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: name.as_ptr());
        let handle = ze_get!(zeKernelCreate(self.0, &wanted))?;
        ze!(zeKernelSetGroupSize(handle, group_size, 1, 1))?;
        Ok(Kernel { handle, group_size })
    }
}

impl Kernel {
    pub fn destroy(self) -> Result<()> {
        ze!(zeKernelDestroy(self.handle))
    }
}

impl List {
    /// Launches one work-item for each word.
    pub fn launch(
        &self,
        how: Launch,
        kernel: &Kernel,
        (words, mut number): (Memory, u32),
        events: Events,
    ) -> Result<()> {
        let Kernel { handle: kernel, group_size } = *kernel;
        let count = words.words as u32 / group_size;
        let groups = ze_group_count_t { groupCountX: count, groupCountY: 1, groupCountZ: 1 };
        let mut address = words.address;
        let mut arguments: [*mut c_void; 2] = [(&raw mut address).cast(), (&raw mut number).cast()];
        let set_arguments = || {
            ze!(zeKernelSetArgumentValue(kernel, 0, size_of::<usize>(), arguments[0]))?;
            ze!(zeKernelSetArgumentValue(kernel, 1, size_of::<u32>(), arguments[1]))
        };
        match how {
            Launch::Plain => {
                set_arguments()?;
                append!(self, events, zeCommandListAppendLaunchKernel(kernel, &groups))
            }
            Launch::Indirect(counts) => {
                set_arguments()?;
                let counts = counts.address.cast();
                append!(self, events, zeCommandListAppendLaunchKernelIndirect(kernel, counts))
            }
            Launch::WithArguments => {
                self.gpu.device.driver.require_api(14)?;
                let size = ze_group_size_t { groupSizeX: group_size, groupSizeY: 1, groupSizeZ: 1 };
                let values = arguments.as_mut_ptr();
                optional(append!(
                    self,
                    events,
                    zeCommandListAppendLaunchKernelWithArguments(
                        kernel,
                        groups,
                        size,
                        values,
                        null()
                    )
                ))
            }
        }
    }
}
