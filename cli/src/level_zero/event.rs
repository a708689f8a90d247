//! Events of each kind.

use super::{FOREVER, Gpu, is_ready, optional};
use anyhow::Result;
use level_zero_sys::*;
use std::ptr::{null, null_mut};

#[derive(Clone, Copy, PartialEq)]
pub enum EventKind {
    Pool,
    TimestampPool,
    MappedTimestampPool,
    CounterPool,
    CounterTimestampPool,
    Counter,
    CounterTimestamp,
}
use EventKind::*;

impl EventKind {
    /// Such an event needs an in-order list, and is never reset.
    pub fn is_counter_based(self) -> bool {
        !matches!(self, Pool | TimestampPool | MappedTimestampPool)
    }
}

pub struct Event {
    pub(super) handle: ze_event_handle_t,
    pool: Option<ze_event_pool_handle_t>,
}

// SAFETY: any thread may wait for an event.
unsafe impl Sync for Event {}

impl Gpu {
    /// An event whose signal makes results visible to the host.
    pub fn event(&self, kind: EventKind) -> Result<Event> {
        let driver = self.device.driver;
        let timestamps = match kind {
            Counter => return self.event_without_pool(0),
            CounterTimestamp => {
                return self.event_without_pool(ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP);
            }
            Pool | CounterPool => 0,
            TimestampPool | CounterTimestampPool => ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
            MappedTimestampPool => {
                driver.require_extension(ZE_EVENT_QUERY_KERNEL_TIMESTAMPS_EXT_NAME)?;
                ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP
            }
        };
        let counter_based = described!(
            ze_event_pool_counter_based_exp_desc_t,
            ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
            flags: ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE
                | ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_NON_IMMEDIATE,
        );
        let mut extension = null();
        if kind.is_counter_based() {
            driver.require_extension(ZE_EVENT_POOL_COUNTER_BASED_EXP_NAME)?;
            extension = (&raw const counter_based).cast();
        }
        let wanted = ze_event_pool_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            pNext: extension,
            flags: ZE_EVENT_POOL_FLAG_HOST_VISIBLE | timestamps,
            count: 1,
        };
        let mut device = self.device.handle;
        let pool = ze_get!(zeEventPoolCreate(self.context, &wanted, 1, &mut device))?;
        let wanted = described!(
            ze_event_desc_t,
            ZE_STRUCTURE_TYPE_EVENT_DESC,
            signal: ZE_EVENT_SCOPE_FLAG_HOST,
            wait: ZE_EVENT_SCOPE_FLAG_HOST,
        );
        Ok(Event { handle: ze_get!(zeEventCreate(pool, &wanted))?, pool: Some(pool) })
    }

    fn event_without_pool(&self, timestamps: u32) -> Result<Event> {
        self.device.driver.require_api(15)?;
        let wanted = described!(
            ze_event_counter_based_desc_t,
            ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
            flags: ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE
                | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE
                | ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE
                | timestamps,
            signal: ZE_EVENT_SCOPE_FLAG_HOST,
        );
        let mut handle = null_mut();
        let device = self.device.handle;
        optional(ze!(zeEventCounterBasedCreate(self.context, device, &wanted, &mut handle)))?;
        Ok(Event { handle, pool: None })
    }
}

impl Event {
    pub fn wait(&self) -> Result<()> {
        ze!(zeEventHostSynchronize(self.handle, FOREVER))
    }

    /// Waits for no time.
    pub fn try_wait(&self) -> Result<bool> {
        is_ready(ze!(zeEventHostSynchronize(self.handle, 0)))
    }

    pub fn query(&self) -> Result<bool> {
        is_ready(ze!(zeEventQueryStatus(self.handle)))
    }

    pub fn signal(&self) -> Result<()> {
        ze!(zeEventHostSignal(self.handle))
    }

    pub fn reset(&self) -> Result<()> {
        ze!(zeEventHostReset(self.handle))
    }

    /// The start and end on the device's clock, of a signalled event that has timestamps.
    pub fn ticks(&self) -> Result<(u64, u64)> {
        let all: ze_kernel_timestamp_result_t = ze_get!(zeEventQueryKernelTimestamp(self.handle))?;
        Ok((all.global.kernelStart, all.global.kernelEnd))
    }

    pub fn destroy(self) -> Result<()> {
        ze!(zeEventDestroy(self.handle))?;
        self.pool.map_or(Ok(()), |pool| ze!(zeEventPoolDestroy(pool)))
    }
}
