//! The gaps of the devices, and their causes.

use crate::report::analysis::distribution::{Distribution, merged, sum};
use crate::report::analysis::site::Site;
use crate::report::analysis::work::Work;
use crate::report::trace::DeviceId;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many of the longest gaps are kept one by one.
const MOST_GAPS: usize = 10_000;

/// Why a device ran nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Cause {
    Compiling,
    Allocating,
    /// The host was in a collective.
    Communicating,
    /// The host had waited for the device, and has launched nothing since.
    AfterWait,
    /// The host did not wait, and still had launched nothing.
    SlowLaunch,
    /// Its work, or the host, waited for another queue or device.
    Dependency,
    /// Work was submitted, and had yet to start.
    Latency,
    /// The trace cannot tell, since it has no calls, or not all operations.
    Unknown,
}

impl Cause {
    pub const ALL: [Self; 8] = [
        Self::Compiling,
        Self::Allocating,
        Self::Communicating,
        Self::AfterWait,
        Self::SlowLaunch,
        Self::Dependency,
        Self::Latency,
        Self::Unknown,
    ];

    /// Its name for scripts.
    pub fn key(self) -> &'static str {
        self.names().0
    }

    pub fn label(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Compiling => ("compiling", "compiling"),
            Self::Allocating => ("allocating", "allocating"),
            Self::Communicating => ("collective", "in a collective"),
            Self::AfterWait => ("after_wait", "host code after a wait"),
            Self::SlowLaunch => ("slow_launches", "slow launches"),
            Self::Dependency => ("dependency", "other queue or device"),
            Self::Latency => ("latency", "launch latency"),
            Self::Unknown => ("unknown", "not recorded"),
        }
    }
}

/// A stretch of time in which a device ran nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gap {
    pub device: DeviceId,
    /// The place among the trace's processes of the one whose work came before it.
    pub process: usize,
    pub start: u64,
    pub duration: u64,
    /// The cause of its largest part.
    pub cause: Cause,
}

/// What the parts of gaps that are counted together have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Group {
    pub device: DeviceId,
    pub cause: Cause,
    /// What ran before the gap. None after a pause, or after time outside the chosen range.
    pub after: Option<Work>,
    /// The call that is the cause, or else what ran before.
    pub site: Site,
    /// The process had freed memory, and went on with work that it had run before.
    pub is_steady: bool,
    /// A tiny kernel ran before, launches come one by one, and the gap is about as long as one.
    pub is_between_tiny: bool,
}

#[derive(Clone, Copy, Default)]
pub struct DeviceTime {
    /// How many selected kernels, copies and fills it ran.
    pub operations: u64,
    pub busy: u64,
    /// The recorded and selected time between its first start and its last end.
    pub span: u64,
}

#[derive(Default)]
pub struct Idle {
    pub devices: BTreeMap<DeviceId, DeviceTime>,
    /// A duration for each gap that has a part with that cause.
    pub groups: FxHashMap<Group, Distribution>,
    /// The compiling after which no new kernel ran.
    pub recompiling: FxHashMap<Site, Distribution>,
    /// The longest gaps, in the order of their start.
    pub longest: Vec<Gap>,
    /// A gap that is not longer has no place in `longest`.
    too_short: u64,
}

impl Idle {
    /// The parts of all devices' gaps, by their cause.
    pub fn causes(&self) -> FxHashMap<Cause, Distribution> {
        merged(self.groups.iter().map(|(group, times)| (group.cause, times)))
    }

    /// The spans of all devices together.
    pub fn span(&self) -> u64 {
        sum(self.devices.values().map(|device| device.span))
    }

    pub fn busy(&self) -> u64 {
        sum(self.devices.values().map(|device| device.busy))
    }

    pub(super) fn keep(&mut self, gap: Gap) {
        if gap.duration > self.too_short {
            self.longest.push(gap);
            if self.longest.len() == 2 * MOST_GAPS {
                self.prune();
                self.too_short = self.longest[MOST_GAPS - 1].duration;
            }
        }
    }

    fn prune(&mut self) {
        self.longest.sort_by_key(|gap| Reverse(gap.duration));
        self.longest.truncate(MOST_GAPS);
    }

    pub fn finish(&mut self) {
        self.prune();
        self.longest.sort_by_key(|gap| (gap.start, gap.device));
    }
}
