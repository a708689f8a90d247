//! Recent functions, taken from the driver by name. A runtime with an older loader built in can
//! shuffle the loader's own tables, so that a recent export arrives at another function.

use super::calls::*;
use super::handles::*;
use super::instance::Driver;
use crate::abi::api_tables::level_zero_id;
use level_zero_sys::*;
use std::ffi::{CStr, c_char, c_void};

type Query<T> = unsafe extern "C" fn(ze_command_list_handle_t, *mut T) -> ze_result_t;

/// What Intel's driver 26.27 answers in place of `ZE_RESULT_QUERY_TRUE`.
const EARLY_QUERY_TRUE: ze_result_t = 0x7fff_0000;

/// The value and the address that a counter-based event waits for. Each signal changes them.
pub type CounterValue = (u64, u64);

/// The recent functions of one device's driver, each `None` where it lacks them.
pub struct Extensions {
    driver: &'static Driver,
    list_flags: Option<Query<ze_command_list_flags_t>>,
    immediate_flags: Option<Query<ze_command_queue_flags_t>>,
    is_mutable: Option<Query<ze_bool_t>>,
    is_capturing: Option<unsafe extern "C" fn(ze_command_list_handle_t) -> ze_result_t>,
    counter_flags: Option<unsafe extern "C" fn(ze_event_handle_t, *mut u32) -> ze_result_t>,
    counter_value:
        Option<unsafe extern "C" fn(ze_event_handle_t, *mut u64, *mut u64) -> ze_result_t>,
    visit_list: Option<ze_pfnCommandListVisitExt_t>,
    visit_graph: Option<ze_pfnGraphVisitExt_t>,
}

impl Extensions {
    pub fn of(driver: &'static Driver, device: DeviceHandle) -> Self {
        let owner = driver.driver_of(device);
        // SAFETY: each field has the type of the function that it names.
        unsafe {
            Self {
                driver,
                list_flags: driver.by_name(owner, c"zeCommandListGetFlags"),
                immediate_flags: driver.by_name(owner, c"zeCommandListImmediateGetFlags"),
                is_mutable: driver.by_name(owner, c"zeCommandListIsMutableExp"),
                is_capturing: driver
                    .by_name(owner, c"zeCommandListIsGraphCaptureEnabledExp")
                    .or_else(|| driver.by_name(owner, c"zeCommandListIsGraphCaptureEnabledExt")),
                counter_flags: driver.by_name(owner, c"zeEventGetCounterBasedFlags"),
                counter_value: driver.by_name(owner, c"zexEventGetDeviceAddress"),
                visit_list: driver.by_name(owner, c"zeCommandListVisitExt"),
                visit_graph: driver.by_name(owner, c"zeGraphVisitExt"),
            }
        }
    }

    fn ask<T: Default>(&self, api: u32, query: Option<Query<T>>, list: ListHandle) -> Option<T> {
        let (query, list) = (query?, self.driver.unwrapped(list));
        // SAFETY: the output outlives the call.
        optional(|out| self.driver.timed(Some(api), || unsafe { query(list.raw(), out) }))
    }

    pub fn is_in_order(&self, list: ListHandle, immediate: bool) -> Option<bool> {
        let (api, query, flag) = if immediate {
            (
                level_zero_id::zeCommandListImmediateGetFlags,
                self.immediate_flags,
                ZE_COMMAND_QUEUE_FLAG_IN_ORDER,
            )
        } else {
            (level_zero_id::zeCommandListGetFlags, self.list_flags, ZE_COMMAND_LIST_FLAG_IN_ORDER)
        };
        self.ask(api, query, list).map(|flags| flags & flag != 0)
    }

    pub fn is_mutable(&self, list: ListHandle) -> bool {
        self.ask(level_zero_id::zeCommandListIsMutableExp, self.is_mutable, list)
            .is_some_and(|is| is != 0)
    }

    /// Whether a list, as [`Driver::unwrapped`] gives it, is capturing a graph. The driver only
    /// reads a field, which takes less time than an overhead record would, so there is none.
    #[inline]
    pub fn is_capturing(&self, list: ListHandle) -> bool {
        // SAFETY: see the module.
        let answer = self.is_capturing.map(|query| unsafe { query(list.raw()) });
        matches!(answer, Some(ZE_RESULT_QUERY_TRUE | EARLY_QUERY_TRUE))
    }

    fn unwrapped_event(&self, event: EventHandle) -> ze_event_handle_t {
        // SAFETY: the kind is the handle's.
        unsafe { self.driver.translate(ZEL_HANDLE_EVENT, event.raw()) }
    }

