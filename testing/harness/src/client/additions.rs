//! The records of `ptix.h` apart from the geometry, read by their byte offsets.

use super::record::{DeviceId, Fields};
use super::{Record, Records, view};
use std::ffi::CStr;

pub const TASK: u32 = 1;
pub const EVENT: u32 = 2;
pub const MARKER: u32 = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub kind: u32,
    pub id: u32,
    pub parent: u32,
    pub thread: u32,
    pub start: u64,
    /// From its end record, in the ranges that [`Records::ranges`] gives.
    pub end: Option<u64>,
    pub name: &'static CStr,
    pub domain: &'static CStr,
}

/// An allocation or a free.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryChange {
    pub is_free: bool,
    pub kind: u32,
    pub api: u32,
    pub thread: u32,
    pub correlation: u32,
    pub time: u64,
    pub address: usize,
    pub bytes: u64,
    pub context: usize,
    pub device: DeviceId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Addition {
    Range(Range),
    RangeEnd {
        id: u32,
        time: u64,
    },
    Caller {
        correlation: u32,
        range: u32,
        tag: u32,
    },
    Memory(MemoryChange),
    /// `memory` is private, spill and local.
    KernelProperties {
        kernel_id: u64,
        simd_width: u32,
        memory: [u32; 3],
        registers: u32,
    },
    KernelName {
        correlation: u32,
        name: &'static str,
    },
    ExecutingDevice {
        correlation: u32,
        engine: [u32; 2],
        device: DeviceId,
    },
}

impl Addition {
    pub(super) fn read(f: &Fields) -> Self {
        // SAFETY: a range's strings are not null, and live as long as the process.
        let bytes = |offset| unsafe { CStr::from_ptr(f.at(offset)) };
        match f.at(0) {
            view::RANGE => Self::Range(Range {
                kind: f.at(4),
                id: f.at(8),
                parent: f.at(12),
                thread: f.at(16),
                start: f.at(24),
                end: None,
                name: bytes(32),
                domain: bytes(40),
            }),
            view::RANGE_END => Self::RangeEnd { id: f.at(4), time: f.at(8) },
            view::CALLER => Self::Caller { correlation: f.at(4), range: f.at(8), tag: f.at(12) },
            view::MEMORY => Self::Memory(MemoryChange {
                is_free: f.at::<u32>(4) == 2,
                kind: f.at(8),
                api: f.at(12),
                thread: f.at(16),
                correlation: f.at(20),
                time: f.at(24),
                address: f.at(32),
                bytes: f.at(40),
                context: f.at(48),
                device: f.device(56, 64, 80),
            }),
            view::KERNEL_PROPERTIES => Self::KernelProperties {
                simd_width: f.at(4),
                kernel_id: f.at(8),
                memory: f.at(16),
                registers: f.at(28),
            },
            view::KERNEL_NAME => Self::KernelName { correlation: f.at(4), name: f.text(8) },
            view::EXECUTING_DEVICE => Self::ExecutingDevice {
                correlation: f.at(4),
                engine: f.at(8),
                device: f.device(16, 24, 40),
            },
            kind => panic!("a record of unknown kind {kind}"),
        }
    }
}

/// A call, wait, operation, collective or change of memory, with the name of its range and its tag.
pub type Attributed<'a> = (&'a Record, &'static str, u32);

impl Records {
    /// The ranges in the order of their records. Each end must follow its start, once.
    pub fn ranges(&self) -> Vec<Range> {
        let mut ranges: Vec<Range> = Vec::new();
        for addition in self.additions() {
            match addition {
                Addition::Range(range) => ranges.push(range.clone()),
                Addition::RangeEnd { id, time } => {
                    let range = ranges.iter_mut().rfind(|it| it.id == *id).expect("its start");
                    assert!(range.end.replace(*time).is_none() && range.start <= *time);
                }
                _ => {}
            }
        }
        ranges
    }

    /// Each record that can have a caller. A range must have had its own record before.
    pub fn attributed(&self) -> Vec<Attributed<'_>> {
        let (mut names, mut pending, mut all) = (vec![(0, c"")], None, Vec::new());
        for record in &self.0 {
            let own = match record {
                Record::Addition(Addition::Range(range)) => {
                    assert!(pending.is_none());
                    names.push((range.id, range.name));
                    continue;
                }
                &Record::Addition(Addition::Caller { correlation, range, tag }) => {
                    assert!(pending.replace((correlation, range, tag)).is_none());
                    continue;
                }
                Record::Addition(Addition::Memory(change)) => change.correlation,
                Record::Operation(operation) => operation.correlation,
                Record::Call(call) => call.correlation,
                Record::Synchronization(wait) => wait.correlation,
                Record::Communication(_) => 0,
                _ => continue,
            };
            let (correlation, range, tag) = pending.take().unwrap_or((own, 0, 0));
            assert_eq!(correlation, own);
            let (_, name) = names.iter().rfind(|(id, _)| *id == range).expect("the range's record");
            all.push((record, name.to_str().expect("a name in UTF-8"), tag));
        }
        all
    }
}
