//! Modules and their kernels.

use crate::call::text;
use crate::device::Gpu;
use level_zero_sys::*;
use std::ffi::CStr;
use std::ptr::null_mut;

handle!(Module(ze_module_handle_t));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel {
    handle: usize,
    /// Its module, if that ends with it.
    own_module: Option<Module>,
}
handle_views!(Kernel(ze_kernel_handle_t));

fn module_desc(spirv: &[u32]) -> ze_module_desc_t {
    described!(
        ze_module_desc_t,
        ZE_STRUCTURE_TYPE_MODULE_DESC,
        format: ZE_MODULE_FORMAT_IL_SPIRV,
        inputSize: size_of_val(spirv),
        pInputModule: spirv.as_ptr().cast(),
        pBuildFlags: c"".as_ptr(),
    )
}

impl Gpu {
    /// Builds a module.
    ///
    /// # Safety
    /// The SPIR-V must be valid, and its kernels may touch only the memory of their arguments.
    pub unsafe fn module(self, spirv: &[u32]) -> Module {
        let (context, device, mut module) = (self.context.raw(), self.device.raw(), null_mut());
        ze_ok!(zeModuleCreate(context, device, &module_desc(spirv), &mut module, null_mut()));
        Module::new(module)
    }

    /// Builds a module only to give what the compiler says of it.
    ///
    /// # Safety
    /// The SPIR-V must be valid.
    pub unsafe fn build_log(self, spirv: &[u32]) -> String {
        let (context, device) = (self.context.raw(), self.device.raw());
        let (mut module, mut log, mut size) = (null_mut(), null_mut(), 0);
        ze!(zeModuleCreate(context, device, &module_desc(spirv), &mut module, &mut log));
        if log.is_null() {
            return String::new();
        }
        ze!(zeModuleBuildLogGetString(log, &mut size, null_mut()));
        let mut characters = vec![0; size.max(1)];
        ze!(zeModuleBuildLogGetString(log, &mut size, characters.as_mut_ptr()));
        text(&characters)
    }
}

impl Module {
    pub fn kernel(self, name: &CStr) -> Kernel {
        let desc =
            described!(ze_kernel_desc_t, ZE_STRUCTURE_TYPE_KERNEL_DESC, pKernelName: name.as_ptr());
        let handle: ze_kernel_handle_t = ze_get!(zeKernelCreate(self.raw(), &desc));
        Kernel { handle: handle as usize, own_module: None }
    }

    /// Makes the module's only kernel, whose `destroy` also destroys the module.
    pub fn into_kernel(self, name: &CStr) -> Kernel {
        Kernel { own_module: Some(self), ..self.kernel(name) }
    }
}

impl Kernel {
    pub fn set_group_size(self, [x, y, z]: [u32; 3]) {
        ze_ok!(zeKernelSetGroupSize(self.raw(), x, y, z));
    }

    /// Sets an argument for the next launches.
    ///
    /// # Safety
    /// With this value, those launches must stay inside allocated memory.
    pub unsafe fn set_argument<T>(self, index: u32, value: &T) {
        let value = std::ptr::from_ref(value).cast();
        ze_ok!(zeKernelSetArgumentValue(self.raw(), index, size_of::<T>(), value));
    }

    pub fn destroy(self) {
        ze_ok!(zeKernelDestroy(self.raw()));
        if let Some(module) = self.own_module {
            ze_ok!(zeModuleDestroy(module.raw()));
        }
    }
}
