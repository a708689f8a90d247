//! What commands do. Addresses are the program's, which keeps them valid until the command ends.

use super::{Command, Completion, UNWRITTEN};
use crate::clock::Clock;
use crate::counters::totals::Work;
use crate::failure::misuse;
use crate::kernels::KernelState;
use crate::system::host_ns;
use level_zero_sys::*;
use smallvec::SmallVec;
use soft_device_control::CommandKind;
use std::ffi::{CStr, c_void};
use std::sync::Arc;

#[derive(Clone)]
pub enum Operation {
    Launch(Launch),
    /// The first of these launches; their number is at the address `count`.
    Launches {
        all: Vec<Launch>,
        count: usize,
    },
    Copy {
        to: usize,
        from: usize,
        bytes: usize,
    },
    CopyBox(Arc<BoxCopy>),
    Fill {
        to: usize,
        pattern: SmallVec<[u8; 16]>,
        bytes: usize,
    },
    Barrier,
    SignalEvent,
    WaitOnEvents,
    ResetEvent(Arc<Completion>),
    WriteGlobalTimestamp {
        to: usize,
    },
    QueryTimestamps(Arc<TimestampQuery>),
    HostFunction {
        function: unsafe extern "C" fn(*mut c_void),
        user_data: usize,
    },
    /// The begin or end of a metric query, or a marker.
    Probe(Arc<dyn Fn() + Send + Sync>),
    /// A prefetch or advice, which one memory for everything makes pointless.
    Hint,
    /// Whole lists or a graph. A lane gets their commands, between a `Begin` and an `End`.
    Lists(SmallVec<[Arc<Vec<Command>>; 2]>),
    Begin,
    End,
    /// The jump at the end of the regular list with this handle. Intel's driver keeps it in the list
    /// and rewrites it at each execution, so it leads to what follows the latest one.
    Return(usize),
}

#[derive(Clone)]
pub struct Launch {
    pub name: &'static CStr,
    pub groups: Groups,
    /// The kernel as it was at the append. Not taken if nothing will read it.
    pub state: Option<Arc<KernelState>>,
}

#[derive(Clone, Copy)]
pub enum Groups {
    Given(ze_group_count_t),
    /// The address from which the device reads the counts.
    At(usize),
}

/// A copy of a rectangle or box, in memory or in images.
pub struct BoxCopy {
    pub kind: CommandKind,
    pub to: Corner,
    pub from: Corner,
    /// Bytes, rows and slices.
    pub extent: [usize; 3],
}

pub struct Corner {
    pub address: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    /// Keeps an image's pixels allocated.
    pub _owner: Option<Arc<dyn Send + Sync>>,
}

#[derive(Clone)]
pub struct TimestampQuery {
    pub sources: Vec<Arc<Completion>>,
    pub destinations: Vec<usize>,
    /// The address of the program's offsets, which a GPU reads only when it runs the command, and
    /// what they were at the append. A capture copies them.
    pub kept_offsets: Option<(usize, Vec<usize>)>,
}

impl Operation {
    pub fn launches(&self) -> &[Launch] {
        match self {
            Self::Launch(launch) => std::slice::from_ref(launch),
            Self::Launches { all, .. } => all,
            _ => &[],
        }
    }

    pub fn launches_mut(&mut self) -> &mut [Launch] {
        match self {
            Self::Launch(launch) => std::slice::from_mut(launch),
            Self::Launches { all, .. } => all,
            _ => &mut [],
        }
    }

    /// Whether it is a kernel, copy or fill, which take time, and not mere signalling.
    pub fn is_work(&self) -> bool {
        use Operation::*;
        matches!(self, Launch(_) | Launches { .. } | Copy { .. } | CopyBox(_) | Fill { .. })
    }

    /// Whether it waits for all before it, even on a list that is not in-order.
    pub(super) fn is_barrier(&self) -> bool {
        use Operation::*;
        !self.is_work() && !matches!(self, SignalEvent | WaitOnEvents | QueryTimestamps(_) | Hint)
    }

    /// The events that it reads or resets.
    pub(super) fn completions(&self) -> &[Arc<Completion>] {
        match self {
            Self::ResetEvent(completion) => std::slice::from_ref(completion),
            Self::QueryTimestamps(query) => &query.sources,
            _ => &[],
        }
    }

