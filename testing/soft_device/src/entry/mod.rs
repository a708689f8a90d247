//! The C entry point of every function. It counts the call, converts the arguments, and calls the
//! function of the same name in [`crate::api`], or answers "unsupported" if there is none.

pub mod arguments;
mod tables;

use crate::failure::Outcome;
use level_zero_sys::*;
use std::ffi::{CStr, c_void};

pub use tables::handle_header;

/// Turns an outcome into what a function returns in C.
trait Returned {
    fn from_outcome(outcome: Outcome) -> Self;
}
impl Returned for ze_result_t {
    fn from_outcome(outcome: Outcome) -> Self {
        outcome.err().unwrap_or(ZE_RESULT_SUCCESS)
    }
}
/// No function that returns a handle is implemented.
impl<T> Returned for *mut T {
    fn from_outcome(_: Outcome) -> Self {
        std::ptr::null_mut()
    }
}
/// This and the next occur only in the loader's own functions, which are in no table.
impl Returned for () {
    fn from_outcome(_: Outcome) {}
}
impl Returned for bool {
    fn from_outcome(outcome: Outcome) -> Self {
        outcome.is_ok()
    }
}

macro_rules! define_entry_points {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        #[allow(non_camel_case_types, clippy::enum_variant_names)]
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Function { $($name),* }

        impl Function {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn c_name(self) -> &'static CStr {
                let name = match self { $(Self::$name => concat!(stringify!($name), "\0")),* };
                CStr::from_bytes_with_nul(name.as_bytes()).expect("ends with its only NUL")
            }

            pub fn address(self) -> *mut c_void {
                match self { $(Self::$name => points::$name as *mut c_void),* }
            }
        }

        // Those that `api` shadows are unused.
        #[allow(dead_code, clippy::too_many_arguments)]
        mod unsupported {
            use super::*;
            $(pub fn $name($(_: $type),*) -> Outcome { Err(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE) })*
        }

        #[allow(clippy::unused_unit)]
        mod points {
            use super::*;
            $(pub unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
                #[allow(unused_imports)]
                use unsupported::$name;
                let call = || {
                    #[allow(unused_imports)]
                    use crate::api::*;
                    crate::calls::enter(Function::$name)?;
                    // SAFETY: the caller keeps to the specification of this function.
                    $name($(unsafe { arguments::Argument::convert($parameter) }?),*)
                };
                Returned::from_outcome(call())
            })*
        }
    };
}

/// Adds the functions that only `zeDriverGetExtensionFunctionAddress` hands out.
macro_rules! with_private_functions {
    ($($public:tt)*) => { define_entry_points! {
        $($public)*
        zexCounterBasedEventCreate2(context: ze_context_handle_t, device: ze_device_handle_t, desc: *const ze_event_counter_based_desc_t, event: *mut ze_event_handle_t) -> ze_result_t;
        zexEventGetDeviceAddress(event: ze_event_handle_t, value: *mut u64, address: *mut u64) -> ze_result_t;
        zexKernelGetBaseAddress(kernel: ze_kernel_handle_t, address: *mut u64) -> ze_result_t;
        zeCommandListVisitExt(list: ze_command_list_handle_t, desc: *const ze_visit_ext_desc_t) -> ze_result_t;
        zeGraphVisitExt(graph: ze_graph_handle_t, desc: *const ze_visit_ext_desc_t) -> ze_result_t;
        zeGraphCreateExp(context: ze_context_handle_t, graph: *mut ze_graph_handle_t, next: *const c_void) -> ze_result_t;
        zeGraphDestroyExp(graph: ze_graph_handle_t) -> ze_result_t;
        zeGraphIsEmptyExp(graph: ze_graph_handle_t) -> ze_result_t;
        zeExecutableGraphDestroyExp(graph: ze_executable_graph_handle_t) -> ze_result_t;
        zeCommandListBeginGraphCaptureExp(list: ze_command_list_handle_t, next: *const c_void) -> ze_result_t;
        zeCommandListBeginCaptureIntoGraphExp(list: ze_command_list_handle_t, graph: ze_graph_handle_t, next: *const c_void) -> ze_result_t;
        zeCommandListEndGraphCaptureExp(list: ze_command_list_handle_t, graph: *mut ze_graph_handle_t, next: *const c_void) -> ze_result_t;
        zeCommandListIsGraphCaptureEnabledExp(list: ze_command_list_handle_t) -> ze_result_t;
        zeCommandListGetGraphExp(list: ze_command_list_handle_t, graph: *mut ze_graph_handle_t) -> ze_result_t;
        zeCommandListInstantiateGraphExp(graph: ze_graph_handle_t, executable: *mut ze_executable_graph_handle_t, next: *const c_void) -> ze_result_t;
        zeCommandListAppendGraphExp(list: ze_command_list_handle_t, graph: ze_executable_graph_handle_t, next: *const c_void, signal: ze_event_handle_t, count: u32, waits: *mut ze_event_handle_t) -> ze_result_t;
    } };
}
for_each_function!(with_private_functions);

impl Function {
    pub fn name(self) -> &'static str {
        self.c_name().to_str().expect("an identifier is ASCII")
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|function| function.name() == name)
    }
}
