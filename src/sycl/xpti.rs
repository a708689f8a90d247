//! Our subscription to XPTI, the SYCL runtime's tracing framework. Its dispatcher loads us; we
//! never load or link the dispatcher.

#![allow(unsafe_code)]

use super::{queues, thread};
use crate::abi::{PTI_INVALID_QUEUE_ID, pti_view_kind::PTI_VIEW_RUNTIME_API};
use crate::filter::Views;
use crate::interner::Interner;
use crate::pipeline::event::{Source, SyclTask};
use crate::pipeline::{catch_up, publish};
use crate::{environment, loss, os};
use once_cell::race::OnceBox;
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::{env, mem, ptr};

// Values of `trace_point_type_t`.
const NODE_CREATE: u16 = 4;
const TASK_BEGIN: u16 = 10;
const TASK_END: u16 = 11;
const CALL_BEGIN: u16 = 28;
const CALL_END: u16 = 29;

/// The start of `trace_event_data_t`.
#[repr(C)]
struct Event {
    unique_id: u64,
    _data_id: u64,
    instance_id: u64,
}

/// The start of `payload_t`.
#[repr(C)]
struct Payload {
    _name: *const c_char,
    _stack_trace: *const c_char,
    source_file: *const c_char,
    line: u32,
}

/// The start of `function_with_args_t`.
#[repr(C)]
struct Function {
    id: u32,
    _name: *const c_char,
    _arguments: *const c_void,
    result: *const u32,
}

/// Gets the trace point, the parent event, the event, its instance and the trace point's data.
type Callback = unsafe extern "C" fn(u16, *const Event, *const Event, u64, *const c_void);

struct Dispatcher {
    register_stream: unsafe extern "C" fn(*const c_char) -> u8,
    register_callback: unsafe extern "C" fn(u8, u16, Callback) -> i32,
    query_payload: unsafe extern "C" fn(*const Event) -> *const Payload,
    force_enabled: unsafe extern "C" fn(bool),
    /// Old dispatchers lack it.
    stashed_tuple: Option<unsafe extern "C" fn(&mut *const c_char, &mut u64) -> i32>,
    /// Its switch is for the whole process, so we leave it alone if anyone else has a say.
    is_ours_to_switch: bool,
}

static DISPATCHER: OnceBox<Dispatcher> = OnceBox::new();

// The streams that we follow, as bits of `OPEN_STREAMS`.
const TASKS: u8 = 1;
const CALLS: u8 = 2;
static OPEN_STREAMS: AtomicU8 = AtomicU8::new(0);

impl Dispatcher {
    fn find() -> Option<Box<Self>> {
        let library = os::loaded_library(&env::var_os(environment::DISPATCHER)?)?;
        // SAFETY: the signatures are XPTI's, and the library is kept loaded.
        let dispatcher = unsafe {
            Self {
                register_stream: *library.get(b"xptiRegisterStream").ok()?,
                register_callback: *library.get(b"xptiRegisterCallback").ok()?,
                query_payload: *library.get(b"xptiQueryPayload").ok()?,
                force_enabled: *library.get(b"xptiForceSetTraceEnabled").ok()?,
                stashed_tuple: library.get(b"xptiGetStashedTuple").ok().map(|found| *found),
                is_ours_to_switch: !environment::has_other_subscriber()
                    && !environment::forbids_xpti(),
            }
        };
        mem::forget(library);
        Some(Box::new(dispatcher))
    }

    /// The runtime stashes it on the thread that creates a task, just before.
    fn queue_id(&self) -> Option<u64> {
        let (mut key, mut value) = (ptr::null(), 0);
        // SAFETY: both outputs are writable, and a key is a C string.
        let found = unsafe {
            self.stashed_tuple?(&mut key, &mut value) == 0
                && !key.is_null()
                && CStr::from_ptr(key) == c"queue_id"
        };
        found.then_some(value)
    }

    fn source_of(&self, event: &Event) -> Option<&'static Source> {
        static SOURCES: Interner<Source> = Interner::new();
        // SAFETY: the payload and its strings live as long as the event.
        let (file, line) = unsafe {
            let payload = (self.query_payload)(event).as_ref()?;
            (
                (!payload.source_file.is_null()).then(|| CStr::from_ptr(payload.source_file))?,
                payload.line,
            )
        };
        let line = if line == u32::MAX { 0 } else { line };
        Some(SOURCES.get(
            (file, line),
            |source| source.line == line && source.file == file,
            || Source { file: Box::leak(file.into()), line },
        ))
    }
}

fn stream_named(name: &CStr) -> Option<(u8, &'static [(u16, Callback)])> {
    match name.to_bytes() {
        b"sycl" => Some((
            TASKS,
            &[(NODE_CREATE, task_is_created), (TASK_BEGIN, task_begins), (TASK_END, task_ends)],
        )),
        b"ur.call" | b"ur" => Some((CALLS, &[(CALL_BEGIN, call_begins), (CALL_END, call_ends)])),
        _ => None,
    }
}

