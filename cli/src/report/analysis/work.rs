//! The time of the kernels, copies and fills: by what they are, and by where they were asked for.

use super::distribution::{Distribution, merged, sum};
use super::site::Site;
use crate::report::trace::{NameId, PathId, Process, SourceLine, Trace, memory_label};
use pti_capture::{Memory, Operation, OperationKind, RangeKind, Record};
use rustc_hash::FxHashMap;

/// A kernel that is shorter takes about as long as its launch.
pub const TINY: u64 = 20_000;

/// A smaller copy takes about as long from any kind of memory.
const LARGE_COPY: u64 = 64 << 10;

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Work {
    Kernel(NameId),
    Copy { source: Memory, destination: Memory },
    CopyToPeer,
    Fill { destination: Memory },
}

impl Work {
    /// None for a barrier, which only waits.
    pub fn of(process: &Process, operation: &Operation) -> Option<Self> {
        let (source, destination) = (operation.source(), operation.destination());
        match operation.kind() {
            OperationKind::Kernel => Some(Self::Kernel(process.name(operation.name))),
            OperationKind::Copy if operation.peer != 0 => Some(Self::CopyToPeer),
            OperationKind::Copy => Some(Self::Copy { source, destination }),
            OperationKind::Fill => Some(Self::Fill { destination }),
            OperationKind::Barrier | OperationKind::Unknown => None,
        }
    }

    pub fn label(self, trace: &Trace) -> String {
        match self {
            Self::Kernel(name) => trace.names[name].clone(),
            Self::Copy { source, destination } => {
                format!("copy {} to {}", memory_label(source), memory_label(destination))
            }
            Self::CopyToPeer => "copy device to peer".into(),
            Self::Fill { destination } => format!("fill {}", memory_label(destination)),
        }
    }

    pub fn is_copy_to_host(self) -> bool {
        use Memory::*;
        matches!(self, Self::Copy { source: Device | Shared, destination: Host | Pageable })
    }

    fn is_pageable(self) -> bool {
        use Memory::*;
        matches!(
            self,
            Self::Copy { source: Pageable, destination: Device | Shared }
                | Self::Copy { source: Device | Shared, destination: Pageable }
        )
    }
}

/// A kernel, as it was compiled and launched. Zero means none or unknown.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape {
    pub name: NameId,
    pub groups: [u32; 3],
    pub group_size: [u32; 3],
    pub local_bytes: u32,
    pub properties: Option<Properties>,
    /// How many threads its device runs at once.
    pub device_threads: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Properties {
    pub simd_width: u32,
    pub registers: u32,
    pub private_bytes: u32,
    pub spill_bytes: u32,
}

impl Shape {
    fn of(trace: &Trace, process: &Process, operation: &Operation) -> Self {
        let (geometry, kernel) =
            (operation.geometry.unwrap_or_default(), process.kernels.get(&operation.kernel));
        let device = process.device_of_queue(operation.queue);
        Self {
            name: process.name(operation.name),
            groups: [geometry.groups_x, geometry.groups_y, geometry.groups_z],
            group_size: [geometry.size_x, geometry.size_y, geometry.size_z],
            local_bytes: geometry.local_memory_bytes.max(kernel.map_or(0, |it| it.local_bytes)),
            properties: kernel.map(|kernel| Properties {
                simd_width: kernel.simd_width,
                registers: kernel.registers,
                private_bytes: kernel.private_bytes,
                spill_bytes: kernel.spill_bytes,
            }),
            device_threads: device.map_or(0, |device| trace.devices[device].hardware_threads),
        }
    }

    /// The hardware threads that a launch has work for. Without a SIMD width it is the most that
    /// there can be, one for each work-item.
    pub fn threads(&self) -> Option<u64> {
        let product =
            |sizes: [u32; 3]| sizes.map(u64::from).into_iter().fold(1, u64::saturating_mul);
        let width = self.properties.map_or(1, |it| it.simd_width.max(1));
        let in_group = product(self.group_size).div_ceil(width.into());
        Some(product(self.groups).saturating_mul(in_group)).filter(|&threads| threads > 0)
    }
}

/// The durations of records that move data, and its size.
#[derive(Default)]
pub struct Traffic {
    pub times: Distribution,
    pub bytes: u64,
}

impl Traffic {
    pub fn add(&mut self, duration: u64, bytes: u64) {
        self.times.add(duration);
        self.bytes = self.bytes.saturating_add(bytes);
    }
}

#[derive(Default)]
pub struct RangeTotals {
    /// The time on the host of each run of the range.
    pub runs: Distribution,
    /// The operations that it launched, with those of the ranges inside it.
    pub operations: Distribution,
    /// The time of the operations whose innermost range it is.
    pub own: u64,
}

#[derive(Default)]
pub struct Totals {
    pub shapes: FxHashMap<Shape, Distribution>,
    pub transfers: FxHashMap<Work, Traffic>,
    /// The large copies between a device and pageable memory.
    pub pageable: FxHashMap<Site, Traffic>,
    pub lines: FxHashMap<Option<SourceLine>, Distribution>,
    /// The operations, by their innermost range.
    paths: FxHashMap<PathId, Distribution>,
    runs: FxHashMap<PathId, Distribution>,
}

impl Totals {
    pub(super) fn add(&mut self, trace: &Trace, process: &Process, record: &Record) {
        match record {
            Record::Operation(operation) => self.add_operation(trace, process, operation),
            Record::Range(range) if range.kind() != RangeKind::Marker => {
                let duration = process.range_end(range) - range.start;
                let path = process.path(range.id);
                // One that is too deep for a path of its own lies within a run of that path.
                if trace.paths.parent(path) == process.path(range.parent) {
                    self.runs.entry(path).or_default().add(duration);
                }
            }
            _ => {}
        }
    }

    fn add_operation(&mut self, trace: &Trace, process: &Process, operation: &Operation) {
        let Some(work) = Work::of(process, operation) else { return };
        let Operation { duration, bytes, .. } = *operation;
        let (path, line) = (process.path(operation.range), process.line_of(operation));
        match work {
            Work::Kernel(_) => {
                self.shapes.entry(Shape::of(trace, process, operation)).or_default().add(duration)
            }
            _ => self.transfers.entry(work).or_default().add(duration, bytes),
        }
        if work.is_pageable() && bytes >= LARGE_COPY {
            self.pageable.entry(Site { path, line }).or_default().add(duration, bytes);
        }
        self.paths.entry(path).or_default().add(duration);
        self.lines.entry(line).or_default().add(duration);
    }

    /// The runs of the kernels of each name.
    pub fn kernels(&self) -> FxHashMap<NameId, Distribution> {
        merged(self.shapes.iter().map(|(shape, times)| (shape.name, times)))
    }

    /// The totals of each selected path. Path 0 has the operations outside every range.
    pub fn ranges(&self, trace: &Trace) -> FxHashMap<PathId, RangeTotals> {
        let mut ranges = FxHashMap::<PathId, RangeTotals>::default();
        for (&path, runs) in &self.runs {
            ranges.entry(path).or_default().runs = runs.clone();
        }
        for (&path, operations) in &self.paths {
            ranges.entry(path).or_default().own = operations.total;
            for outer in trace.paths.outwards(path).filter(|&it| trace.selection.holds_path(it)) {
                ranges.entry(outer).or_default().operations.merge(operations);
            }
        }
        ranges
    }

    pub fn has_work_in_ranges(&self) -> bool {
        self.paths.keys().any(|&path| path != 0)
    }

    /// The time of all operations, which may overlap.
    pub fn total(&self) -> u64 {
        sum(self.paths.values().map(|times| times.total))
    }
}
