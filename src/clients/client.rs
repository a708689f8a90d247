//! A client: one profiler, with what it has selected and the pipeline that delivers its records.

use super::selection::Selection;
use crate::callbacks::{BufferCallbacks, Clock};
use crate::demand::{ClientSet, Detail, MOST_CLIENTS, Views};
use crate::error::{Error, Result};
use crate::pipeline::Pipeline;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::*};

/// The first is the default client, on which Intel's functions act. The others are opened and
/// closed. None is ever freed, since any thread may still be writing to its rings.
pub(super) static CLIENTS: [Client; MOST_CLIENTS] = [
    Client::new(0),
    Client::new(1),
    Client::new(2),
    Client::new(3),
    Client::new(4),
    Client::new(5),
    Client::new(6),
    Client::new(7),
];

const _: () = assert!(MOST_CLIENTS == crate::abi::PTIX_MAX_CLIENTS as usize + 1);

/// The handle of a client that is not open.
const CLOSED: usize = 0;
/// That of one that is being opened or closed.
const CHANGING: usize = 1;

pub struct Client {
    /// The set that holds just this client.
    pub id: ClientSet,
    pub pipeline: Pipeline,
    /// How many lists the driver had failed to describe at its last flush.
    pub unknown_lists: AtomicU64,
    handle: AtomicUsize,
    generation: AtomicU32,
    /// Its lock is never held around a callback or a call of the driver.
    selection: Mutex<Selection>,
}

impl Client {
    const fn new(index: usize) -> Self {
        let (id, selection) = (ClientSet::only(index), Mutex::new(Selection::new()));
        Self {
            id,
            pipeline: Pipeline::new(id),
            unknown_lists: AtomicU64::new(0),
            handle: AtomicUsize::new(CLOSED),
            generation: AtomicU32::new(1),
            selection,
        }
    }

    pub fn default() -> &'static Self {
        &CLIENTS[0]
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        CLIENTS.iter()
    }

    #[inline]
    pub fn each(clients: ClientSet) -> impl Iterator<Item = &'static Self> {
        clients.indices().map(|index| &CLIENTS[index])
    }

    pub fn by_handle(handle: usize) -> Result<&'static Self> {
        let has_it = |client: &&Self| handle > CHANGING && client.handle.load(Acquire) == handle;
        Self::all().find(has_it).ok_or(Error::NoSuchClient)
    }

    pub fn is_default(&self) -> bool {
        self.id == Self::default().id
    }

    /// Tells it from the clients that had its index before. It is never 0.
    pub(super) fn generation(&self) -> u32 {
        self.generation.load(Relaxed)
    }

    /// Takes it to have had no record of a range, and so to be owed none.
    pub fn forget_ranges(&self) {
        self.generation.fetch_add(1, Relaxed);
    }

    /// Whether it has one of these views on.
    pub fn has_on(&self, views: Views) -> bool {
        views.clients().meets(self.id)
    }

    /// Changes what it records.
    pub fn select<R>(&self, change: impl FnOnce(&mut Selection) -> R) -> R {
        let selection = &mut *self.selection.lock();
        let result = change(selection);
        selection.derive_demand(self.id, self.is_default());
        result
    }

    pub fn set_callbacks(&'static self, callbacks: BufferCallbacks) -> Result<()> {
        self.pipeline.set_callbacks(callbacks)?;
        self.select(|selection| selection.has_launch_calls = callbacks.layout.has_launch_calls());
        Ok(())
    }

    /// Takes a client that is not open, and sets it up. Gives
    /// its handle, which is never given again.
    pub fn open(callbacks: BufferCallbacks, clock: Clock) -> Result<usize> {
        static NEXT_HANDLE: AtomicUsize = AtomicUsize::new(0x636c_6900_0000);
        let client = Self::all()
            .skip(1)
            .find(|client| {
                client.handle.compare_exchange(CLOSED, CHANGING, AcqRel, Acquire).is_ok()
            })
            .ok_or(Error::TooManyClients)?;
        client.select(Selection::clear);
        let opened = client.pipeline.reset(clock).and_then(|()| client.set_callbacks(callbacks));
        let handle = opened.map(|()| NEXT_HANDLE.fetch_add(16, Relaxed));
        client.handle.store(*handle.as_ref().unwrap_or(&CLOSED), Release);
        handle
    }

    /// Ends the handle, has `finish` deliver the last records, and forgets the callbacks.
    pub fn close(handle: usize, finish: impl FnOnce(&'static Self) -> Result<()>) -> Result<()> {
        let client = Self::by_handle(handle)?;
        let taken = client.handle.compare_exchange(handle, CHANGING, AcqRel, Acquire);
        taken.map_err(|_| Error::NoSuchClient)?;
        let result = finish(client);
        client.forget_ranges();
        Detail::ALL.iter().for_each(|detail| detail.switch(client.id, false));
        let result = result.and(client.pipeline.reset(Clock::REAL_TIME));
        client.handle.store(CLOSED, Release);
        result
    }
}
