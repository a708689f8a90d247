//! The ranges that are open on each thread, and their records.
//!
//! A thread follows its ranges while somebody listens, and beyond that until it has none open. Those
//! that it does not follow therefore lie outside all that it does, and an end finds its own beginning
//! or none.

use super::client::Client;
use super::control::{self, Subscribers};
use super::rings;
use crate::abi::ptix_range_kind::{self, *};
use crate::abi::{
    PTIX_MAX_OPEN_RANGES, PTIX_VIEW_RANGE, pti_view_record_base, ptix_view_record_range,
};
use crate::callbacks::RangeCallback;
use crate::demand::{ClientSet, MOST_CLIENTS, Views};
use crate::labels::Label;
use crate::os::{self, per_thread};
use crate::pipeline::event::{HostEvent, RangeStart};
use crate::{correlation, loss};
use once_cell::race::OnceBox;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::*};
use std::time::Duration;

/// What an end has in common with its beginning. A domain or name is the address of its label.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Pushed,
    Task { domain: usize },
    Overlapped { domain: usize, id: [u64; 3] },
    Event { name: usize },
}

impl Key {
    fn kind(self) -> ptix_range_kind {
        match self {
            Self::Pushed | Self::Task { .. } => PTIX_RANGE_TASK,
            Self::Overlapped { .. } | Self::Event { .. } => PTIX_RANGE_EVENT,
        }
    }
}

/// How a range is called.
#[derive(Clone, Copy)]
pub struct Title {
    pub domain: &'static Label,
    pub name: &'static Label,
}

struct Range {
    key: Key,
    id: u32,
    title: Title,
    start: u64,
    subscribers: Subscribers,
    /// By index, the [`Client::generation`] that has had its record.
    told: [AtomicU32; MOST_CLIENTS],
    /// Another thread may end an overlapped task.
    has_ended: AtomicBool,
}

#[derive(Default)]
struct Thread {
    /// Innermost last. The ones that a client has been told of come first.
    open: Vec<Arc<Range>>,
    /// How many tasks are open beyond the limit.
    excess: u64,
}

per_thread!(static THREAD: RefCell<Thread>);

static WAS_WANTED: AtomicBool = AtomicBool::new(false);

/// Call before anybody starts to listen.
pub fn start_following() {
    WAS_WANTED.store(true, SeqCst);
}

/// Whether anybody has ever listened. Until then, beginnings and ends need not be reported.
#[inline]
pub fn are_followed() -> bool {
    WAS_WANTED.load(Relaxed)
}

static FALLBACK: OnceBox<RangeCallback> = OnceBox::new();

/// Sets the callback for what no client gets. Gives false if there is another.
pub fn set_fallback(callback: RangeCallback) -> bool {
    *FALLBACK.get_or_init(|| Box::new(callback)) == callback
}

/// Tells the fallback of a beginning, or of an end if that is not 0.
fn fall_back(kind: ptix_range_kind, [id, parent]: [u32; 2], title: Title, [start, end]: [u64; 2]) {
    let Some(callback) = FALLBACK.get() else { return };
    let record = ptix_view_record_range {
        _view_kind: pti_view_record_base { _view_kind: PTIX_VIEW_RANGE },
        _kind: kind as u32,
        _range_id: id,
        _parent_id: parent,
        _thread_id: correlation::thread_id(),
        _start_timestamp: start,
        _name: title.name.text.as_ptr(),
        _domain: title.domain.text.as_ptr(),
    };
    callback.call(&record, end);
}

/// The open overlapped tasks of all threads. A forked child may never get the lock.
fn overlapped() -> Option<MutexGuard<'static, FxHashMap<Key, Arc<Range>>>> {
    static OPEN: Mutex<FxHashMap<Key, Arc<Range>>> =
        Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    static IS_STUCK: AtomicBool = AtomicBool::new(false);
    let patience = if IS_STUCK.load(Relaxed) { Duration::ZERO } else { Duration::from_secs(1) };
    let guard = OPEN.try_lock_for(patience);
    IS_STUCK.store(guard.is_none(), Relaxed);
    guard
}

fn with_thread<R>(use_thread: impl FnOnce(&mut Thread) -> R) -> R {
    THREAD.with(|thread| use_thread(&mut thread.borrow_mut()))
}

fn next_id() -> u32 {
    static LAST: AtomicU32 = AtomicU32::new(0);
    match LAST.fetch_add(1, Relaxed).wrapping_add(1) {
        0 => next_id(),
        id => id,
    }
}

/// Begins a range, now or at `time`. One that may overlap first ends the open one with its key.
pub fn begin(key: Key, title: impl FnOnce() -> Title, time: Option<u64>) {
    if key.kind() == PTIX_RANGE_EVENT {
        end(key, time);
    }
    let is_wanted = Views::RANGE.is_on() || control::has_subscribers() || FALLBACK.get().is_some();
    if !with_thread(|thread| (is_wanted || !thread.open.is_empty()) && thread.make_room(key)) {
        return;
    }
    let (title, subscribers) = (title(), Subscribers::now());
    subscribers.range_begins(title.name);
    let (id, start) = (next_id(), time.unwrap_or_else(os::now));
    let (told, has_ended) = Default::default();
    let range = Arc::new(Range { key, id, title, start, subscribers, told, has_ended });
    if let Key::Overlapped { .. } = key
        && let Some(mut open) = overlapped()
    {
        open.insert(key, range.clone());
    }
    let clients = Views::RANGE.clients();
    if clients.is_empty() {
        fall_back(key.kind(), [id, innermost(clients)], title, [start, 0]);
    }
    with_thread(|thread| {
        thread.open.push(range);
        thread.tell(clients);
    });
    rings::keep_pace();
}

