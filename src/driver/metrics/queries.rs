//! Queries, which read the counters before and after a command.

use super::device::PrivateContext;
use super::groups::Group;
use crate::driver::activation;
use crate::driver::calls::*;
use crate::driver::handles::*;
use crate::driver::instance::Driver;
use level_zero_sys::*;
use std::ptr::null_mut;
use std::time::Duration;

/// A query, and the event that tells of its end. It is valid while its pool lasts.
#[derive(Clone, Copy)]
pub struct QuerySlot {
    driver: &'static Driver,
    query: QueryHandle,
    event: EventHandle,
}

pub struct QueryPool {
    driver: &'static Driver,
    queries: QueryPoolHandle,
    events: Option<PoolHandle>,
    slots: Vec<QuerySlot>,
}

impl QueryPool {
    pub const SLOTS: u32 = 1000;

    pub fn new(context: &PrivateContext, group: &Group) -> Result<Self> {
        let PrivateContext { driver, handle: context, device } = *context;
        let of_queries = zet_metric_query_pool_desc_t {
            stype: ZET_STRUCTURE_TYPE_METRIC_QUERY_POOL_DESC,
            type_: ZET_METRIC_QUERY_POOL_TYPE_PERFORMANCE,
            count: Self::SLOTS,
            ..Default::default()
        };
        let of_events = ze_event_pool_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            flags: ZE_EVENT_POOL_FLAG_HOST_VISIBLE,
            count: Self::SLOTS,
            ..Default::default()
        };
        let (context, mut device, group) = (context.raw(), device.raw(), group.handle.raw());
        // SAFETY: the arguments outlive the calls.
        unsafe {
            let queries = created(|out| {
                attempt!(driver.zetMetricQueryPoolCreate(context, device, group, &of_queries, out))
            })?;
            let mut pool = Self { driver, queries, events: None, slots: Vec::new() };
            pool.events = Some(created(|out| {
                attempt!(driver.zeEventPoolCreate(context, &of_events, 1, &mut device, out))
            })?);
            Ok(pool)
        }
    }

    pub fn is_used_up(&self) -> bool {
        self.slots.len() == Self::SLOTS as usize
    }

    pub fn next_slot(&mut self) -> Result<QuerySlot> {
        let (driver, index) = (self.driver, self.slots.len() as u32);
        let events = self.events.ok_or(DriverError::NO_OBJECT)?;
        let event = driver.create_event(events, index, ZE_EVENT_SCOPE_FLAG_HOST)?;
        // SAFETY: the output outlives the call.
        let query = unsafe {
            created(|out| attempt!(driver.zetMetricQueryCreate(self.queries.raw(), index, out)))
        }
        .inspect_err(|_| _ = driver.destroy_event(event))?;
        self.slots.push(QuerySlot { driver, query, event });
        Ok(QuerySlot { driver, query, event })
    }
}

impl Drop for QueryPool {
    fn drop(&mut self) {
        // SAFETY: the owner keeps the pool until no list refers to a slot and the device is done.
        unsafe {
            for slot in &self.slots {
                let _ = call!(self.driver.zetMetricQueryDestroy(slot.query.raw()));
                let _ = self.driver.destroy_event(slot.event);
            }
            let _ = call!(self.driver.zetMetricQueryPoolDestroy(self.queries.raw()));
        }
        self.events.into_iter().for_each(|pool| self.driver.destroy_pool(pool));
    }
}

impl QuerySlot {
    pub fn append_begin(self, list: ListHandle) -> Result<()> {
        // SAFETY: see the `driver` module.
        activation::submitting(|| unsafe {
            attempt!(self.driver.zetCommandListAppendMetricQueryBegin(list.raw(), self.query.raw()))
        })
    }

    pub fn append_end(self, list: ListHandle) -> Result<()> {
        let Self { driver, query, event } = self;
        let (list, query, event, none) = (list.raw(), query.raw(), event.raw(), null_mut());
        // SAFETY: see the `driver` module.
        unsafe { attempt!(driver.zetCommandListAppendMetricQueryEnd(list, query, event, 0, none)) }
    }

    pub fn has_ended_within(self, limit: Duration) -> bool {
        self.driver.wait_for_event(self.event, limit)
    }

    pub fn data(self) -> Result<Vec<u8>> {
        // SAFETY: `enumerate` passes a size and that much room.
        enumerate(0, |size, data| unsafe {
            attempt!(self.driver.zetMetricQueryGetData(self.query.raw(), size, data))
        })
    }

    /// Readies it for another run.
    pub fn reset(self) -> Result<()> {
        // SAFETY: it lasts as long as the pool.
        unsafe { attempt!(self.driver.zetMetricQueryReset(self.query.raw())) }?;
        self.driver.reset_event(self.event)
    }
}
