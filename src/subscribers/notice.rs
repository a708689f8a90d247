//! Telling subscribers about one Level Zero call, at its enter and at its exit.

use super::domain::Domain;
use super::registry::{self, Subscriber};
use crate::abi::pti_backend_command_list_type::*;
use crate::abi::pti_callback_phase::{self, *};
use crate::abi::pti_gpu_operation_kind::*;
use crate::abi::*;
use crate::callbacks::DomainData;
use crate::driver::{
    ContextHandle, DeviceHandle, KernelHandle, ListHandle, ListProperties, ModuleHandle, pointer,
};
use crate::pipeline::event::{Call, Work};
use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

/// What a call is about, as far as is known.
#[derive(Clone, Copy, Default)]
pub struct Subject {
    pub context: Option<ContextHandle>,
    pub device: Option<DeviceHandle>,
    pub list: Option<ListHandle>,
    /// A queue, or an immediate list.
    pub queue: Option<usize>,
    pub module: Option<ModuleHandle>,
    pub kernel: Option<KernelHandle>,
    /// The program's own string.
    pub name: *const c_char,
}

impl Subject {
    pub fn of_list(list: ListHandle, properties: ListProperties) -> Self {
        let (context, device) = (Some(properties.context), Some(properties.device));
        Self {
            context,
            device,
            list: Some(list),
            queue: properties.index.map(|_| list.into()),
            ..Self::default()
        }
    }
}

/// What subscribers are told about one call. Each thread keeps one from call to call, so that its
/// vectors are allocated once.
#[derive(Default)]
pub struct Notice {
    pub subject: Subject,
    /// The domains that the call belongs to, outermost first.
    pub domains: Vec<Domain>,
    operations: Vec<pti_gpu_op_details>,
    /// Each subscriber gets its own copy of the operations, as it may write to them.
    lent: Vec<pti_gpu_op_details>,
    /// Those who are owed an exit, and their instance slots.
    open: Vec<(Arc<Subscriber>, Domain, usize)>,
}

thread_local!(static ARGUMENTS: Cell<*const c_void> = const { Cell::new(std::ptr::null()) });

pub fn current_arguments() -> *const c_void {
    ARGUMENTS.get()
}

impl Notice {
    pub fn clear(&mut self) {
        self.subject = Subject::default();
        self.domains.clear();
        self.operations.clear();
    }

    pub fn add_operation(&mut self, id: u64, work: &Work) {
        let kind = match work {
            Work::Kernel { .. } => PTI_GPU_OPERATION_KIND_KERNEL,
            Work::Copy { .. } | Work::Fill { .. } => PTI_GPU_OPERATION_KIND_MEMORY,
            Work::Barrier { .. } => PTI_GPU_OPERATION_KIND_OTHER,
        };
        let name = work.name().as_ptr();
        self.operations.push(pti_gpu_op_details {
            _operation_kind: kind as u32,
            _operation_id: id,
            _kernel_handle: 0,
            _name: name,
        });
    }

    /// Who is owed an exit is settled here, so that enter and exit always come as a pair.
    pub fn enter(&mut self, call: &Call, arguments: *const c_void) {
        let subscribers = registry::subscribers();
        ARGUMENTS.set(arguments);
        for index in 0..self.domains.len() {
            let domain = self.domains[index];
            for subscriber in subscribers.iter().rev() {
                let (phases, mut slot) = (subscriber.phases(domain), 0);
                if phases.enter {
                    self.tell(subscriber, domain, PTI_CB_PHASE_API_ENTER, call, &mut slot);
                }
                if phases.exit {
                    self.open.push((subscriber.clone(), domain, slot));
                }
            }
        }
        ARGUMENTS.set(std::ptr::null());
    }

    pub fn exit(&mut self, call: &Call, arguments: *const c_void) {
        ARGUMENTS.set(arguments);
        while let Some((subscriber, domain, mut slot)) = self.open.pop() {
            self.tell(&subscriber, domain, PTI_CB_PHASE_API_EXIT, call, &mut slot);
        }
        ARGUMENTS.set(std::ptr::null());
    }

    pub(super) fn tell(
        &mut self,
        subscriber: &Arc<Subscriber>,
        domain: Domain,
        phase: pti_callback_phase,
        call: &Call,
        slot: &mut usize,
    ) {
        let Subject { context, device, list, queue, module, kernel, name } = self.subject;
        if pti_callback_kernel_data::serves(domain.0) {
            let data = pti_callback_kernel_data {
                _domain: domain.0 as u32,
                _phase: phase as u32,
                _return_code: call.result,
                _correlation_id: call.correlation,
                _kernel_handle: kernel.map_or(0, usize::from) as u64,
                _device_kernel_handle: pointer(kernel),
                _device_handle: pointer(device),
                _module_handle: pointer(module),
                _name: name,
            };
            return subscriber
                .notify(|listener| listener.call(domain.0, call.api, context, data, slot));
        }
        self.lent.clone_from(&self.operations);
        let immediate = list.is_some() && queue.is_some();
        let properties = if immediate {
            PTI_BACKEND_COMMAND_LIST_TYPE_IMMEDIATE
        } else {
            PTI_BACKEND_COMMAND_LIST_TYPE_UNKNOWN
        };
        let data = pti_callback_gpu_op_data {
            _domain: domain.0 as u32,
            _cmd_list_properties: properties as u32,
            _cmd_list_handle: pointer(list),
            _queue_handle: pointer(queue),
            _device_handle: pointer(device),
            _phase: phase as u32,
            _return_code: call.result,
            _correlation_id: call.correlation,
            _operation_count: self.lent.len() as u32,
            _operation_details: if self.lent.is_empty() {
                std::ptr::null_mut()
            } else {
                self.lent.as_mut_ptr()
            },
        };
        subscriber.notify(|listener| listener.call(domain.0, call.api, context, data, slot));
    }
}