    /// `None` for what the ground truth leaves out.
    pub(super) fn kind_and_bytes(&self) -> Option<(CommandKind, usize)> {
        Some(match self {
            Self::Launch(_) | Self::Launches { .. } => (CommandKind::Kernel, 0),
            Self::Copy { bytes, .. } => (CommandKind::Copy, *bytes),
            Self::CopyBox(copy) => (copy.kind, copy.extent.iter().product()),
            Self::Fill { bytes, .. } => (CommandKind::Fill, *bytes),
            Self::Barrier => (CommandKind::Barrier, 0),
            Self::SignalEvent => (CommandKind::SignalEvent, 0),
            Self::WaitOnEvents => (CommandKind::WaitOnEvents, 0),
            Self::ResetEvent(_) => (CommandKind::EventReset, 0),
            Self::WriteGlobalTimestamp { .. } => (CommandKind::WriteGlobalTimestamp, 0),
            Self::QueryTimestamps(_) => (CommandKind::QueryKernelTimestamps, 0),
            Self::HostFunction { .. } => (CommandKind::HostFunction, 0),
            Self::Probe(_) | Self::Hint => return None,
            Self::Lists(_) | Self::Begin | Self::End | Self::Return(_) => return None,
        })
    }

    /// What the counters see of it.
    pub(super) fn work(&self) -> Option<Work> {
        let (kind, bytes) = self.kind_and_bytes().filter(|_| self.is_work())?;
        let launches = self.launches_to_run();
        let groups =
            |launch: &Launch| launch.groups().map(u64::from).into_iter().fold(1, u64::wrapping_mul);
        Some(Work {
            kernel: self.launches().first().map(|launch| launch.name),
            kernels: launches.len() as u64,
            work_groups: launches.iter().map(groups).fold(0, u64::wrapping_add),
            bytes_read: if kind == CommandKind::Fill { 0 } else { bytes as u64 },
            bytes_written: bytes as u64,
        })
    }

    fn launches_to_run(&self) -> &[Launch] {
        match self {
            Self::Launches { all, count } => &all[..all.len().min(load::<u32>(*count) as usize)],
            _ => self.launches(),
        }
    }

    pub(super) fn perform(&self, clock: &Clock) {
        match self {
            Self::Launch(launch) => launch.run(),
            Self::Launches { .. } => self.launches_to_run().iter().for_each(Launch::run),
            Self::Probe(probe) => probe(),
            Self::Copy { to, from, bytes } => copy(*to, *from, *bytes),
            Self::CopyBox(copy) => copy.run(),
            Self::Fill { to, pattern, bytes } => fill(*to, pattern, *bytes),
            Self::ResetEvent(completion) => completion.reset(),
            Self::WriteGlobalTimestamp { to } => store(*to, clock.global_ticks(host_ns())),
            Self::QueryTimestamps(query) => {
                if let Some((address, offsets)) = &query.kept_offsets
                    // SAFETY: the program keeps the array until the command has run.
                    && unsafe { std::slice::from_raw_parts(*address as *const usize, offsets.len()) } != offsets
                {
                    misuse("the offsets of a timestamp query are freed or changed before it runs");
                }
                for (source, &to) in query.sources.iter().zip(&query.destinations) {
                    store(to, source.timestamps().unwrap_or(UNWRITTEN));
                }
            }
            // SAFETY: the program gave this function for this data.
            Self::HostFunction { function, user_data } => unsafe { function(*user_data as _) },
            _ => {}
        }
    }
}

impl Launch {
    fn groups(&self) -> [u32; 3] {
        let groups = match self.groups {
            Groups::Given(groups) => groups,
            Groups::At(address) => load(address),
        };
        [groups.groupCountX, groups.groupCountY, groups.groupCountZ]
    }

    fn run(&self) {
        if let Some(state) = &self.state {
            state.run(self.name, self.groups());
        }
    }
}

impl BoxCopy {
    fn run(&self) {
        let [bytes, rows, slices] = self.extent;
        for (slice, row) in (0..slices).flat_map(|slice| (0..rows).map(move |row| (slice, row))) {
            let at = |side: &Corner| side.address + slice * side.slice_pitch + row * side.row_pitch;
            copy(at(&self.to), at(&self.from), bytes);
        }
    }
}

fn fill(to: usize, pattern: &[u8], bytes: usize) {
    let mut filled = pattern.len().min(bytes);
    copy(to, pattern.as_ptr() as usize, filled);
    while filled < bytes {
        let more = filled.min(bytes - filled);
        copy(to + filled, to, more);
        filled += more;
    }
}

fn copy(to: usize, from: usize, bytes: usize) {
    // SAFETY: the program keeps the memory of its commands valid.
    unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) }
}

fn load<T>(address: usize) -> T {
    // SAFETY: as in `copy`.
    unsafe { (address as *const T).read_unaligned() }
}

fn store<T>(address: usize, value: T) {
    // SAFETY: as in `copy`.
    unsafe { (address as *mut T).write_unaligned(value) }
}
