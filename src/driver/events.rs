//! Event pools and events.

use super::calls::*;
use super::handles::*;
use super::instance::Driver;
use super::queries::ListProperties;
use level_zero_sys::*;
use std::time::Duration;

/// A command's start and end. Only the `global` pair can be placed in time.
pub type Ticks = ze_kernel_timestamp_result_t;

impl Driver {
    /// A pool of host-visible timestamp events, for one device or for all.
    pub fn create_pool(
        &self,
        context: ContextHandle,
        device: Option<DeviceHandle>,
        count: u32,
    ) -> Result<PoolHandle> {
        let description = ze_event_pool_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            flags: ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
            count,
            ..Default::default()
        };
        let mut device = device.map(DeviceHandle::raw);
        let (devices, list) =
            device.as_mut().map_or((0, std::ptr::null_mut()), |device| (1, &raw mut *device));
        // SAFETY: the description, the device list and the output outlive the call.
        unsafe {
            created(|out| {
                call!(self.zeEventPoolCreate(context.raw(), &description, devices, list, out))
            })
        }
    }

    pub fn destroy_pool(&self, pool: PoolHandle) {
        // SAFETY: see the module.
        let _ = unsafe { call!(self.zeEventPoolDestroy(pool.raw())) };
    }

    pub fn create_event(
        &self,
        pool: PoolHandle,
        index: u32,
        signal: ze_event_scope_flags_t,
    ) -> Result<EventHandle> {
        let description = ze_event_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_DESC,
            index,
            signal,
            ..Default::default()
        };
        // SAFETY: the description and the output outlive the call.
        unsafe { created(|out| call!(self.zeEventCreate(pool.raw(), &description, out))) }
    }

    /// A counter-based event that only orders commands.
    pub fn create_counter_event(&self, list: ListProperties) -> Result<EventHandle> {
        let description = ze_event_counter_based_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
            flags: ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE
                | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE,
            signal: ZE_EVENT_SCOPE_FLAG_HOST,
            ..Default::default()
        };
        let (context, device) = (list.context.raw(), list.device.raw());
        // SAFETY: the description and the output outlive the call.
        unsafe {
            created(|out| call!(self.zeEventCounterBasedCreate(context, device, &description, out)))
        }
    }

    pub fn destroy_event(&self, event: EventHandle) -> Result<()> {
        // SAFETY: see the module.
        unsafe { call!(self.zeEventDestroy(event.raw())) }
    }

    #[inline(always)]
    pub fn reset_event(&self, event: EventHandle) -> Result<()> {
        // SAFETY: see the module.
        let reset = || unsafe {
            match self.shortcuts.get() {
                Some(shortcuts) => (shortcuts.reset_event)(event.raw()),
                None => self.loader.zeEventHostReset(event.raw()),
            }
        };
        let code = self.timed(const { api_of("zeEventHostReset") }, reset);
        check("zeEventHostReset", code).map_err(DriverError::logged)
    }

    /// Whether the event is signalled within the limit. Not for a counter-based event: on a device
    /// that flushes, the driver then waits for the engine.
    pub fn wait_for_event(&self, event: EventHandle, limit: Duration) -> bool {
        // SAFETY: see the module.
        unsafe {
            attempt!(self.zeEventHostSynchronize(event.raw(), limit.as_nanos() as u64)).is_ok()
        }
    }

    /// The event's ticks, once it is signalled. An event that may be counter-based must be known to
    /// be complete, or the driver spins for seconds.
    #[inline(always)]
    pub fn ticks(&self, event: EventHandle) -> Result<Option<Ticks>> {
        const QUERY: &str = "zeEventQueryKernelTimestamp";
        let mut ticks = Ticks::default();
        // SAFETY: the output outlives the call.
        let query = || unsafe {
            match self.shortcuts.get() {
                Some(shortcuts) => (shortcuts.query_ticks)(event.raw(), &mut ticks),
                None => self.loader.zeEventQueryKernelTimestamp(event.raw(), &mut ticks),
            }
        };
        match self.timed(const { api_of(QUERY) }, query) {
            ZE_RESULT_NOT_READY => Ok(None),
            code => check(QUERY, code).map(|()| Some(ticks)).map_err(DriverError::logged),
        }
    }

    /// Whether an event of ours is signalled. Much depends on it, so a failed query is tried again.
    pub fn is_signalled(&self, event: EventHandle) -> Result<bool> {
        self.ticks(event).or_else(|_| self.ticks(event)).map(|ticks| ticks.is_some())
    }

    /// The event's pool: `Some(None)` if it has none, and `None` if the driver cannot say.
    pub fn pool_of(&self, event: EventHandle) -> Option<Option<PoolHandle>> {
        // SAFETY: the output outlives the call.
        unsafe {
            let pool = output(|out| attempt!(self.zeEventGetEventPool(event.raw(), out)));
            Some(pool.ok()?.handle())
        }
    }

    /// Whether the event has a signal scope. Unknown counts as yes.
    pub fn has_signal_scope(&self, event: EventHandle) -> bool {
        // SAFETY: the output outlives the call.
        output(|out| unsafe { attempt!(self.zeEventGetSignalScope(event.raw(), out)) }).ok()
            != Some(0)
    }

    pub fn pool_flags(&self, pool: PoolHandle) -> Option<ze_event_pool_flags_t> {
        // SAFETY: the output outlives the call.
        output(|out| unsafe { attempt!(self.zeEventPoolGetFlags(pool.raw(), out)) }).ok()
    }

    pub fn pool_context(&self, pool: PoolHandle) -> Option<ContextHandle> {
        // SAFETY: the output outlives the call.
        unsafe { created(|out| attempt!(self.zeEventPoolGetContextHandle(pool.raw(), out))) }.ok()
    }
}