/// Ends the innermost range with that key, if there is one.
pub fn end(key: Key, time: Option<u64>) {
    let own = with_thread(|thread| thread.take(key));
    let range = match key {
        Key::Overlapped { .. } => own.or(overlapped().and_then(|mut open| open.remove(&key))),
        _ => own,
    };
    let Some(range) = range.filter(|range| !range.has_ended.swap(true, AcqRel)) else { return };
    let told = range.told_clients();
    let reported = os::now();
    let end = time.unwrap_or(reported).max(range.start);
    if told.is_empty() {
        fall_back(key.kind(), [range.id, 0], range.title, [range.start, end]);
    } else {
        rings::host(told, HostEvent::RangeEnd { id: range.id, start: range.start, end, reported });
    }
    range.subscribers.range_ended(range.title.name);
    rings::keep_pace();
}

/// Records a moment, which is now or at `time`.
pub fn mark(title: impl FnOnce() -> Title, time: Option<u64>) {
    let clients = Views::RANGE.clients();
    if !clients.is_empty() {
        let (start, parent) = (time.unwrap_or_else(os::now), innermost(clients));
        announce(clients, PTIX_RANGE_MARKER, [next_id(), parent], title(), start);
        rings::keep_pace();
    } else if FALLBACK.get().is_some() {
        let (start, parent) = (time.unwrap_or_else(os::now), innermost(clients));
        fall_back(PTIX_RANGE_MARKER, [next_id(), parent], title(), [start, 0]);
    }
}

/// The id of the thread's innermost range, or 0. These clients have had its record by then.
pub(super) fn innermost(clients: ClientSet) -> u32 {
    with_thread(|thread| {
        thread.tell(clients);
        thread.open.last().map_or(0, |range| range.id)
    })
}

fn announce(
    to: ClientSet,
    kind: ptix_range_kind,
    [id, parent]: [u32; 2],
    title: Title,
    start: u64,
) {
    let (thread, Title { domain, name }) = (correlation::thread_id(), title);
    rings::host(to, HostEvent::Range(RangeStart { kind, id, parent, thread, start, name, domain }));
}

impl Range {
    fn is_open(&self) -> bool {
        !self.has_ended.load(Acquire)
    }

    fn told_clients(&self) -> ClientSet {
        let told = Client::all().zip(&self.told);
        told.filter(|(client, told)| told.load(Acquire) == client.generation())
            .fold(ClientSet::NONE, |clients, (client, _)| clients | client.id)
    }
}

impl Thread {
    /// Says whether one more range fits, and counts it as lost if not.
    fn make_room(&mut self, key: Key) -> bool {
        const MOST: usize = PTIX_MAX_OPEN_RANGES as usize;
        if self.open.len() >= MOST && self.excess == 0 {
            self.open.retain(|range| range.is_open());
        }
        let fits = self.open.len() < MOST && self.excess == 0;
        if !fits {
            self.excess += u64::from(key.kind() == PTIX_RANGE_TASK);
            for client in Client::each(Views::RANGE.clients()) {
                client.pipeline.losses().count(loss::TOO_MANY_RANGES, 1);
            }
        }
        fits
    }

    /// Takes the innermost range with that key, once the clients of the view have been told of it.
    fn take(&mut self, key: Key) -> Option<Arc<Range>> {
        if self.excess > 0 && key.kind() == PTIX_RANGE_TASK {
            self.excess -= 1;
            return None;
        }
        self.tell(Views::RANGE.clients());
        let depth = self.open.iter().rposition(|range| range.key == key && range.is_open())?;
        Some(self.open.remove(depth))
    }

    /// Gives each client the records of the open ranges that it has not had.
    fn tell(&mut self, clients: ClientSet) {
        while self.open.pop_if(|range| !range.is_open()).is_some() {}
        for (index, client) in clients.indices().zip(Client::each(clients)) {
            let generation = client.generation();
            let is_told = |range: &Arc<Range>| range.told[index].load(Relaxed) == generation;
            let last_told = self.open.iter().rposition(is_told);
            let (told, untold) = self.open.split_at(last_told.map_or(0, |depth| depth + 1));
            let mut parent = told.iter().rfind(|it| it.is_open()).map_or(0, |range| range.id);
            for range in untold.iter().filter(|range| range.is_open()) {
                announce(client.id, range.key.kind(), [range.id, parent], range.title, range.start);
                range.told[index].store(generation, Release);
                parent = range.id;
            }
        }
    }
}

/// The overlapped tasks that a thread leaves behind can still be ended, but only so many are kept.
impl Drop for Thread {
    fn drop(&mut self) {
        const MOST_KEPT: usize = 1 << 16;
        if !self.open.is_empty()
            && let Some(mut open) = overlapped().filter(|open| open.len() > MOST_KEPT)
        {
            self.open.iter().for_each(|range| _ = open.remove(&range.key));
        }
    }
}
