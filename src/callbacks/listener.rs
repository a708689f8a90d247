//! A subscriber's callback.

use crate::abi::pti_api_group_id::PTI_API_GROUP_LEVELZERO;
use crate::abi::*;
use crate::driver::ContextHandle;
use std::ffi::c_void;

type Function =
    unsafe extern "C" fn(u32, u32, u32, *mut c_void, *mut c_void, *mut c_void, *mut *mut c_void);

pub struct Listener {
    function: Function,
    user_data: usize,
}

impl Listener {
    /// # Safety
    /// The function must stay callable from any thread while the listener is used.
    pub unsafe fn new(function: pti_callback_function, user_data: *mut c_void) -> Option<Self> {
        Some(Self { function: function?, user_data: user_data as usize })
    }

    /// `data` must be the domain's struct.
    pub fn call<D>(
        &self,
        domain: pti_callback_domain,
        api: u32,
        context: Option<ContextHandle>,
        mut data: D,
        slot: &mut usize,
    ) {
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
