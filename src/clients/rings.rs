//! A thread's own ring for each client.

use super::client::{CLIENTS, Client};
use crate::demand::{ClientSet, MOST_CLIENTS};
use crate::os::per_thread;
use crate::pipeline::event::HostEvent;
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
pub fn for_each(clients: ClientSet, mut write: impl FnMut(ClientSet, &mut Writers)) {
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
