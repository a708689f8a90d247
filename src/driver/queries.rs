//! Asking lists, queues and kernels about themselves.

use super::calls::*;
use super::handles::*;
use super::instance::Driver;
use level_zero_sys::*;
use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How a list was created.
#[derive(Clone, Copy)]
pub struct ListProperties {
    pub context: ContextHandle,
    pub device: DeviceHandle,
    pub ordinal: u32,
    /// The engine index of an immediate list; `None` for a regular one.
    pub index: Option<u32>,
    /// Whether its commands run in order; `None` if unknown.
    pub in_order: Option<bool>,
}

/// What the compiler made of a kernel.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KernelProperties {
    pub simd_width: u32,
    pub private_bytes: u32,
    pub spill_bytes: u32,
    pub local_bytes: u32,
    /// The number of its registers, or zero if the driver does not tell.
    pub registers: u32,
}

static UNKNOWN_LISTS: AtomicU64 = AtomicU64::new(0);

impl Driver {
    /// How often a list could not be asked about itself.
    pub fn unknown_lists(&self) -> u64 {
        UNKNOWN_LISTS.load(Relaxed)
    }

    /// Asks a list how it was created. `in_order` stays unknown, since only [`Extensions`] can ask
    /// for it safely.
    pub fn list_properties(&self, list: ListHandle) -> Result<ListProperties> {
        let list = list.raw();
        // SAFETY: the outputs outlive the calls.
        unsafe {
            let immediate = output(|out| call!(self.zeCommandListIsImmediate(list, out)));
            let immediate =
                immediate.inspect_err(|_| _ = UNKNOWN_LISTS.fetch_add(1, Relaxed))? != 0;
            Ok(ListProperties {
                context: created(|out| call!(self.zeCommandListGetContextHandle(list, out)))?,
                device: created(|out| call!(self.zeCommandListGetDeviceHandle(list, out)))?,
                ordinal: output(|out| call!(self.zeCommandListGetOrdinal(list, out)))?,
                index: immediate
                    .then(|| output(|out| call!(self.zeCommandListImmediateGetIndex(list, out))))
                    .transpose()?,
                in_order: None,
            })
        }
    }

    pub fn queue_index(&self, queue: QueueHandle) -> Option<u32> {
        // SAFETY: the output outlives the call.
        output(|out| unsafe { attempt!(self.zeCommandQueueGetIndex(queue.raw(), out)) }).ok()
    }

    pub fn kernel_name(&self, kernel: KernelHandle) -> Result<CString> {
        // SAFETY: `enumerate` passes a size and that much room.
        let mut bytes = enumerate(0u8, |size, name| unsafe {
            call!(self.zeKernelGetName(kernel.raw(), size, name.cast()))
        })?;
        bytes.push(0);
        Ok(CStr::from_bytes_until_nul(&bytes).unwrap_or_default().into())
    }

    pub fn kernel_names(&self, module: ModuleHandle) -> Result<Vec<CString>> {
        // SAFETY: `enumerate` passes a count and that much room. The names live as long as the module.
        unsafe {
            let names = enumerate(std::ptr::null(), |count, names| {
                attempt!(self.zeModuleGetKernelNames(module.raw(), count, names))
            })?;
            Ok(names
                .into_iter()
                .filter(|it| !it.is_null())
                .map(|it| CStr::from_ptr(it).into())
                .collect())
        }
    }

    pub fn kernel_properties(&self, kernel: KernelHandle) -> Result<KernelProperties> {
        let mut registers = zex_kernel_register_file_size_exp_t {
            stype: ZEX_STRUCTURE_KERNEL_REGISTER_FILE_SIZE_EXP,
            pNext: std::ptr::null(),
            registerFileSize: 0,
        };
        let mut properties = ze_kernel_properties_t {
            stype: ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
            pNext: (&raw mut registers).cast(),
            ..Default::default()
        };
        // SAFETY: the outputs outlive the calls.
        unsafe {
            // A driver may refuse an extension that it does not know.
            attempt!(self.zeKernelGetProperties(kernel.raw(), &mut properties)).or_else(|_| {
                properties.pNext = std::ptr::null_mut();
                call!(self.zeKernelGetProperties(kernel.raw(), &mut properties))
            })?
        };
        Ok(KernelProperties {
            simd_width: properties.maxSubgroupSize,
            private_bytes: properties.privateMemSize,
            spill_bytes: properties.spillMemSize,
            local_bytes: properties.localMemSize,
            registers: registers.registerFileSize,
        })
    }

    pub fn kernel_local_memory(&self, kernel: KernelHandle) -> Result<u32> {
        let mut properties = ze_kernel_properties_t {
            stype: ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES,
            ..Default::default()
        };
        // SAFETY: the output outlives the call.
        unsafe { call!(self.zeKernelGetProperties(kernel.raw(), &mut properties)) }?;
        Ok(properties.localMemSize)
    }
}
