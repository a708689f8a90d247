//! What the clients want, in the form that the hot path reads: the set of clients for each view and
//! each call. It is derived from the clients' selections.

use crate::abi::pti_view_kind::{self, *};
use std::ops::{BitAnd, BitOr, Sub};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::*};

/// How many clients there can be, the default one included.
pub const MOST_CLIENTS: usize = u8::BITS as usize;

/// A set of clients, with a bit for each index.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct ClientSet(u8);

impl ClientSet {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u8::MAX);

    pub const fn only(index: usize) -> Self {
        Self(1 << index)
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    #[inline(always)]
    pub fn indices(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let index = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(index)
        })
    }
}

impl BitAnd for ClientSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitOr for ClientSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for ClientSet {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// A [`ClientSet`] that threads share.
pub struct SharedClientSet(AtomicU8);

impl SharedClientSet {
    pub const fn new() -> Self {
        Self(AtomicU8::new(0))
    }

    #[inline]
    pub fn get(&self) -> ClientSet {
        ClientSet(self.0.load(Relaxed))
    }

    pub fn set(&self, clients: ClientSet, are_in: bool) {
        match are_in {
            true => self.0.fetch_or(clients.0, Relaxed),
            false => self.0.fetch_and(!clients.0, Relaxed),
        };
    }
}

/// A set of views. Each is one byte of ones, which selects its [`ClientSet`] in a [`Demand`].
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Views(u128);

impl Views {
    pub const NONE: Self = Self(0);
    pub const KERNEL: Self = Self::at(0);
    pub const COPY: Self = Self::at(1);
    pub const PEER_COPY: Self = Self::at(2);
    pub const FILL: Self = Self::at(3);
    pub const SYNCHRONIZATION: Self = Self::at(4);
    pub const GEOMETRY: Self = Self::at(5);
    pub const MEMORY: Self = Self::at(6);
    pub const DRIVER_API: Self = Self::at(8);
    pub const RUNTIME_API: Self = Self::at(9);
    pub const COMMUNICATION: Self = Self::at(10);
    pub const EXTERNAL: Self = Self::at(11);
    pub const OVERHEAD: Self = Self::at(12);
    /// A call's record for each launch that would have none. A client's layout can ask for it.
    pub const LAUNCH_CALLS: Self = Self::at(13);
    pub const RANGE: Self = Self::at(14);
    /// On while the client has a tag callback.
    pub const TAG: Self = Self::at(15);

    /// The views that tell who asked for something.
    pub const CALLERS: Self = Self::RANGE.union(Self::TAG);
    pub const ANY_COPY: Self = Self::COPY.union(Self::PEER_COPY);
    /// The views of work that runs on a device.
    pub const DEVICE: Self =
        Self::KERNEL.union(Self::ANY_COPY).union(Self::FILL).union(Self::SYNCHRONIZATION);
    /// The views that need Level Zero hooks.
    pub const HOOKED: Self = Self::DEVICE.union(Self::DRIVER_API).union(Self::MEMORY);
    /// Those that need every call hooked, while there are hooks.
    pub const EVERY_CALL: Self = Self::DRIVER_API.union(Self::GEOMETRY).union(Self::MEMORY);
    pub const ALL: Self = Self(u128::MAX);
    /// All that yield records on their own.
    pub const RECORDS: Self = Self::ALL.without(Self::GEOMETRY).without(Self::TAG);

    const fn at(byte: u32) -> Self {
        Self(0xff << (8 * byte))
    }

    /// Empty for a kind that has no records.
    pub fn of(kind: pti_view_kind) -> Self {
        match kind {
            PTI_VIEW_DEVICE_GPU_KERNEL => Self::KERNEL,
            PTI_VIEW_DEVICE_GPU_MEM_COPY => Self::COPY,
            PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P => Self::PEER_COPY,
            PTI_VIEW_DEVICE_GPU_MEM_FILL => Self::FILL,
            PTI_VIEW_DEVICE_SYNCHRONIZATION => Self::SYNCHRONIZATION,
            PTI_VIEW_DRIVER_API => Self::DRIVER_API,
            PTI_VIEW_RUNTIME_API => Self::RUNTIME_API,
            PTI_VIEW_COMMUNICATION => Self::COMMUNICATION,
            PTI_VIEW_EXTERNAL_CORRELATION => Self::EXTERNAL,
            PTI_VIEW_COLLECTION_OVERHEAD => Self::OVERHEAD,
            _ => Self::NONE,
        }
    }

    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether some client has one of these on.
    #[inline(always)]
    pub fn is_on(self) -> bool {
        Demand::for_views(self).meets(self)
    }

