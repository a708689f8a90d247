//! The crate [`level_zero`], with what only tests need: a start on the test's device, empty kernels,
//! names for handles, and raw calls.
//!
//! A test stands for a C program, and some break Level Zero's rules on purpose. So [`TestGpu::open`]
//! and [`ze!`](crate::ze) make the `unsafe` promise for it, and each case has a process of its own.

mod gpu;
mod hooked;
mod names;
mod spirv;
mod timestamps;

pub use gpu::TestGpu;
pub use hooked::IsHooked;
pub use level_zero::{
    ANY_LIST, Context, Device, Engine, Event, EventKind, EventPool, ExecutableGraph, FOREVER,
    Fence, Gpu, Graph, Image, Kernel, Launch, List, Memory, Queue, check, loader,
};
pub use names::handle_names;
pub use spirv::empty_kernel_spirv;
pub use timestamps::{Query, QueryTimestamps, written_ticks};

/// Calls the loader and gives the result code.
#[macro_export]
macro_rules! ze {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        if $crate::level_zero::loader().$function.is_none() {
            $crate::require_function(stringify!($function));
        }
        // SAFETY: a test passes handles and pointers as the program it stands for would.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe { $crate::level_zero::loader().$function($($argument),*) }
    }};
}

/// Calls the loader and panics unless the call succeeds.
#[macro_export]
macro_rules! ze_ok {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::level_zero::check(stringify!($function), $crate::ze!($function($($argument),*)))
    };
}

/// Calls a function whose last parameter is its output, and gives that output.
#[macro_export]
macro_rules! ze_get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut output = Default::default();
        $crate::ze_ok!($function($($argument,)* &mut output));
        output
    }};
}
