//! The program's own control of the recording: through ITT, a named range or a variable.
//!
//! Each change takes effect on the program's thread, before its call returns.

use crate::panics::guarded;
use crate::{early, fatal, session, switch, system, worker};
use pti_abi::ptix_control_event::*;
use pti_abi::{
    PTIX_VIEW_RANGE, pti_result, ptix_fptr_control, ptix_fptr_range, ptix_view_record_range,
    raw_ptix_control_event,
};
use pti_trace_request::control::Action;
use pti_trace_request::now;
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::{env, mem, ptr};

/// The variable with which a program switches unitrace on and off.
pub const VARIABLE: &str = "PTI_ENABLE_COLLECTION";

const SUBSCRIBE: &CStr = c"ptixControlSubscribe";
const SET_FALLBACK: &CStr = c"ptixRangeSetFallback";

type SetFallback = unsafe extern "C" fn(ptix_fptr_range) -> pti_result;
type Subscribe = unsafe extern "C" fn(ptix_fptr_control, *const c_char, *mut c_void) -> pti_result;

/// Takes in what the process was started with: the variable, and a library that it links.
pub fn prepare() {
    // An order from another shell counts as later than the environment.
    let action = env::var_os(VARIABLE).and_then(|value| action_of(value.as_encoded_bytes()));
    action.into_iter().for_each(switch::take);
    subscribe_to_loaded();
}

/// Listens to our library, if it is in the process. Doing so again changes nothing.
pub fn subscribe_to_loaded() {
    for library in pti_os::loaded_libraries_named(pti_os::names::LIBRARY_PREFIX) {
        // SAFETY: that is its type, and our library is never unloaded.
        unsafe {
            if let Ok(function) = library.get::<Subscribe>(SUBSCRIBE.to_bytes()) {
                let set_fallback = library.get::<SetFallback>(SET_FALLBACK.to_bytes());
                subscribe_with(*function, set_fallback.ok().map(|it| *it));
            }
        }
    }
}

/// Listens to a library that the program is about to use for ranges, if that is ours.
///
/// # Safety
/// `library` must be the system's handle of an open library.
pub unsafe fn subscribe_to(library: *mut c_void) {
    // SAFETY: the caller's duty, and that is its type.
    unsafe {
        match system::export_of(library, SUBSCRIBE) {
            0 => {}
            function => subscribe_with(
                mem::transmute::<usize, Subscribe>(function),
                mem::transmute::<usize, Option<SetFallback>>(system::export_of(
                    library,
                    SET_FALLBACK,
                )),
            ),
        }
    }
}

/// # Safety
/// The functions must be `ptixControlSubscribe` and `ptixRangeSetFallback`.
unsafe fn subscribe_with(subscribe: Subscribe, set_fallback: Option<SetFallback>) {
    let Some(request) = session::request() else { return };
    let name = request.range.as_deref().and_then(|name| CString::new(name).ok());
    // SAFETY: the name is copied, and the callback is never unloaded.
    unsafe {
        subscribe(Some(hear), name.as_deref().map_or(ptr::null(), CStr::as_ptr), ptr::null_mut())
    };
    if request.views.contains(&PTIX_VIEW_RANGE) && !early::is_over() {
        // SAFETY: the callback is never unloaded.
        set_fallback.map(|set| unsafe { set(Some(hear_range)) });
    }
}

/// Keeps a range from before tracing, if it falls into the time that is recorded.
unsafe extern "C" fn hear_range(range: *const ptix_view_record_range, end: u64) {
    static LAST_READ: AtomicU64 = AtomicU64::new(0);
    // SAFETY: the library passes a record.
    let range = unsafe { *range };
    guarded(|| {
        if end != 0 {
            early::end(range._range_id, end);
        } else if let Some(request) = session::request().filter(|_| !early::is_over()) {
            // Reading the order takes several system calls, and ranges can come fast.
            let millisecond = pti_os::now() / 1_000_000;
            if LAST_READ.swap(millisecond, SeqCst) != millisecond {
                obey_earlier_order();
            }
            if switch::is_on(request) && (request.from..request.until).contains(&now()) {
                early::begin(range);
            }
        }
    });
}

extern "C" fn hear(event: raw_ptix_control_event, _: *mut c_void) {
    guarded(|| {
        obey_earlier_order();
        match event.try_into() {
            Ok(PTIX_CONTROL_PAUSE) => switch::take(Action::Pause),
            Ok(PTIX_CONTROL_RESUME) => switch::take(Action::Resume),
            Ok(PTIX_CONTROL_DETACH) => switch::take(Action::Stop),
            Ok(PTIX_CONTROL_RANGE_BEGIN) => switch::range_begins(session::request()?),
            Ok(PTIX_CONTROL_RANGE_END) => switch::range_ends(),
            _ => return None,
        }
        apply()
    });
}

/// Follows a new value of [`VARIABLE`], in a run that was started paused.
pub fn variable_changes(value: &[u8]) {
    if let Some(action) = action_of(value) {
        obey_earlier_order();
        switch::take(action);
        apply();
    }
}

fn action_of(value: &[u8]) -> Option<Action> {
    let action = if value == b"1" { Action::Resume } else { Action::Pause };
    session::request()?.starts_paused.then_some(action)
}

/// Keeps orders and the program's own changes in their sequence until the worker does.
fn obey_earlier_order() {
    if !worker::is_started() {
        system::uncancelled(session::obey_order);
    }
}

/// Brings the views in line with the switch, if tracing has started.
fn apply() -> Option<()> {
    thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });
    let session = worker::own_session()?;
    if !INSIDE.replace(true) {
        // This thread takes locks that the end of the capture needs.
        fatal::deferred(|| worker::follow_switch(session));
        INSIDE.set(false);
    }
    Some(())
}
