//! What the XPTI dispatcher tells its subscribers: that a stream opens or closes.

#![allow(unsafe_code)]

use super::start::{self, PlatformObserver};
use super::subscription::*;
use super::{location, proxy};
use crate::{environment, os};
use std::env;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

/// How often to look again for other subscribers. They may hear of the debug stream after us, and
/// nothing tells when they have. The library's thread therefore looks in its next rounds, while the
/// runtime is still starting.
static LOOKS_DUE: AtomicU8 = AtomicU8::new(0);

fn stream_named(name: &CStr) -> Option<u8> {
    match name.to_bytes() {
        b"sycl" => Some(SYCL),
        b"ur.call" | b"ur" => Some(CALLS),
        _ => (name == DEBUG_STREAM).then_some(DEBUG_CALLS),
    }
}

pub fn stream_opens(name: &CStr, observer: PlatformObserver) {
    let Some(stream) = stream_named(name) else { return };
    let Ok(dispatcher) = DISPATCHER.get_or_try_init(|| Dispatcher::find().ok_or(())) else {
        return log::warn!("{} names no loaded XPTI dispatcher", environment::DISPATCHER);
    };
    match stream {
        SYCL => location::find_runtimes(),
        CALLS => {
            add_tracing_layer();
            start::watch(observer);
            dispatcher.listen(name);
            if dispatcher.is_ours_to_switch {
                // SAFETY: the name is a C string.
                proxy::stream_of_calls_is(unsafe { (dispatcher.register_stream)(name.as_ptr()) });
                proxy::replace_entries(&dispatcher.library);
            }
        }
        _ if dispatcher.is_ours_to_switch => {}
        _ => LOOKS_DUE.store(2, SeqCst),
    }
    OPEN_STREAMS.fetch_or(stream, SeqCst);
    adjust_dispatcher();
}

/// Asks for the runtime's tracing layer. The runtime reads its list of layers just after it has
/// opened the stream of calls.
fn add_tracing_layer() {
    let is_sycl_2025 = os::loaded_library(os::names::SYCL_2025.as_ref()).is_some();
    os::set_variables(environment::with_tracing_layer(is_sycl_2025, env::var_os).as_slice());
}

/// Notes that a stream has closed. The dispatcher may be taken down next, so it is not called
/// again.
pub fn stream_closes(name: &CStr) {
    if let Some(stream) = stream_named(name) {
        OPEN_STREAMS.fetch_and(!stream, SeqCst);
    }
}

/// Looks for other subscribers if that is due. Call in each round of the library's thread.
pub fn look_for_other_subscribers() {
    if LOOKS_DUE.fetch_update(SeqCst, SeqCst, |looks| looks.checked_sub(1)).is_ok()
        && let Some(dispatcher) = DISPATCHER.get()
    {
        dispatcher.follow_other_subscribers();
    }
}
