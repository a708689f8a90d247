//! Commands that save a borrowed event's times on the device, just before the program's next
//! command wipes them. An event needs this once at most, since it is not borrowed again.

use super::lane::Lane;
use crate::demand::ClientSet;
use crate::driver::{self, EventHandle, ListHandle, TickBuffer};
use crate::gpu::device::ListInfo;
use crate::gpu::events::SaveRequest;
use crate::gpu::timing::{CollectDepth, Execution, Poll};
use crate::loss;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The most saves at one time. Each has a list of its own, which holds about a megabyte until it
/// has run.
const MOST_SAVES: usize = 64;
static SAVES: AtomicUsize = AtomicUsize::new(0);

struct TickSave {
    info: ListInfo,
    request: Option<SaveRequest>,
    done: EventHandle,
    list: Option<ListHandle>,
    buffer: Option<TickBuffer>,
}

/// Appends commands that save an event's times. Call inside the program's own call on the lane's
/// list.
#[cold]
pub fn save_ticks(lane: &Lane, event: EventHandle, request: SaveRequest) -> Option<()> {
    let (on, info) = (lane.list()?, lane.info.clone());
    (info.runs_kernels() && SAVES.load(Relaxed) < MOST_SAVES).then_some(())?;
    let done = info.pool.take().ok()?;
    SAVES.fetch_add(1, Relaxed);
    let mut save = TickSave { info, request: Some(request), done, list: None, buffer: None };
    match save.submit(on, event) {
        Ok(()) => _ = lane.add_executions([Box::new(save) as _]),
        Err(_) => save.free(),
    }
    None
}

impl TickSave {
    fn submit(&mut self, on: ListHandle, event: EventHandle) -> driver::Result<()> {
        let driver = self.info.driver();
        let buffer = self.buffer.insert(driver.allocate_ticks(self.info.properties.context, 1)?);
        let list = *self.list.insert(driver.create_list(self.info.regular_properties())?);
        driver.append_tick_query(list, &[event], buffer)?;
        driver.append_barrier(list, Some(self.done), &[])?;
        driver.close_list(list)?;
        // A wait for the event would never end if it has been reset without our knowledge.
        if !self.info.is_in_order() {
            driver.append_barrier(on, None, &[])?;
        }
        driver.append_list(on, list)
    }

    fn free(&mut self) {
        let driver = self.info.driver();
        if self.list.is_some_and(|list| driver.destroy_list(list).is_err()) {
            return self.info.pool.abandon([self.done]);
        }
        self.buffer.take().into_iter().for_each(|buffer| driver.free_ticks(buffer));
        self.info.pool.recycle(&[self.done]);
    }
}

impl Drop for TickSave {
    fn drop(&mut self) {
        SAVES.fetch_sub(1, Relaxed);
    }
}

impl Execution for TickSave {
    fn poll(&mut self, _: CollectDepth) -> Poll {
        match self.info.driver().is_signalled(self.done) {
            Ok(true) => {}
            Ok(false) => return Poll::Running,
            Err(_) => return Poll::Failed,
        }
        let ticks = self.buffer.as_ref().and_then(|buffer| buffer.get(0));
        if let Some((request, ticks)) = self.request.take().zip(ticks) {
            request.fulfil(ticks);
        }
        self.free();
        Poll::Over(None)
    }

    fn unfinished(&self, _: ClientSet) -> usize {
        0
    }

    fn abandon(self: Box<Self>, _: loss::Reason) {
        self.info.pool.abandon([self.done]);
    }
}