    /// The flags of a counter-based event; zero for an ordinary one.
    pub fn counter_flags(&self, event: EventHandle) -> Option<ze_event_counter_based_flags_t> {
        let (query, event) = (self.counter_flags?, self.unwrapped_event(event));
        let api = level_zero_id::zeEventGetCounterBasedFlags;
        // SAFETY: the output outlives the call.
        optional(|out| self.driver.timed(Some(api), || unsafe { query(event, out) }))
    }

    pub fn counter_value(&self, event: EventHandle) -> Option<CounterValue> {
        let (query, event) = (self.counter_value?, self.unwrapped_event(event));
        // SAFETY: the outputs outlive the call.
        optional(|(value, address): &mut CounterValue| unsafe { query(event, value, address) })
    }

    #[inline]
    pub fn has_graphs(&self) -> bool {
        self.is_capturing.is_some()
    }

    pub fn can_visit_graphs(&self) -> bool {
        self.visit_graph.is_some()
    }

    /// Whether anything was appended to the list. `None` if it cannot be visited: only lists made
    /// with a flag, or under a debug setting, can.
    pub fn has_commands(&self, list: ListHandle) -> Option<bool> {
        unsafe extern "C" fn found(
            _: *const c_char,
            any: *mut c_void,
            _: *mut u32,
            _: *mut *mut ze_event_handle_t,
            _: *mut ze_event_handle_t,
        ) {
            // SAFETY: it is the flag below.
            unsafe { *any.cast() = true }
        }
        let mut any = false;
        let description = ze_visit_ext_desc_t {
            userData: (&raw mut any).cast(),
            beforeDefaultOpClb: Some(found),
            ..Default::default()
        };
        // SAFETY: the callback expects this user data.
        unsafe { self.visit_list(list, &description) }.then_some(any)
    }

    /// Visits a list's commands, and says whether all were. Most lists refuse, so that is not logged.
    ///
    /// # Safety
    /// The description's callbacks and user data must fit together.
    pub unsafe fn visit_list(&self, list: ListHandle, description: &ze_visit_ext_desc_t) -> bool {
        let list = self.driver.unwrapped(list).raw();
        // SAFETY: the caller's duty.
        self.visit_list
            .is_some_and(|visit| unsafe { visit(list, description) } == ZE_RESULT_SUCCESS)
    }

    /// Visits a graph's commands, and says whether all were.
    ///
    /// # Safety
    /// As for [`Self::visit_list`].
    pub unsafe fn visit_graph(
        &self,
        graph: GraphHandle,
        description: &ze_visit_ext_desc_t,
    ) -> bool {
        self.visit_graph.is_some_and(|visit| {
            // SAFETY: the caller's duty.
            let code = unsafe { visit(graph.raw(), description) };
            check("zeGraphVisitExt", code).map_err(DriverError::logged).is_ok()
        })
    }
}

impl Driver {
    /// A function that the driver hands out by name.
    ///
    /// # Safety
    /// `F` must be the function's pointer type.
    pub(super) unsafe fn by_name<F: Copy>(&self, driver: DriverHandle, name: &CStr) -> Option<F> {
        // SAFETY: the name and the output outlive the call; the type is the caller's duty.
        unsafe {
            let address: *mut c_void = output(|out| {
                attempt!(self.zeDriverGetExtensionFunctionAddress(driver.raw(), name.as_ptr(), out))
            })
            .ok()?;
            (!address.is_null()).then(|| std::mem::transmute_copy(&address))
        }
    }

    /// The address of the function in each driver that hands it out by name.
    pub fn functions_named(&self, name: &CStr) -> impl Iterator<Item = (DriverHandle, usize)> {
        // SAFETY: an address has the size of a pointer, and is not called.
        self.drivers.iter().filter_map(|&it| Some((it, unsafe { self.by_name(it, name) }?)))
    }

    /// The driver's own handle, which differs where the loader wraps those of older drivers.
    pub fn unwrapped(&self, list: ListHandle) -> ListHandle {
        // SAFETY: the kind is the handle's.
        unsafe { self.translate(ZEL_HANDLE_COMMAND_LIST, list.raw()).handle() }.unwrap_or(list)
    }

    /// The driver's own handle for an object, or the same one if the loader cannot say.
    ///
    /// # Safety
    /// `handle` must name a live object of that kind.
    pub(super) unsafe fn translate<T>(&self, kind: zel_handle_type_t, handle: *mut T) -> *mut T {
        // SAFETY: the caller's duty, and the output outlives the call.
        let inner = optional(|out| unsafe {
            self.loader.zelLoaderTranslateHandle(kind, handle.cast(), out)
        });
        inner.filter(|inner| !inner.is_null()).map_or(handle, |inner| inner.cast())
    }
}
