//! Our subscription to XPTI, the SYCL runtime's tracing framework. Its dispatcher loads us; we
//! never load or link the dispatcher.
//!
//! We listen only to the Unified Runtime's calls. While the stream `sycl` has a listener, the runtime
//! builds an event for each task, which takes longer than the submit itself and is never freed.

#![allow(unsafe_code)]

use super::start;
use super::{calls, queues, thread};
use crate::abi::pti_view_kind::PTI_VIEW_RUNTIME_API;
use crate::clients::{publish, wake};
use crate::demand::Views;
use crate::{environment, os};
use once_cell::race::OnceBox;
use std::env;
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

// Values of `trace_point_type_t`.
pub const CALL_BEGIN: u16 = 28;
pub const CALL_END: u16 = 29;

/// The runtime's stream for debugging. While it has a listener, the calls are sent there and
/// nowhere else.
pub const DEBUG_STREAM: &CStr = c"ur.call.debug";

/// The start of `function_with_args_t`.
#[repr(C)]
pub struct CallData {
    id: u32,
    _name: *const c_char,
    /// Null, or the address of each argument.
    arguments: *const *const usize,
    result: *const u32,
}

impl CallData {
    /// Reads an argument that is a pointer.
    ///
    /// # Safety
    /// The call must be in progress, and have a pointer as that argument.
    #[inline]
    unsafe fn argument(&self, index: usize) -> Option<usize> {
        // SAFETY: the caller's duty.
        (!self.arguments.is_null()).then(|| unsafe { **self.arguments.add(index) })
    }
}

/// The dispatcher's test for a listener to a stream and trace point.
pub type HasListener = unsafe extern "C" fn(u16, u16) -> bool;

/// Gets the trace point, the parent event, the event, its instance and the trace point's data.
type Callback = unsafe extern "C" fn(u16, *const c_void, *const c_void, u64, *const CallData);

pub struct Dispatcher {
    pub register_stream: unsafe extern "C" fn(*const c_char) -> u8,
    register_callback: unsafe extern "C" fn(u8, u16, Callback) -> i32,
    force_enabled: unsafe extern "C" fn(bool),
    /// Its test for a listener, which old dispatchers lack.
    has_listener: Option<HasListener>,
    /// Whether we may switch XPTI on and off. That is for the whole process, so we leave it alone
    /// if anyone else has a say.
    pub is_ours_to_switch: bool,
    pub library: libloading::Library,
}

pub static DISPATCHER: OnceBox<Dispatcher> = OnceBox::new();

// Bits of `OPEN_STREAMS`.
pub const SYCL: u8 = 1;
pub const CALLS: u8 = 2;
pub const DEBUG_CALLS: u8 = 4;
pub static OPEN_STREAMS: AtomicU8 = AtomicU8::new(0);

impl Dispatcher {
    pub fn find() -> Option<Box<Self>> {
        let library = os::loaded_library(&env::var_os(environment::DISPATCHER)?)?;
        // SAFETY: the signatures are XPTI's, and the library is kept loaded.
        let dispatcher = unsafe {
            Self {
                register_stream: *library.get(b"xptiRegisterStream").ok()?,
                register_callback: *library.get(b"xptiRegisterCallback").ok()?,
                force_enabled: *library.get(b"xptiForceSetTraceEnabled").ok()?,
                has_listener: library.get(b"xptiCheckTraceEnabled").ok().map(|found| *found),
                is_ours_to_switch: !environment::has_other_subscriber()
                    && !environment::forbids_xpti(),
                library,
            }
        };
        Some(Box::new(dispatcher))
    }

    /// A second call for a stream changes nothing.
    pub fn listen(&self, stream: &CStr) {
        // SAFETY: the name is a C string, and this library is never unmapped.
        unsafe {
            let id = (self.register_stream)(stream.as_ptr());
            (self.register_callback)(id, CALL_END, call_ends);
            (self.register_callback)(id, CALL_BEGIN, call_begins);
        }
    }

