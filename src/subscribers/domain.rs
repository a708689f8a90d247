//! The callback domains, as bits.

use crate::abi::pti_callback_domain::{self, *};

#[derive(Clone, Copy, PartialEq)]
pub struct Domain(pub pti_callback_domain);

impl Domain {
    pub const CONTEXT_CREATED: Self = Self(PTI_CB_DOMAIN_DRIVER_CONTEXT_CREATED);
    pub const MODULE_LOADED: Self = Self(PTI_CB_DOMAIN_DRIVER_MODULE_LOADED);
    pub const MODULE_UNLOADED: Self = Self(PTI_CB_DOMAIN_DRIVER_MODULE_UNLOADED);
    pub const APPENDED: Self = Self(PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_APPENDED);
    pub const DISPATCHED: Self = Self(PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_DISPATCHED);
    pub const COMPLETED: Self = Self(PTI_CB_DOMAIN_DRIVER_GPU_OPERATION_COMPLETED);
    pub const HOST_WAIT: Self = Self(PTI_CB_DOMAIN_DRIVER_HOST_SYNCHRONIZATION);
    pub const KERNEL_CREATED: Self = Self(PTI_CB_DOMAIN_DRIVER_KERNEL_CREATED);
    pub const KERNEL_DESTROYED: Self = Self(PTI_CB_DOMAIN_DRIVER_KERNEL_DESTROYED);
    pub const API: Self = Self(PTI_CB_DOMAIN_DRIVER_API);
    pub const THREADS: Self = Self(PTI_CB_DOMAIN_INTERNAL_THREADS);
    pub const EVENT: Self = Self(PTI_CB_DOMAIN_INTERNAL_EVENT);

    pub fn from_raw(raw: u32) -> Option<Self> {
        raw.try_into()
            .ok()
            .filter(|domain| !matches!(domain, PTI_CB_DOMAIN_INVALID | PTI_CB_DOMAIN_MAX))
            .map(Self)
    }

    /// The numbers 1023 to 1025 follow on from 9.
    pub(super) const fn bit(self) -> u16 {
        1 << if self.0 as u32 >= 1023 { self.0 as u32 - 1013 } else { self.0 as u32 }
    }
}

#[derive(Clone, Copy)]
pub struct Phases {
    pub enter: bool,
    pub exit: bool,
}
