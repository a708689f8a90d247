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
