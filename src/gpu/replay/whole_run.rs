//! One record for a whole run of a list or graph whose operations cannot be timed one by one.

use crate::demand::ClientSet;
use crate::driver::{self, EventHandle, ListHandle, Ticks};
use crate::gpu::device::{EventPool, ListInfo};
use crate::gpu::timing::*;
use crate::names::Name;
use crate::pipeline::event::{Kernel, Operation, Origin, QueueInfo, Work};
use crate::{correlation, loss, os};
use parking_lot::Mutex;
use std::sync::Arc;

pub const GRAPH_REPLAY: Name = c"[graph replay]";
const COMMAND_LIST: Name = c"[command list]";

/// The most markers at one time. Each is a list, which holds about a megabyte.
const MOST_MARKERS: usize = 128;

/// A regular list of ours with one barrier, which signals an event.
struct Marker {
    info: ListInfo,
    list: ListHandle,
    event: EventHandle,
}

/// The markers that are submitted before and after a list. They are used again.
#[derive(Default)]
pub struct Markers(Mutex<Store>);

#[derive(Default)]
struct Store {
    spare: Vec<Marker>,
    count: usize,
}

impl Markers {
    fn take(&self, like: &ListInfo) -> Option<Marker> {
        let store = &mut *self.0.lock();
        let fits = |it: &Marker| {
            Arc::ptr_eq(&it.info.pool, &like.pool)
                && it.info.properties.ordinal == like.properties.ordinal
        };
        if let Some(index) = store.spare.iter().position(fits) {
            like.driver().reset_event(store.spare[index].event).ok()?;
            return Some(store.spare.remove(index));
        }
        let marker = (store.count < MOST_MARKERS).then(|| Marker::build(like))??;
        store.count += 1;
        Some(marker)
    }

    fn give_back(&self, markers: impl IntoIterator<Item = Marker>) {
        self.0.lock().spare.extend(markers);
    }

    /// Frees the spare ones whose events are of a chosen pool.
    pub fn free(&self, chosen: impl Fn(&EventPool) -> bool) {
        let Store { spare, count } = &mut *self.0.lock();
        *count -= spare.extract_if(.., |it| chosen(&it.info.pool)).map(Marker::free).count();
    }
}

impl Marker {
    fn build(info: &ListInfo) -> Option<Self> {
        let (driver, event) = (info.driver(), info.pool.take().ok()?);
        let list = driver.create_list(info.regular_properties());
        let list = list.inspect_err(|_| info.pool.give_back([event])).ok()?;
        let marker = Self { info: info.clone(), list, event };
        if driver
            .append_barrier(list, Some(event), &[])
            .and_then(|()| driver.close_list(list))
            .is_err()
        {
            marker.free();
            return None;
        }
        Some(marker)
    }

    fn free(self) {
        match self.info.driver().destroy_list(self.list) {
            Ok(()) => self.info.pool.recycle(&[self.event]),
            Err(_) => self.info.pool.abandon([self.event]),
        }
    }

    fn time(&self) -> driver::Result<Option<u64>> {
        Ok(self.info.driver().ticks(self.event)?.map(|ticks| ticks.global.kernelEnd))
    }
}

/// An execution of a list between two markers.
pub struct WholeRun {
    store: &'static Markers,
    /// The one before and the one after, until the run is over.
    markers: Vec<Marker>,
    queue_info: QueueInfo,
    submitted: Submitted,
    history: History,
}

impl WholeRun {
    pub fn new(
        store: &'static Markers,
        like: &ListInfo,
        queue_info: QueueInfo,
        origin: Origin,
    ) -> Option<Self> {
        let audience =
            Some(Interest::now().audience_of_whole_run()).filter(|it| !it.clients.is_empty())?;
        let work = Work::Kernel { kernel: const { &Kernel::named(COMMAND_LIST) }, geometry: None };
        let operation = Operation { work, id: correlation::next_operation_id(), origin };
        let markers = (0..2).map_while(|_| store.take(like)).collect();
        let submitted = Submitted { operation, audience, time: os::now() };
        let run = Self { store, markers, queue_info, submitted, history: History::default() };
        (run.markers.len() == 2).then_some(run)
    }

    /// What to submit in place of the list.
    pub fn around(&self, list: ListHandle) -> [ListHandle; 3] {
        [self.markers[0].list, list, self.markers[1].list]
    }
}

impl Drop for WholeRun {
    fn drop(&mut self) {
        self.store.give_back(self.markers.drain(..));
    }
}

impl Execution for WholeRun {
    fn poll(&mut self, depth: CollectDepth) -> Poll {
        let began = (depth == CollectDepth::All).then(os::now);
        let Ok(end) = self.markers[1].time() else { return Poll::Failed };
        let Some(end) = end else {
            self.history.unfinished_at = began.unwrap_or(self.history.unfinished_at);
            return Poll::Running;
        };
        match self.markers[0].time() {
            Ok(Some(start)) => Reporter::with(&self.markers[0].info, |mut reporter| {
                let mut ticks = Ticks::default();
                (ticks.global.kernelStart, ticks.global.kernelEnd) = (start, end);
                reporter.report(&self.submitted, &ticks, &self.queue_info, &mut self.history);
            }),
            _ => self.submitted.audience.lose(loss::DRIVER_ERROR),
        }
        Poll::Over(None)
    }

    fn forget_client(&mut self, client: ClientSet) {
        self.submitted.audience.remove(client);
    }

    fn unfinished(&self, client: ClientSet) -> usize {
        self.submitted.audience.clients.meets(client).into()
    }

    fn abandon(mut self: Box<Self>, reason: loss::Reason) {
        self.submitted.audience.lose(reason);
        self.store.0.lock().count -= self.markers.len();
        self.markers.drain(..).for_each(|marker| marker.info.pool.abandon([marker.event]));
    }
}