    /// The clients that have one of these on.
    #[inline(always)]
    pub fn clients(self) -> ClientSet {
        Demand::for_views(self).clients(self)
    }
}

/// Which clients have which views on, at one moment.
#[derive(Clone, Copy)]
pub struct Demand(u128);

/// The two halves of the present [`Demand`]. The first has all that concerns an operation.
static VIEWS: [AtomicU64; 2] = [const { AtomicU64::new(0) }; 2];

impl Demand {
    pub fn now() -> Self {
        Self::for_views(Views::ALL)
    }

    /// The present demand for these views. Others may be left out, which saves a load.
    #[inline(always)]
    pub fn for_views(views: Views) -> Self {
        let half = |index: usize| match (views.0 >> (64 * index)) as u64 {
            0 => 0,
            _ => u128::from(VIEWS[index].load(Acquire)) << (64 * index),
        };
        Self(half(0) | half(1))
    }

    /// The demand as it would be if these clients had the views on too.
    pub fn with(self, clients: ClientSet, views: Views) -> Self {
        Self(self.0 | (views.0 & u128::from_ne_bytes([clients.0; 16])))
    }

    /// The demand of all other clients.
    pub fn without(self, clients: ClientSet) -> Self {
        Self(self.0 & !Self(0).with(clients, Views::ALL).0)
    }

    #[inline(always)]
    pub fn meets(self, views: Views) -> bool {
        self.0 & views.0 != 0
    }

    #[inline(always)]
    pub fn clients(self, views: Views) -> ClientSet {
        let chosen = self.0 & views.0;
        let mut bits = chosen as u64 | (chosen >> 64) as u64;
        bits |= bits >> 32;
        bits |= bits >> 16;
        ClientSet((bits | bits >> 8) as u8)
    }
}

/// Switches views on or off for some clients. It takes no lock.
pub fn switch_views(clients: ClientSet, views: Views, on: bool) {
    let bits = Demand(0).with(clients, views).0;
    for (half, bits) in VIEWS.iter().zip([bits as u64, (bits >> 64) as u64]) {
        match on {
            _ if bits == 0 => 0,
            true => half.fetch_or(bits, SeqCst),
            false => half.fetch_and(!bits, SeqCst),
        };
    }
}

/// A choice of how other views are recorded. It needs no hook, and yields nothing on its own.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    KernelProperties,
    KernelNames,
    ExecutingDevice,
    SkipPolls,
}

static DETAILS: [SharedClientSet; Detail::ALL.len()] = [const { SharedClientSet::new() }; _];

impl Detail {
    pub const ALL: [Self; 4] =
        [Self::KernelProperties, Self::KernelNames, Self::ExecutingDevice, Self::SkipPolls];

    #[inline(always)]
    pub fn clients(self) -> ClientSet {
        DETAILS[self as usize].get()
    }

    pub fn switch(self, clients: ClientSet, on: bool) {
        DETAILS[self as usize].set(clients, on);
    }
}

/// More than there are API ids. The last entry stands for all that a later runtime may bring.
pub const MOST_CALLS: usize = 512;

/// For each API id, the clients that record that call.
pub struct CallDemand([SharedClientSet; MOST_CALLS]);

pub static DRIVER_CALLS: CallDemand = CallDemand([const { SharedClientSet::new() }; MOST_CALLS]);
pub static RUNTIME_CALLS: CallDemand = CallDemand([const { SharedClientSet::new() }; MOST_CALLS]);

impl CallDemand {
    #[inline(always)]
    pub fn clients(&self, api: u32) -> ClientSet {
        self.0[(api as usize).min(MOST_CALLS - 1)].get()
    }

    pub fn switch(&self, clients: ClientSet, api: usize, on: bool) {
        self.0[api].set(clients, on);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_view_has_its_own_clients() {
        let (first, last) = (ClientSet::only(0), ClientSet::only(MOST_CLIENTS - 1));
        let demand = Demand(0).with(first, Views::ANY_COPY).with(last, Views::OVERHEAD);
        let demand = demand.with(last, Views::PEER_COPY);
        let indices = |views| demand.clients(views).indices().collect::<Vec<_>>();
        assert_eq!(indices(Views::COPY), [0]);
        assert_eq!(indices(Views::PEER_COPY), [0, 7]);
        assert_eq!(indices(Views::OVERHEAD.union(Views::KERNEL)), [7]);
        assert!(!demand.meets(Views::KERNEL.union(Views::EXTERNAL)));
    }
}
