//! What travels through the rings. Times are on our own clock; the drain converts them.

use crate::abi::*;
use crate::demand::{ClientSet, Views};
use crate::driver::{ContextHandle, DeviceProperties, EventHandle, KernelProperties, MemoryKind};
use crate::interner::Interner;
use crate::labels::Label;
use crate::names::{self, Name};

/// One call of the program's.
#[derive(Clone, Copy, Default)]
pub struct Call {
    pub api: u32,
    pub correlation: u32,
    pub thread: u32,
    pub result: u32,
    pub start: u64,
    pub end: u64,
}

/// Something that happened on the host.
#[derive(Clone, Copy)]
pub enum HostEvent {
    /// `following` more of these come before the call that they belong to.
    External {
        kind: u32,
        id: u64,
        correlation: u32,
        following: u32,
        time: u64,
    },
    Api {
        view: pti_view_kind,
        call: Call,
    },
    /// A launch that has no record of a call otherwise.
    Launch {
        thread: u32,
        correlation: u32,
        time: u64,
    },
    Wait {
        call: Call,
        target: WaitTarget,
    },
    Overhead {
        api: u32,
        thread: u32,
        start: u64,
        end: u64,
    },
    Communication(Communication),
    /// Who asked for the next event, whose record has `next_bytes`.
    Caller {
        correlation: u32,
        range: u32,
        tag: u32,
        next_bytes: usize,
        time: u64,
    },
    Range(RangeStart),
    RangeEnd {
        id: u32,
        start: u64,
        end: u64,
        /// When the program told of it. It may name an earlier time as the end.
        reported: u64,
    },
    Memory(MemoryChange),
    /// A kernel that a call builds or creates.
    KernelName {
        correlation: u32,
        name: Name,
        time: u64,
    },
}

impl HostEvent {
    /// When its call began. A range has none, since one that began before its view is sent late.
    pub fn time(&self) -> Option<u64> {
        match *self {
            Self::Api { call, .. } | Self::Wait { call, .. } => Some(call.start),
            Self::External { time, .. }
            | Self::Launch { time, .. }
            | Self::Caller { time, .. }
            | Self::KernelName { time, .. }
            | Self::Overhead { start: time, .. } => Some(time),
            Self::Communication(task) => Some(task.start),
            Self::Memory(change) => Some(change.time),
            Self::Range(_) => None,
            Self::RangeEnd { reported, .. } => Some(reported),
        }
    }

    /// The size of the record of an event that can have a caller.
    pub fn record_bytes(&self) -> usize {
        match self {
            Self::Wait { .. } => size_of::<pti_view_record_synchronization>(),
            Self::Communication(_) => size_of::<pti_view_record_comms>(),
            Self::Memory(_) => size_of::<ptix_view_record_memory>(),
            _ => size_of::<pti_view_record_api>(),
        }
    }
}

const _: () = assert!(size_of::<HostEvent>() <= 64);

#[derive(Clone, Copy)]
pub struct RangeStart {
    pub kind: ptix_range_kind,
    pub id: u32,
    pub parent: u32,
    pub thread: u32,
    pub start: u64,
    pub name: &'static Label,
    pub domain: &'static Label,
}

/// An allocation or a free.
#[derive(Clone, Copy)]
pub struct MemoryChange {
    pub api: u32,
    pub correlation: u32,
    pub thread: u32,
    /// `None` for a free.
    pub kind: Option<pti_view_memory_type>,
    pub time: u64,
    pub address: u64,
    pub bytes: u64,
    pub context: ContextHandle,
    pub device: Option<&'static DeviceProperties>,
}

/// Who asked for something: the innermost range and the tag, each with the clients that know it.
#[derive(Clone, Copy)]
pub struct Caller {
    range: u32,
    tag: u32,
    ranged: ClientSet,
    tagged: ClientSet,
}

impl Caller {
    pub const NONE: Self = Self::new((0, ClientSet::NONE), (0, ClientSet::NONE));

    pub const fn new((range, ranged): (u32, ClientSet), (tag, tagged): (u32, ClientSet)) -> Self {
        Self { range, tag, ranged, tagged }
    }

    /// The range and the tag, unless both are 0 for this client.
    #[inline]
    pub fn known_to(&self, client: ClientSet) -> Option<(u32, u32)> {
        if !(self.ranged | self.tagged).meets(client) {
            return None;
        }
        let only_for = |clients: ClientSet, value| if clients.meets(client) { value } else { 0 };
        Some((only_for(self.ranged, self.range), only_for(self.tagged, self.tag)))
            .filter(|known| *known != (0, 0))
    }
}

/// A task of oneCCL's.
#[derive(Clone, Copy, Default)]
pub struct Communication {
    pub name: Option<&'static Label>,
    pub thread: u32,
    pub start: u64,
    pub end: u64,
    pub sent: u64,
    pub received: u64,
    pub communicator: u64,
}

