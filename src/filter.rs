//! What is being recorded: the enabled views, and the calls that each API view lets through.

use crate::abi::api_tables::{ApiInfo, LEVEL_ZERO_APIS, SYCL_APIS};
use crate::abi::pti_api_class;
use crate::abi::pti_view_kind::{self, *};
use crate::error::{Error, Result};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::*};

/// A set of views.
#[derive(Clone, Copy, PartialEq)]
pub struct Views(u32);

static ENABLED: AtomicU32 = AtomicU32::new(0);

impl Views {
    pub const NONE: Self = Self(0);
    pub const KERNEL: Self = Self::of(PTI_VIEW_DEVICE_GPU_KERNEL);
    pub const COPY: Self = Self::of(PTI_VIEW_DEVICE_GPU_MEM_COPY);
    pub const PEER_COPY: Self = Self::of(PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P);
    pub const FILL: Self = Self::of(PTI_VIEW_DEVICE_GPU_MEM_FILL);
    pub const SYNCHRONIZATION: Self = Self::of(PTI_VIEW_DEVICE_SYNCHRONIZATION);
    pub const DRIVER_API: Self = Self::of(PTI_VIEW_DRIVER_API);
    pub const RUNTIME_API: Self = Self::of(PTI_VIEW_RUNTIME_API);
    pub const COMMUNICATION: Self = Self::of(PTI_VIEW_COMMUNICATION);
    pub const EXTERNAL: Self = Self::of(PTI_VIEW_EXTERNAL_CORRELATION);
    pub const OVERHEAD: Self = Self::of(PTI_VIEW_COLLECTION_OVERHEAD);
    /// This and the next four are no views of the client's, but are switched in the same way.
    pub const GEOMETRY: Self = Self(1 << 16);
    pub const SUBSCRIBED: Self = Self(1 << 17);
    pub const SUBSCRIBED_TO_EVERY_CALL: Self = Self(1 << 18);
    /// A subscriber wants to hear of every finished operation, recorded or not.
    pub const COMPLETIONS: Self = Self(1 << 19);
    /// The client was built against 0.x, which gives every launch an API record.
    pub const HYBRID: Self = Self(1 << 20);
    pub const ANY_COPY: Self = Self::COPY.union(Self::PEER_COPY);
    /// The views of work that runs on a device.
    pub const DEVICE: Self = Self::KERNEL
        .union(Self::ANY_COPY)
        .union(Self::FILL)
        .union(Self::SYNCHRONIZATION)
        .union(Self::COMPLETIONS);
    /// The views that need Level Zero hooks.
    pub const HOOKED: Self = Self::DEVICE.union(Self::DRIVER_API).union(Self::SUBSCRIBED);
    /// Those that need every call hooked.
    pub const EVERY_CALL: Self =
        Self::DRIVER_API.union(Self::GEOMETRY).union(Self::SUBSCRIBED_TO_EVERY_CALL);
    /// All that yield records.
    pub const ANY: Self = Self(Self::GEOMETRY.0 - 1);

    pub const fn of(kind: pti_view_kind) -> Self {
        Self(1 << kind as u32)
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn enabled() -> Self {
        Self(ENABLED.load(Acquire))
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether any of these is enabled.
    #[inline]
    pub fn is_on(self) -> bool {
        self.meets(Self::enabled())
    }

    /// Whether operations of these views have to be timed, given the views that are enabled.
    #[inline]
    pub fn need_timing(self, enabled: Self) -> bool {
        self.union(Self::COMPLETIONS).meets(enabled)
    }

    pub fn switch(self, on: bool) {
        if on {
            ENABLED.fetch_or(self.0, SeqCst);
        } else {
            ENABLED.fetch_and(!self.0, SeqCst);
        }
    }
}

/// Lets every call through until the client names one; from then on, only those it switched on.
pub struct ApiFilter {
    apis: &'static &'static [Option<ApiInfo>],
    selective: AtomicBool,
    selected: [AtomicU64; 8],
}

pub static DRIVER_CALLS: ApiFilter = ApiFilter::new(&LEVEL_ZERO_APIS);
pub static RUNTIME_CALLS: ApiFilter = ApiFilter::new(&SYCL_APIS);

impl ApiFilter {
    const fn new(apis: &'static &'static [Option<ApiInfo>]) -> Self {
        Self { apis, selective: AtomicBool::new(false), selected: [const { AtomicU64::new(0) }; 8] }
    }

    pub fn api(&self, id: u32) -> Option<&'static ApiInfo> {
        self.apis.get(id as usize)?.as_ref()
    }

    #[inline]
    pub fn passes(&self, id: u32) -> bool {
        !self.selective.load(Relaxed)
            || self.selected[id as usize / 64].load(Relaxed) >> (id % 64) & 1 != 0
    }

    pub fn pass_all(&self) {
        self.selective.store(false, Relaxed);
    }

    /// An unknown id still makes the filter selective, as clients expect.
    pub fn select(&self, id: u32, on: bool) -> Result<()> {
        self.become_selective();
        self.api(id).map(|_| self.set(id, on)).ok_or(Error::UnknownApiId(id))
    }

    pub fn select_class(&self, class: pti_api_class, on: bool) {
        self.become_selective();
        let is_member = |id: &u32| self.api(*id).is_some_and(|api| api.class == Some(class));
        (0..self.apis.len() as u32).filter(is_member).for_each(|id| self.set(id, on));
    }

    fn become_selective(&self) {
        if !self.selective.swap(true, Relaxed) {
            self.selected.iter().for_each(|word| word.store(0, Relaxed));
        }
    }

    fn set(&self, id: u32, on: bool) {
        let (word, bit) = (&self.selected[id as usize / 64], 1 << (id % 64));
        if on {
            word.fetch_or(bit, Relaxed);
        } else {
            word.fetch_and(!bit, Relaxed);
        }
    }
}
