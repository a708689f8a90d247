//! For each traced call, a struct of its arguments laid out as the tracing layer shows them to a tracer.

#![allow(
    non_camel_case_types,
    non_snake_case,
    dead_code,
    reason = "generated for every call, under its C name"
)]

use super::argument::{Argument, Array};
use crate::abi::api_tables::{LEVEL_ZERO_APIS, level_zero_id};
use level_zero_sys::*;
use std::ffi::c_void;

/// The length of a table that is indexed by API id.
pub const CALLS: usize = LEVEL_ZERO_APIS.len();

/// What a traced function returns.
pub trait Returned: Copy {
    fn code(self) -> ze_result_t;
}

impl Returned for ze_result_t {
    fn code(self) -> ze_result_t {
        self
    }
}

impl Returned for ze_context_handle_t {
    fn code(self) -> ze_result_t {
        if self.is_null() { ZE_RESULT_ERROR_UNKNOWN } else { ZE_RESULT_SUCCESS }
    }
}

/// The arguments of a call that the tracing layer knows.
pub trait Traced: Sized {
    const API: u32;
    /// The name of the function that registers a tracer's callback for the call.
    const REGISTER: &str;
    type Result: Returned;

    /// Makes the call with these arguments.
    fn forward(&self, loader: &Loader) -> Self::Result;

    /// The address of a C function of the call's type, which hands the call to route `R`.
    fn wrapper<R: Route>() -> usize;

    /// A C function that takes the call's parameters and then user data, and hands them to `V`.
    fn visitor<V: Visitor<Self>>() -> *mut c_void;
}

/// A place where wrappers stand. Each route has a wrapper of its own for each call.
///
/// # Safety
/// Once a call's wrapper has been handed to anyone, `next` must give a function of that call's type.
pub unsafe trait Route {
    /// The address of the function that the wrapper of a call stands for.
    fn next(api: u32) -> usize;

    /// Runs around `call`, which calls that function with the arguments as they are by then.
    fn around<A: Traced>(arguments: &A, call: impl FnOnce() -> A::Result) -> A::Result;
}

/// Receives a command of kind `A` when the driver visits a list or graph.
pub trait Visitor<A: Traced> {
    /// Handles one command.
    ///
    /// # Safety
    /// `user_data` must be what this visitor expects.
    unsafe fn visit(arguments: &A, user_data: *mut c_void) -> A::Result;
}

macro_rules! define_arguments {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty, $params:ty, $register:ident;)*) => {$(
        #[repr(C)]
        pub struct $name {
            $(pub $parameter: Argument<$type>,)*
        }

        const _: () = assert!(size_of::<$name>() == size_of::<$params>());

        impl Traced for $name {
            const API: u32 = level_zero_id::$name;
            const REGISTER: &str = stringify!($register);
            type Result = $result;

            fn forward(&self, loader: &Loader) -> $result {
                // SAFETY: they are a caller's own arguments for this function.
                unsafe { loader.$name($(self.$parameter.get()),*) }
            }

            fn wrapper<R: Route>() -> usize {
                type Function = unsafe extern "C-unwind" fn($($type),*) -> $result;
                unsafe extern "C-unwind" fn wrapper<R: Route>($(mut $parameter: $type),*) -> $result {
                    // SAFETY: the parameters outlive the struct.
                    let arguments = unsafe { $name { $($parameter: Argument::at(&raw mut $parameter),)* } };
                    let next = R::next(<$name>::API);
                    // SAFETY: the next function has this type, and these are a caller's arguments for it.
                    R::around(&arguments, || unsafe {
                        std::mem::transmute::<usize, Function>(next)($(arguments.$parameter.get()),*)
                    })
                }
                wrapper::<R> as Function as usize
            }

            fn visitor<V: Visitor<Self>>() -> *mut c_void {
                unsafe extern "C" fn visit<V: Visitor<$name>>($(mut $parameter: $type,)* user_data: *mut c_void) -> $result {
                    // SAFETY: the driver passes back the user data that came with this function.
                    unsafe { V::visit(&$name { $($parameter: Argument::at(&raw mut $parameter),)* }, user_data) }
                }
                visit::<V> as *mut c_void
            }
        }
    )*};
}
for_each_traced_call!(define_arguments);

/// The wrapper of each call on one route, by API id.
pub fn wrappers<R: Route>() -> [usize; CALLS] {
    let mut all = [0; CALLS];
    macro_rules! fill {
        ($($name:ident $parameters:tt -> $result:ty, $params:ty, $register:ident;)*) => {
            $(all[$name::API as usize] = $name::wrapper::<R>();)*
        };
    }
    for_each_traced_call!(fill);
    all
}

/// Defines a method for each array among a call's arguments, as the specification pairs them.
macro_rules! arrays {
    ($($method:ident($count:ident, $start:ident): $item:ty => $($name:ident)|+;)*) => {
        $($(impl $name {
            #[inline]
            pub fn $method(&self) -> Array<'_, $item> {
                // SAFETY: the specification gives this array that count.
                unsafe { Array::new(&self.$count, &self.$start) }
            }
        })+)*
    };
}

arrays! {
    lists(numCommandLists, phCommandLists): ze_command_list_handle_t =>
        zeCommandQueueExecuteCommandLists
        | zeCommandListImmediateAppendCommandListsExp
        | zeCommandListImmediateAppendCommandListsWithParameters;
    command_ids(numKernels, pCommandId): u64 => zeCommandListUpdateMutableCommandKernelsExp;
    kernels(numKernels, phKernels): ze_kernel_handle_t => zeCommandListUpdateMutableCommandKernelsExp;
    events(numEvents, phEvents): ze_event_handle_t =>
        zeCommandListAppendWaitOnEvents | zeCommandListAppendQueryKernelTimestamps;
    waits(numWaitEvents, phWaitEvents): ze_event_handle_t =>
        zeCommandListAppendGraphExt
        | zeCommandListAppendQueryKernelTimestamps
        | zeCommandListAppendWriteGlobalTimestamp
        | zeCommandListAppendHostFunction
        | zeCommandListAppendSignalExternalSemaphoreExt
        | zeCommandListAppendWaitExternalSemaphoreExt
        | zeCommandListAppendLaunchMultipleKernelsIndirect;
}