#[derive(Clone, Copy)]
pub struct WaitTarget {
    pub kind: pti_view_synchronization_type,
    pub context: Option<ContextHandle>,
    /// Zero for none.
    pub queue: usize,
    pub event: Option<EventHandle>,
}

/// An operation that has finished on a device.
#[derive(Clone, Copy)]
pub struct DeviceEvent {
    pub operation: Operation,
    pub queue_info: QueueInfo,
    pub submitted: u64,
    pub start: u64,
    pub end: u64,
    /// The clients that get a kernel's geometry.
    pub with_geometry: ClientSet,
}

/// The queue or immediate list that ran an operation.
#[derive(Clone, Copy)]
pub struct QueueInfo {
    pub handle: usize,
    pub context: ContextHandle,
    pub device: &'static DeviceProperties,
    pub ordinal: u32,
    pub index: u32,
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub work: Work,
    pub id: u64,
    pub origin: Origin,
}

/// The call that appended an operation.
#[derive(Clone, Copy)]
pub struct Origin {
    pub correlation: u32,
    pub thread: u32,
    pub appended: u64,
    pub sycl: SyclTask,
    /// For an operation of a regular list or graph, that of the call that runs it.
    pub caller: Caller,
}

impl Origin {
    /// The id of the call that this client knows the operation by.
    #[inline]
    pub fn correlation_for(&self, client: ClientSet) -> u32 {
        if self.sycl.stands_in_for.meets(client) { self.sycl.correlation } else { self.correlation }
    }
}

/// What is known of the SYCL call behind an operation.
#[derive(Clone, Copy)]
pub struct SyclTask {
    pub queue: u64,
    pub source: Option<&'static Source>,
    /// When the Unified Runtime's call began, or zero.
    pub began: u64,
    /// That call's id.
    pub correlation: u32,
    /// The clients for which that is the operation's id, though the driver call has one of its own
    /// because other clients record it.
    pub stands_in_for: ClientSet,
}

impl SyclTask {
    pub const NONE: Self = Self {
        queue: PTI_INVALID_QUEUE_ID,
        source: None,
        began: 0,
        correlation: 0,
        stands_in_for: ClientSet::NONE,
    };
}

/// A line of the program.
pub struct Source {
    pub file: Name,
    pub line: u32,
}

/// The tag comes first and the fields leave no odd gaps, which would be slow to copy.
#[derive(Clone, Copy)]
#[repr(u16)]
pub enum Work {
    Kernel { kernel: &'static Kernel, geometry: Option<Geometry> },
    Copy { between_peers: bool, api: u32, bytes: u64, source: Place, destination: Place },
    Fill { api: u32, bytes: u64, value: u64, pattern: MemoryKind, destination: Place },
    Barrier { api: u32, waits: u32 },
}

/// A kernel as records describe it. Each is stored once, and never freed.
#[derive(Clone, Copy, PartialEq, Hash)]
pub struct Kernel {
    pub name: Name,
    /// `None` unless a client wanted them when the kernel was first launched.
    pub properties: Option<KernelProperties>,
}

impl Kernel {
    pub const fn named(name: Name) -> Self {
        Self { name, properties: None }
    }

    pub fn interned(self) -> &'static Self {
        static KERNELS: Interner<Kernel> = Interner::new();
        KERNELS.get(self, |known| *known == self, || self)
    }
}

#[derive(Clone, Copy)]
pub struct Place {
    pub kind: MemoryKind,
    pub device: Option<&'static DeviceProperties>,
}

#[derive(Clone, Copy)]
pub struct Geometry {
    pub group_count: [u32; 3],
    pub group_size: [u32; 3],
    pub local_memory: u32,
}

/// The value in `pti_view_memcpy_type`.
pub fn direction(source: MemoryKind, destination: MemoryKind) -> u32 {
    4 * source as u32 + destination as u32
}

impl Work {
    pub fn name(&self) -> Name {
        match *self {
            Self::Kernel { kernel, .. } => kernel.name,
            Self::Copy { api, source, destination, between_peers, .. } => {
                names::of_transfer(api, direction(source.kind, destination.kind), between_peers)
            }
            Self::Fill { api, pattern, destination, .. } => {
                names::of_transfer(api, direction(pattern, destination.kind), false)
            }
            Self::Barrier { api, .. } => names::of_call(api),
        }
    }

    pub fn view(&self) -> Views {
        match self {
            Self::Kernel { .. } => Views::KERNEL,
            Self::Copy { between_peers: true, .. } => Views::PEER_COPY,
            Self::Copy { .. } => Views::COPY,
            Self::Fill { .. } => Views::FILL,
            Self::Barrier { .. } => Views::SYNCHRONIZATION,
        }
    }
}

impl From<&Call> for Origin {
    fn from(call: &Call) -> Self {
        Self {
            correlation: call.correlation,
            thread: call.thread,
            appended: call.start,
            sycl: SyclTask::NONE,
            caller: Caller::NONE,
        }
    }
}