    /// Listens to the debug stream if another subscriber has drawn the calls there.
    pub fn follow_other_subscribers(&self) {
        const ANY_TRACE_POINT: u16 = 0;
        if OPEN_STREAMS.load(SeqCst) & (CALLS | DEBUG_CALLS) == CALLS | DEBUG_CALLS
            && let Some(has_listener) = self.has_listener
            // SAFETY: the name is a C string, and the dispatcher lives while it has open streams.
            && unsafe {
                has_listener((self.register_stream)(DEBUG_STREAM.as_ptr()).into(), ANY_TRACE_POINT)
            }
        {
            self.listen(DEBUG_STREAM);
        }
    }
}

pub fn follow_view() {
    if Views::RUNTIME_API.is_on() && environment::forbids_xpti() {
        log::warn!("XPTI_TRACE_ENABLE switches XPTI off, so there will be no runtime records");
    }
    adjust_dispatcher();
}

#[inline]
pub fn wants_calls() -> bool {
    Views::RUNTIME_API.is_on() || start::is_watched()
}

/// Switches XPTI on or off as we need it. While it is off the runtime notifies nobody, but it opens
/// no streams either.
pub fn adjust_dispatcher() {
    let Some(dispatcher) = DISPATCHER.get() else { return };
    if !dispatcher.is_ours_to_switch {
        return dispatcher.follow_other_subscribers();
    }
    // A stream may open on one thread as the view changes on another: the last to switch is right.
    while OPEN_STREAMS.load(SeqCst) & (SYCL | CALLS) == SYCL | CALLS {
        let on = wants_calls();
        // SAFETY: the dispatcher lives while it has open streams.
        unsafe { (dispatcher.force_enabled)(on) };
        std::sync::atomic::fence(SeqCst);
        if on == wants_calls() {
            return;
        }
    }
}

#[inline(always)]
fn if_viewed(work: impl FnOnce() -> Option<()>) {
    if Views::RUNTIME_API.is_on() {
        publish::guarded(|| _ = work());
    }
}

pub unsafe extern "C" fn call_begins(
    _: u16,
    _: *const c_void,
    _: *const c_void,
    _: u64,
    function: *const CallData,
) {
    if_viewed(|| {
        // SAFETY: the data is null or describes the call, and one that enqueues takes a queue first.
        let (api, queue) = unsafe {
            let function = function.as_ref()?;
            (function.id, calls::enqueues(function.id).then(|| function.argument(0)).flatten())
        };
        thread::with(|thread| thread.begin_call(api, queue.unwrap_or(0)));
        None
    });
}

pub unsafe extern "C" fn call_ends(
    _: u16,
    _: *const c_void,
    _: *const c_void,
    _: u64,
    function: *const CallData,
) {
    // SAFETY: the data is null or describes the call.
    if let Some(function) = unsafe { function.as_ref() }.filter(|_| start::is_watched()) {
        publish::guarded(|| {
            // SAFETY: the only call that is asked for it takes a platform first.
            start::call_ended(function.id, || unsafe { function.argument(0) });
            if !start::is_watched() {
                adjust_dispatcher();
            }
        });
    }
    if_viewed(|| {
        // SAFETY: the data is null or describes the call, whose result has 32 bits.
        let (function, result) = unsafe {
            let function = function.as_ref()?;
            (function, function.result.as_ref().map_or(0, |result| *result))
        };
        let api = function.id;
        if let (Some(index), 0) = (calls::new_queue_argument(api), result) {
            // SAFETY: the call has succeeded, so it has written a queue there.
            queues::created(unsafe { *(function.argument(index)? as *const usize) });
        }
        let (clients, call) = thread::with(|thread| thread.end_call(api, result))?;
        publish::api(clients, PTI_VIEW_RUNTIME_API, &call);
        publish::keep_pace();
        if result == 0 && calls::waits(api) {
            wake::after_wait();
        }
        None
    });
}
