//! A subscriber's callback.

use crate::abi::pti_api_group_id::PTI_API_GROUP_LEVELZERO;
use crate::abi::pti_callback_domain::*;
use crate::abi::*;
use crate::driver::ContextHandle;
use std::ffi::c_void;

type SubscriberCallback =
    unsafe extern "C" fn(u32, u32, u32, *mut c_void, *mut c_void, *mut c_void, *mut *mut c_void);

/// The C struct that the callbacks of some domains expect.
///
/// # Safety
/// `serves` must be true only of the domains whose struct this is.
pub unsafe trait DomainData {
    fn serves(domain: pti_callback_domain) -> bool;
}

// SAFETY: the Callback API gives these domains this struct.
unsafe impl DomainData for pti_callback_kernel_data {
    fn serves(domain: pti_callback_domain) -> bool {
        matches!(
            domain,
            PTI_CB_DOMAIN_DRIVER_MODULE_LOADED
                | PTI_CB_DOMAIN_DRIVER_MODULE_UNLOADED
                | PTI_CB_DOMAIN_DRIVER_KERNEL_CREATED
                | PTI_CB_DOMAIN_DRIVER_KERNEL_DESTROYED
        )
    }
}

// SAFETY: the Callback API gives these domains this struct.
unsafe impl DomainData for pti_internal_callback_data {
    fn serves(domain: pti_callback_domain) -> bool {
        matches!(domain, PTI_CB_DOMAIN_INTERNAL_THREADS | PTI_CB_DOMAIN_INTERNAL_EVENT)
    }
}

// SAFETY: the Callback API gives these domains this struct.
unsafe impl DomainData for pti_callback_gpu_op_data {
    fn serves(domain: pti_callback_domain) -> bool {
        !pti_callback_kernel_data::serves(domain) && !pti_internal_callback_data::serves(domain)
    }
}

/// A subscriber's callback, with its user data.
pub struct Listener {
    function: SubscriberCallback,
    user_data: usize,
}

impl Listener {
    /// Takes a subscriber's callback; `None` for null.
    ///
    /// # Safety
    /// The function must stay callable from any thread while the listener is used.
    pub unsafe fn new(function: pti_callback_function, user_data: *mut c_void) -> Option<Self> {
        Some(Self { function: function?, user_data: user_data as usize })
    }

    /// Calls the callback. It panics if `data` is not the domain's struct.
    pub fn call<D: DomainData>(
        &self,
        domain: pti_callback_domain,
        api: u32,
        context: Option<ContextHandle>,
        mut data: D,
        slot: &mut usize,
    ) {
        assert!(D::serves(domain));
        let arguments = [
            domain as usize,
            PTI_API_GROUP_LEVELZERO as usize,
            api as usize,
            context.map_or(0, usize::from),
            &raw mut data as usize,
            self.user_data,
            &raw mut *slot as usize,
        ];
        // SAFETY: promised to `new`.
        if unsafe { crate::os::call_guarded(self.function as usize, arguments) }.is_none() {
            log::warn!("a subscriber's callback threw an exception");
        }
    }
}
