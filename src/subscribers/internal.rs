//! The two domains about the library itself.

use super::domain::Domain;
use super::registry::{self, Subscriber};
use crate::abi::pti_callback_phase::{self, *};
use crate::abi::pti_internal_callback_data;
use crate::abi::pti_internal_event_type::PTI_INTERNAL_EVENT_TYPE_WARNING;
use crate::clients::Client;
use crate::{correlation, loss};
use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

fn tell(
    subscriber: &Arc<Subscriber>,
    domain: Domain,
    phase: pti_callback_phase,
    detail: u32,
    message: &CStr,
) {
    let data = pti_internal_callback_data {
        _domain: domain.0 as u32,
        _phase: phase as u32,
        _detail: detail,
        _message: message.as_ptr(),
    };
    subscriber.notify(|listener| listener.call(domain.0, 0, None, data, &mut 0));
}

/// Tells subscribers, on our thread, that it starts or stops working. One who subscribes while it
/// is working hears of a start first.
pub fn thread_is_working(working: bool) {
    if !registry::is_wanted(Domain::THREADS) {
        return;
    }
    for subscriber in registry::subscribers().iter().rev() {
        let phases = subscriber.phases(Domain::THREADS);
        let changed = (phases.enter || phases.exit)
            && subscriber.knows_thread.swap(working, Relaxed) != working;
        if changed && if working { phases.enter } else { phases.exit } {
            let phase = if working {
                PTI_CB_PHASE_INTERNAL_THREAD_START
            } else {
                PTI_CB_PHASE_INTERNAL_THREAD_END
            };
            tell(subscriber, Domain::THREADS, phase, correlation::thread_id(), c"pti-drain");
        }
    }
}

/// Raises one event for each of the default client's loss counts that has grown. Call it with no lock held.
pub fn report_losses() {
    if !registry::is_wanted(Domain::EVENT) {
        return;
    }
    for (reason, count) in Client::default().pipeline.losses().take_unreported() {
        let message = format!("{count} lost. {}", loss::explain(reason).to_string_lossy());
        let message = CString::new(message).unwrap_or_default();
        for subscriber in registry::subscribers().iter().rev() {
            let phases = subscriber.phases(Domain::EVENT);
            if phases.enter || phases.exit {
                tell(
                    subscriber,
                    Domain::EVENT,
                    PTI_CB_PHASE_INTERNAL_EVENT,
                    PTI_INTERNAL_EVENT_TYPE_WARNING as u32,
                    &message,
                );
            }
        }
    }
}