pub fn stream_opens(name: &CStr) {
    let Some((stream, callbacks)) = stream_named(name) else { return };
    let Ok(dispatcher) = DISPATCHER.get_or_try_init(|| Dispatcher::find().ok_or(())) else {
        return log::warn!("{} names no loaded XPTI dispatcher", environment::DISPATCHER);
    };
    for &(trace_point, callback) in callbacks {
        // SAFETY: the name is a C string, and this library is never unmapped.
        unsafe {
            let id = (dispatcher.register_stream)(name.as_ptr());
            (dispatcher.register_callback)(id, trace_point, callback);
        }
    }
    OPEN_STREAMS.fetch_or(stream, SeqCst);
    switch_dispatcher();
}

/// The dispatcher may be taken down next, so it is not called again.
pub fn stream_closes(name: &CStr) {
    if let Some((stream, _)) = stream_named(name) {
        OPEN_STREAMS.fetch_and(!stream, SeqCst);
    }
}

pub(super) fn follow_view() {
    if Views::RUNTIME_API.is_on() && environment::forbids_xpti() {
        log::warn!("XPTI_TRACE_ENABLE switches XPTI off, so there will be no runtime records");
    }
    switch_dispatcher();
}

/// While XPTI is off the runtime builds no events, but it opens no streams either.
fn switch_dispatcher() {
    let Some(dispatcher) = DISPATCHER.get().filter(|found| found.is_ours_to_switch) else { return };
    // A stream may open on one thread as the view changes on another: the last to switch is right.
    while OPEN_STREAMS.load(SeqCst) == TASKS | CALLS {
        let on = Views::RUNTIME_API.is_on();
        // SAFETY: the dispatcher lives while it has open streams.
        unsafe { (dispatcher.force_enabled)(on) };
        std::sync::atomic::fence(SeqCst);
        if on == Views::RUNTIME_API.is_on() {
            return;
        }
    }
}

#[inline(always)]
fn if_viewed(work: impl FnOnce() -> Option<()>) {
    if Views::RUNTIME_API.is_on() {
        loss::guarded(|| _ = work());
    }
}

unsafe extern "C" fn task_is_created(
    _: u16,
    _: *const Event,
    event: *const Event,
    _: u64,
    _: *const c_void,
) {
    if_viewed(|| {
        // SAFETY: the event is null, or lives through the notification.
        queues::remember(unsafe { event.as_ref() }?.unique_id, DISPATCHER.get()?.queue_id()?);
        None
    });
}

unsafe extern "C" fn task_begins(
    _: u16,
    _: *const Event,
    event: *const Event,
    _: u64,
    _: *const c_void,
) {
    if_viewed(|| {
        // SAFETY: the event is null, or lives through the notification.
        let (event, dispatcher) = (unsafe { event.as_ref() }?, DISPATCHER.get()?);
        let task = SyclTask {
            queue: queues::take(event.unique_id)
                .or_else(|| dispatcher.queue_id())
                .unwrap_or(PTI_INVALID_QUEUE_ID),
            node: event.unique_id,
            invocation: event.instance_id as u32,
            source: dispatcher.source_of(event),
            began: os::now(),
            enqueued: 0,
        };
        thread::with(|thread| thread.set_task(Some(task)));
        None
    });
}

unsafe extern "C" fn task_ends(_: u16, _: *const Event, _: *const Event, _: u64, _: *const c_void) {
    if_viewed(|| {
        thread::with(|thread| thread.set_task(None));
        None
    });
}

unsafe extern "C" fn call_begins(
    _: u16,
    _: *const Event,
    _: *const Event,
    _: u64,
    data: *const c_void,
) {
    if_viewed(|| {
        // SAFETY: this trace point's data is null or a `Function`.
        let function = unsafe { data.cast::<Function>().as_ref() }?;
        thread::with(|thread| thread.begin_call(function.id));
        None
    });
}

unsafe extern "C" fn call_ends(
    _: u16,
    _: *const Event,
    _: *const Event,
    _: u64,
    data: *const c_void,
) {
    if_viewed(|| {
        // SAFETY: this trace point's data is null or a `Function`, whose result has 32 bits.
        let (api, result) = unsafe {
            let function = data.cast::<Function>().as_ref()?;
            (function.id, function.result.as_ref().map_or(0, |result| *result))
        };
        let call = thread::with(|thread| thread.end_call(api, result))?;
        publish::api(PTI_VIEW_RUNTIME_API, &call);
        publish::keep_pace();
        if result == 0 && thread::waits(api) {
            catch_up::after_wait();
        }
        None
    });
}
