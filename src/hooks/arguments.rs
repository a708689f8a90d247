//! For each traced call, a struct of its arguments laid out as the tracing layer shows them to a tracer.

#![allow(
    non_camel_case_types,
    non_snake_case,
    dead_code,
    reason = "generated for every call, under its C name"
)]

use super::route::{self, Route};
use crate::abi::api_tables::level_zero_id;
use crate::driver::RawHandle;
use level_zero_sys::*;
use std::ffi::c_void;

/// One argument, where the caller's frame holds it. Valid only during the hook that was given it.
#[repr(transparent)]
pub struct Argument<T>(*mut T);

impl<T: Copy> Argument<T> {
    /// # Safety
    /// The place must outlive the value, and be used only through it.
    #[inline]
    pub unsafe fn at(place: *mut T) -> Self {
        Self(place)
    }

    #[inline]
    pub fn get(&self) -> T {
        // SAFETY: see the type.
        unsafe { *self.0 }
    }

    /// Changes what the driver will be given.
    #[inline]
    pub fn set(&self, value: T) {
        // SAFETY: see the type.
        unsafe { *self.0 = value }
    }
}

impl<T: RawHandle> Argument<T> {
    #[inline]
    pub fn handle(&self) -> Option<T::Handle> {
        // SAFETY: the specification has the program pass null or a live handle.
        unsafe { self.get().handle() }
    }
}

impl<T: Copy> Argument<*const T> {
    /// The structure that the argument points to.
    #[inline]
    pub fn pointee(&self) -> Option<T> {
        // SAFETY: the specification has such an argument point to one, unless it is null.
        unsafe { self.get().as_ref().copied() }
    }
}

impl<T: Copy> Argument<*mut T> {
    /// The items of an array argument, or with a count of 1, an output.
    #[inline]
    pub fn items(&self, count: u32) -> &[T] {
        if self.get().is_null() {
            &[]
        } else {
            // SAFETY: the specification has the argument point to that many, unless it is null.
            unsafe { std::slice::from_raw_parts(self.get(), count as usize) }
        }
    }

    /// Replaces the output that the driver has just written.
    pub fn answer(&self, value: T) {
        // SAFETY: the driver has written there.
        unsafe { *self.get() = value }
    }
}

impl<T: RawHandle> Argument<*mut T> {
    /// The handle that the call has made.
    pub fn created(&self) -> Option<T::Handle> {
        // SAFETY: the driver has written it.
        unsafe { self.items(1).first()?.handle() }
    }

    /// An array of handles; empty if any is null, which the driver will refuse.
    #[inline]
    pub fn handles(&self, count: u32) -> &[T::Handle] {
        let raw = self.items(count);
        // SAFETY: the specification has the program pass live handles.
        if raw.iter().any(|raw| unsafe { raw.handle() }.is_none()) {
            return &[];
        }
        // SAFETY: a handle is a transparent non-zero word, and none of these is zero.
        unsafe { std::slice::from_raw_parts(raw.as_ptr().cast(), raw.len()) }
    }
}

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

pub trait Traced: Sized {
    const API: u32;
    const REGISTER: &str;
    type Result: Returned;

    /// Makes the call with these arguments.
    fn forward(&self, loader: &Loader) -> Self::Result;

    /// The address of a C function of the call's type, which runs the call's hook around the next
    /// function on that route.
    fn wrapper<const ROUTE: Route>() -> usize;

    /// A C function that takes the call's parameters and then user data, and hands them to `V`.
    fn visitor<V: Visitor<Self>>() -> *mut c_void;
}

pub trait Visitor<A: Traced> {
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

            fn wrapper<const ROUTE: Route>() -> usize {
                type Function = unsafe extern "C-unwind" fn($($type),*) -> $result;
                unsafe extern "C-unwind" fn wrapper<const ROUTE: Route>($(mut $parameter: $type),*) -> $result {
                    let arguments = $name { $($parameter: Argument(&raw mut $parameter),)* };
                    // SAFETY: the next function has this type, and these are a caller's arguments for it.
                    route::wrap::<$name, ROUTE>(&arguments, |next| unsafe {
                        std::mem::transmute::<usize, Function>(next)($(arguments.$parameter.get()),*)
                    })
                }
                wrapper::<ROUTE> as Function as usize
            }

            fn visitor<V: Visitor<Self>>() -> *mut c_void {
                unsafe extern "C" fn visit<V: Visitor<$name>>($(mut $parameter: $type,)* user_data: *mut c_void) -> $result {
                    // SAFETY: the driver passes back the user data that came with this function.
                    unsafe { V::visit(&$name { $($parameter: Argument(&raw mut $parameter),)* }, user_data) }
                }
                visit::<V> as *mut c_void
            }
        }
    )*};
}
for_each_traced_call!(define_arguments);
