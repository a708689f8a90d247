//! The writing side: any thread puts an event into a ring of its own for each client that wants it.

pub use super::rings::{host, keep_pace};

use super::callers;
use super::client::Client;
use super::rings::for_each;
use crate::abi::pti_view_kind;
use crate::demand::{ClientSet, Views};
use crate::pipeline::event::{Call, DeviceEvent, HostEvent, Operation, QueueInfo};
use crate::{correlation, loss};

/// `with_geometry` are those of the clients that get a kernel's geometry too.
#[inline(never)]
pub fn device(
    (clients, with_geometry): (ClientSet, ClientSet),
    operation: &Operation,
    queue_info: &QueueInfo,
    [submitted, start, end]: [u64; 3],
) {
    // Copied field by field, the event is made in the ring and not on the stack.
    let event = || DeviceEvent {
        operation: *operation,
        queue_info: QueueInfo { ..*queue_info },
        submitted,
        start,
        end,
        with_geometry,
    };
    for_each(clients, |_, writers| writers.device(event));
}

#[inline(never)]
pub fn api(clients: ClientSet, view: pti_view_kind, call: &Call) {
    let event = || HostEvent::Api { view, call: *call };
    match Views::CALLERS.is_on() {
        true => with_prefixes(clients, Views::EXTERNAL.clients(), event(), call),
        false => with_external_ids(clients, event, call),
    }
}

/// An event that belongs to a call, in one group with the call's caller.
#[inline(always)]
pub fn with_caller(clients: ClientSet, event: HostEvent, call: &Call) {
    match Views::CALLERS.is_on() {
        true => with_prefixes(clients, ClientSet::NONE, event, call),
        false => host(clients, event),
    }
}

/// Writes the event behind its caller, and for the clients `with_ids` that behind the external ids.
#[cold]
fn with_prefixes(clients: ClientSet, with_ids: ClientSet, event: HostEvent, call: &Call) {
    let (caller, correlation, time) = (callers::of(call), call.correlation, call.start);
    correlation::with_external_ids(|ids| {
        for_each(clients, |client, writers| {
            let caller = caller.known_to(client).map(|(range, tag)| HostEvent::Caller {
                correlation,
                range,
                tag,
                next_bytes: event.record_bytes(),
                time,
            });
            let id_count = if with_ids.meets(client) { ids.count(client) } else { 0 };
            let mut current = ids.take_current(client).take(id_count);
            let count = id_count + usize::from(caller.is_some()) + 1;
            writers.host(count, |following| match (current.next(), following) {
                (Some((kind, id)), _) => HostEvent::External {
                    kind,
                    id,
                    correlation,
                    following: following as u32 - 1,
                    time,
                },
                (None, 0) => event,
                (None, _) => caller.unwrap_or(event),
            });
        })
    });
}

/// A call's event, in one group with the external ids that are current on this thread.
#[inline(always)]
pub fn with_external_ids(clients: ClientSet, event: impl Fn() -> HostEvent, call: &Call) {
    let (correlation, time) = (call.correlation, call.start);
    let with_ids = clients & Views::EXTERNAL.clients();
    if with_ids != clients {
        for_each(
            clients - with_ids,
            #[inline(always)]
            |_, writers| writers.host(1, |_| event()),
        );
    }
    if with_ids.is_empty() {
        return;
    }
    correlation::with_external_ids(|ids| {
        for_each(with_ids, |client, writers| {
            let count = ids.count(client);
            let mut current = ids.take_current(client);
            writers.host(count + 1, |following| match current.next() {
                Some((kind, id)) => HostEvent::External {
                    kind,
                    id,
                    correlation,
                    following: following as u32 - 1,
                    time,
                },
                None => event(),
            });
        })
    });
}

pub fn overhead(api: u32, start: u64, end: u64) {
    let thread = correlation::thread_id();
    host(Views::OVERHEAD.clients(), HostEvent::Overhead { api, thread, start, end });
}

/// Counts records as lost, for each of these clients.
#[cold]
pub fn loss(clients: ClientSet, reason: loss::Reason, records: usize) {
    Client::each(clients).for_each(|client| client.pipeline.losses().count(reason, records));
}

/// Keeps a panic from reaching the C code that called us. It counts as a loss for every client.
/// In the shutdown the work is left out, since it may need a lock of a thread that was killed.
#[inline(always)]
pub fn guarded(work: impl FnOnce()) {
    if !crate::os::is_shutting_down()
        && std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err()
    {
        loss(ClientSet::ALL, loss::INTERNAL_ERROR, 1);
    }
}
