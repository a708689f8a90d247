//! Level Zero handles as values that can be compared, hashed and sent between threads.

use level_zero_sys::*;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::num::NonZeroUsize;

/// A raw handle type.
pub trait RawHandle: Copy {
    type Handle;

    /// The handle as a value; `None` for null.
    ///
    /// # Safety
    /// It must be null, or name a live object.
    unsafe fn handle(self) -> Option<Self::Handle>;

    /// The raw form of a handle.
    fn of(handle: Self::Handle) -> Self;
}

/// A handle as a client gave it. It may be any number, so it can only be compared with known ones.
#[derive(Clone, Copy, PartialEq)]
pub struct Unchecked<H>(NonZeroUsize, PhantomData<H>);

impl<H> Unchecked<H> {
    /// Takes a client's handle; `None` for null.
    pub fn new(raw: *mut c_void) -> Option<Self> {
        NonZeroUsize::new(raw.addr()).map(|address| Self(address, PhantomData))
    }
}

macro_rules! handles {
    ($($name:ident($raw:ty),)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        pub struct $name(NonZeroUsize);

        impl $name {
            #[inline]
            pub fn raw(self) -> $raw {
                self.0.get() as $raw
            }
        }

        impl RawHandle for $raw {
            type Handle = $name;

            #[inline]
            unsafe fn handle(self) -> Option<$name> {
                NonZeroUsize::new(self as usize).map($name)
            }

            #[inline]
            fn of(handle: $name) -> Self {
                handle.raw()
            }
        }

        impl PartialEq<Unchecked<$name>> for $name {
            fn eq(&self, other: &Unchecked<$name>) -> bool {
                self.0 == other.0
            }
        }

        impl From<$name> for usize {
            #[inline]
            fn from(handle: $name) -> usize {
                handle.0.get()
            }
        }
    )*};
}

handles! {
    DriverHandle(ze_driver_handle_t),
    DeviceHandle(ze_device_handle_t),
    ContextHandle(ze_context_handle_t),
    QueueHandle(ze_command_queue_handle_t),
    ListHandle(ze_command_list_handle_t),
    FenceHandle(ze_fence_handle_t),
    PoolHandle(ze_event_pool_handle_t),
    EventHandle(ze_event_handle_t),
    ModuleHandle(ze_module_handle_t),
    KernelHandle(ze_kernel_handle_t),
    ImageHandle(ze_image_handle_t),
    GraphHandle(ze_graph_handle_t),
    ExecutableHandle(ze_executable_graph_handle_t),
    GroupHandle(zet_metric_group_handle_t),
    MetricHandle(zet_metric_handle_t),
    ProgrammableHandle(zet_metric_programmable_exp_handle_t),
    StreamerHandle(zet_metric_streamer_handle_t),
    MetricTracerHandle(zet_metric_tracer_exp_handle_t),
    DecoderHandle(zet_metric_decoder_exp_handle_t),
    QueryPoolHandle(zet_metric_query_pool_handle_t),
    QueryHandle(zet_metric_query_handle_t),
    EngineHandle(zes_engine_handle_t),
}

/// A handle as the client's structs hold it; null for none.
#[inline]
pub fn pointer(handle: Option<impl Into<usize>>) -> *mut c_void {
    handle.map_or(0, Into::into) as _
}
