//! Events of each kind, and their pools.

use crate::call::{FOREVER, check, poll};
use crate::device::Gpu;
use crate::handle::created;
use level_zero_sys::*;
use std::ptr::{null, null_mut};

handle!(Event(ze_event_handle_t));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EventPool {
    handle: usize,
    /// The signal scope of its events, unless one is given another.
    scope: ze_event_scope_flags_t,
}
handle_views!(EventPool(ze_event_pool_handle_t));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Plain,
    Timestamp,
    MappedTimestamp,
    /// Counter-based, from a pool, as SYCL's second adapter makes them.
    CounterFromPool,
    CounterTimestampFromPool,
    /// Counter-based, with no pool.
    Counter,
    CounterTimestamp,
}

impl EventKind {
    pub const ALL: [Self; 7] = [
        Self::Plain,
        Self::Timestamp,
        Self::MappedTimestamp,
        Self::CounterFromPool,
        Self::Counter,
        Self::CounterTimestamp,
        Self::CounterTimestampFromPool,
    ];

    /// Whether it follows its list's counter. Such an event needs an in-order list, and is never reset.
    pub fn is_counter_based(self) -> bool {
        !matches!(self, Self::Plain | Self::Timestamp | Self::MappedTimestamp)
    }

    pub fn has_timestamps(self) -> bool {
        !matches!(self, Self::Plain | Self::CounterFromPool | Self::Counter)
    }

    pub fn has_pool(self) -> bool {
        !matches!(self, Self::Counter | Self::CounterTimestamp)
    }
}

/// The flags that let any in-order list signal a counter-based event.
pub const ANY_LIST: ze_event_counter_based_flags_t =
    ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;

fn counter_desc(stype: ze_structure_type_t, flags: u32) -> ze_event_counter_based_desc_t {
    let (flags, signal) =
        (flags | ZE_EVENT_COUNTER_BASED_FLAG_HOST_VISIBLE, ZE_EVENT_SCOPE_FLAG_HOST);
    ze_event_counter_based_desc_t { stype, flags, signal, ..Default::default() }
}

impl Gpu {
    /// A host-visible event, in a pool of its own if its kind has pools.
    pub fn event(self, kind: EventKind) -> Event {
        let timestamps = match kind {
            EventKind::Counter => 0,
            EventKind::CounterTimestamp => ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP,
            _ => return self.event_pool(kind, 1).event(0),
        };
        self.counter_event(ANY_LIST | timestamps)
    }

    /// A host-visible counter-based event with no pool. Behind an old loader, it is made by name.
    pub fn counter_event(self, flags: ze_event_counter_based_flags_t) -> Event {
        if crate::loader().zeEventCounterBasedCreate.is_none() {
            return self.counter_event_by_name(flags);
        }
        let desc = counter_desc(ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC, flags);
        let event =
            ze_get!(zeEventCounterBasedCreate(self.context.raw(), self.device.raw(), &desc));
        Event::new(created("event", event))
    }

    /// Makes the same by the call of SYCL's second adapter, which the driver hands out by name.
    pub fn counter_event_by_name(self, flags: ze_event_counter_based_flags_t) -> Event {
        const ZEX_STRUCTURE_COUNTER_BASED_EVENT_DESC: ze_structure_type_t = 0x0003_001c;
        type Create = extern "C" fn(
            ze_context_handle_t,
            ze_device_handle_t,
            &ze_event_counter_based_desc_t,
            &mut ze_event_handle_t,
        ) -> ze_result_t;
        // SAFETY: the driver's function has this type.
        let create: Create = unsafe { self.function(c"zexCounterBasedEventCreate2") };
        let (desc, mut event) =
            (counter_desc(ZEX_STRUCTURE_COUNTER_BASED_EVENT_DESC, flags), null_mut());
        let result = create(self.context.raw(), self.device.raw(), &desc, &mut event);
        check("zexCounterBasedEventCreate2", result);
        Event::new(created("event", event))
    }

    /// An event for the host to signal, which holds back whatever waits on it.
    pub fn gate(self) -> Event {
        self.event(EventKind::Plain)
    }

    pub fn event_pool(self, kind: EventKind, count: u32) -> EventPool {
        let counter_based = ze_event_pool_counter_based_exp_desc_t {
            stype: ZE_STRUCTURE_TYPE_COUNTER_BASED_EVENT_POOL_EXP_DESC,
            pNext: null(),
            flags: ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_IMMEDIATE
                | ZE_EVENT_POOL_COUNTER_BASED_EXP_FLAG_NON_IMMEDIATE,
        };
        let timestamps = match kind {
            EventKind::MappedTimestamp => ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP,
            _ if kind.has_timestamps() => ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
            _ => 0,
        };
        let desc = ze_event_pool_desc_t {
            stype: ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
            pNext: if kind.is_counter_based() { (&raw const counter_based).cast() } else { null() },
            flags: ZE_EVENT_POOL_FLAG_HOST_VISIBLE | timestamps,
            count,
        };
        let pool: ze_event_pool_handle_t =
            ze_get!(zeEventPoolCreate(self.context.raw(), &desc, 0, null_mut()));
        let scope = if kind.has_timestamps() { 0 } else { ZE_EVENT_SCOPE_FLAG_HOST };
        EventPool { handle: created("pool", pool) as usize, scope }
    }
}

impl EventPool {
    /// Makes the event at `index`. One with timestamps has no signal scope, which on some
    /// devices would put a cache flush inside its times.
    pub fn event(self, index: u32) -> Event {
        self.event_with_scope(index, self.scope)
    }

    pub fn event_with_scope(self, index: u32, signal: ze_event_scope_flags_t) -> Event {
        let wait = ZE_EVENT_SCOPE_FLAG_HOST;
        let desc = described!(ze_event_desc_t, ZE_STRUCTURE_TYPE_EVENT_DESC, index, signal, wait);
        Event::new(created("event", ze_get!(zeEventCreate(self.raw(), &desc))))
    }

    pub fn flags(self) -> ze_event_pool_flags_t {
        ze_get!(zeEventPoolGetFlags(self.raw()))
    }

    pub fn destroy(self) {
        ze_ok!(zeEventPoolDestroy(self.raw()));
    }
}

impl Event {
    pub fn wait(self) {
        check("zeEventHostSynchronize", self.wait_for(FOREVER));
    }

    pub fn wait_for(self, nanoseconds: u64) -> ze_result_t {
        ze!(zeEventHostSynchronize(self.raw(), nanoseconds))
    }

    pub fn status(self) -> ze_result_t {
        ze!(zeEventQueryStatus(self.raw()))
    }

    /// Waits by asking for the status again and again.
    pub fn poll(self) {
        poll("zeEventQueryStatus", || self.status());
    }

    /// Waits by waiting for no time again and again.
    pub fn poll_by_waits(self) {
        poll("zeEventHostSynchronize", || self.wait_for(0));
    }

    pub fn signal(self) {
        ze_ok!(zeEventHostSignal(self.raw()));
    }

    pub fn reset(self) {
        ze_ok!(zeEventHostReset(self.raw()));
    }

    /// The global start and end, in ticks.
    pub fn ticks(self) -> ze_kernel_timestamp_data_t {
        let result: ze_kernel_timestamp_result_t = ze_get!(zeEventQueryKernelTimestamp(self.raw()));
        result.global
    }

    pub fn destroy(self) {
        ze_ok!(zeEventDestroy(self.raw()));
    }
}
