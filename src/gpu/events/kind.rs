//! What kind of event the program has made, which decides how its operations can be timed.

use crate::gpu::device::ListInfo;
use level_zero_sys::*;

const EITHER_LIST: u32 =
    ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE | ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE;

#[derive(Clone, Copy, Default)]
pub struct EventKind {
    /// Whether it carries times, or no query tells.
    pub has_times: bool,
    /// Whether it is an ordinary event of a timestamp pool, which the host can poll without harm.
    pub is_readable: bool,
    /// Whether another process may use it.
    pub is_shared: bool,
    /// Its signal makes the command's writes visible.
    pub has_scope: bool,
    /// Its flags, if it is counter-based.
    pub counter: Option<ze_event_counter_based_flags_t>,
    /// Whether those are all of its flags.
    pub has_known_flags: bool,
    /// Whether its pool may be counter-based, though it counts as ordinary.
    pub may_be_counter: bool,
}

impl EventKind {
    /// The kind that is assumed where the driver answers no questions.
    pub(super) fn unknown() -> Self {
        Self { has_times: true, ..Self::default() }
    }

    /// The kind of a pool's events. `counter` has the flags of a pool of counter-based events.
    pub fn of_pool(flags: ze_event_pool_flags_t, counter: Option<u32>) -> Self {
        let times =
            ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_KERNEL_MAPPED_TIMESTAMP;
        let has_times = flags & times != 0;
        let is_visible = flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE != 0;
        Self {
            has_times,
            is_readable: has_times && is_visible && counter.is_none(),
            is_shared: flags & ZE_EVENT_POOL_FLAG_IPC != 0,
            has_scope: false,
            has_known_flags: true,
            may_be_counter: false,
            counter: counter.map(with_default_list),
        }
    }

    pub fn of_counter_based(flags: ze_event_counter_based_flags_t) -> Self {
        let times = ZE_EVENT_COUNTER_BASED_FLAG_DEVICE_TIMESTAMP
            | ZE_EVENT_COUNTER_BASED_FLAG_HOST_TIMESTAMP;
        let counter = Some(with_default_list(flags));
        Self { has_times: flags & times != 0, counter, has_known_flags: true, ..Self::default() }
    }

    /// A counter-based event of another process, which no list may signal.
    pub fn imported() -> Self {
        Self { counter: Some(0), ..Self::default() }
    }

    /// Reads the kind from the driver's answer about an event with no pool. Some drivers tell only
    /// which lists may signal it, so an answer with no other flag says nothing of times.
    pub(super) fn of_reported(flags: Option<ze_event_counter_based_flags_t>) -> Self {
        match flags {
            Some(flags) if flags & !EITHER_LIST != 0 => Self::of_counter_based(flags),
            Some(flags @ 1..) => Self { counter: Some(flags), ..Self::unknown() },
            _ => Self { counter: Some(EITHER_LIST), ..Self::unknown() },
        }
    }

    /// Whether the driver lets a command of this list signal it.
    #[inline]
    pub fn suits(&self, list: &ListInfo) -> bool {
        let needed = match list.properties.index {
            Some(_) => ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE,
            None => ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE,
        };
        self.counter
            .is_none_or(|flags| flags & needed != 0 && list.properties.in_order != Some(false))
    }

    /// Whether, once it is captured, only the graph's own commands can see it.
    pub fn is_internal_to_graphs(&self) -> bool {
        self.counter.is_some_and(|flags| flags & ZE_EVENT_COUNTER_BASED_FLAG_GRAPH_EXTERNAL == 0)
    }
}

fn with_default_list(flags: u32) -> u32 {
    if flags & EITHER_LIST == 0 { flags | ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE } else { flags }
}
