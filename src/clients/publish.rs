//! The writing side: any thread puts an event into a ring of its own for each client that wants it.

use super::client::{CLIENTS, Client};
use crate::abi::pti_view_kind;
use crate::correlation;
use crate::demand::{ClientSet, MOST_CLIENTS, Views};
use crate::loss;
use crate::os::per_thread;
use crate::pipeline::event::{Call, DeviceEvent, HostEvent, Operation, QueueInfo};
use crate::pipeline::{self, Writers};
use std::cell::RefCell;

/// A thread's writing ends, by the index of the client.
struct AllWriters([Writers; MOST_CLIENTS]);

impl Default for AllWriters {
    fn default() -> Self {
        Self(CLIENTS.each_ref().map(|client| Writers::new(&client.pipeline)))
    }
}

per_thread!(static WRITERS: RefCell<AllWriters>);

#[inline(always)]
fn for_each(clients: ClientSet, mut write: impl FnMut(ClientSet, &mut Writers)) {
    WRITERS.with(
        #[inline(always)]
        |writers| {
            let AllWriters(writers) = &mut *writers.borrow_mut();
            for index in clients.indices() {
                write(ClientSet::only(index), &mut writers[index]);
            }
        },
    );
}

#[inline(always)]
pub fn host(clients: ClientSet, event: HostEvent) {
    for_each(
        clients,
        #[inline(always)]
        |_, writers| writers.host(1, |_| event),
    );
}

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
    with_external_ids(clients, || HostEvent::Api { view, call: *call }, call.correlation);
}

/// A call's event, in one group with the external ids that are current on this thread.
#[inline(always)]
pub fn with_external_ids(clients: ClientSet, event: impl Fn() -> HostEvent, correlation: u32) {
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
                Some((kind, id)) => {
                    HostEvent::External { kind, id, correlation, following: following as u32 - 1 }
                }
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
#[inline(always)]
pub fn guarded(work: impl FnOnce()) {
    if std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).is_err() {
        loss(ClientSet::ALL, loss::INTERNAL_ERROR, 1);
    }
}

/// Slows a thread that outruns a drain, so that memory stays flat. Call it with no lock held.
#[inline]
pub fn keep_pace() {
    #[cold]
    fn pause() {
        let busy = WRITERS.with(|all| all.borrow_mut().0.each_mut().map(Writers::take_busy));
        let clients = Client::all().zip(busy).filter(|(_, is_busy)| *is_busy);
        clients.for_each(|(client, _)| client.pipeline.wait_for_drain());
    }
    if pipeline::may_be_behind() {
        pause();
    }
}
