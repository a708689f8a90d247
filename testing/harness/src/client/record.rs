//! Records, read from a buffer by the byte offsets of PTI 1.2.0 or 0.17.

use super::additions::Addition;
use super::{text, view};
use std::ffi::CStr;

/// A device, as a record names it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceId {
    pub handle: usize,
    pub pci_address: String,
    pub uuid: [u8; 16],
}

/// A kernel, copy, peer copy or fill. A field that the kind lacks is zero or empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Operation {
    pub kind: u32,
    pub name: &'static str,
    pub id: u64,
    pub correlation: u32,
    pub thread: u32,
    pub queue: usize,
    pub context: usize,
    /// The device that ran it. For a peer copy that is the source.
    pub device: DeviceId,
    pub peer_destination: DeviceId,
    /// The ordinal and the index.
    pub engine: [u32; 2],
    pub append: u64,
    pub submit: u64,
    pub start: u64,
    pub end: u64,
    pub bytes: u64,
    pub copy_type: u32,
    pub source_type: u32,
    pub destination_type: u32,
    pub fill_value: u64,
    pub source_file: &'static str,
    pub source_line: u64,
    pub sycl_queue: u64,
    pub sycl_task_begin: u64,
    pub sycl_enqueue_begin: u64,
    pub sycl_node: u64,
    pub sycl_invocation: u32,
}

/// A call of the driver or of a runtime.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub kind: u32,
    pub group: u32,
    pub api: u32,
    pub start: u64,
    pub end: u64,
    pub process: u32,
    pub thread: u32,
    pub correlation: u32,
    pub result: u32,
}

/// A barrier on the device, or a wait on the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Synchronization {
    pub type_: u32,
    pub context: usize,
    pub queue: usize,
    pub event: usize,
    pub start: u64,
    pub end: u64,
    pub thread: u32,
    pub correlation: u32,
    pub wait_events: u32,
    pub result: u32,
    pub api: u32,
    pub group: u32,
}

impl Synchronization {
    pub fn is_barrier(&self) -> bool {
        matches!(self.type_, 1 | 2)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct External {
    pub correlation: u32,
    pub id: u64,
    pub kind: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overhead {
    pub start: u64,
    pub end: u64,
    pub thread: u32,
    pub api: u32,
    pub count: u64,
    pub duration: u64,
    pub kind: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Communication {
    pub start: u64,
    pub end: u64,
    pub process: u32,
    pub thread: u32,
    pub sent_bytes: u64,
    pub received_bytes: u64,
    pub communicator: u64,
    pub name: &'static str,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub kernel_id: u64,
    pub local_memory: u32,
    pub group_count: [u32; 3],
    pub group_size: [u32; 3],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    Operation(Box<Operation>),
    Call(Call),
    Synchronization(Synchronization),
    External(External),
    Overhead(Overhead),
    Communication(Communication),
    Geometry(Geometry),
    Addition(Addition),
}

/// A whole record.
pub(super) struct Fields {
    start: *const u8,
    is_old: bool,
}

impl Fields {
    pub(super) fn at<T>(&self, offset: usize) -> T {
        // SAFETY: each use names a field of the record's kind, with its type.
        unsafe { self.start.add(offset).cast::<T>().read_unaligned() }
    }

    /// A field that came with the `_v2` records.
    fn newer<T: Default>(&self, offset: usize) -> T {
        if self.is_old { T::default() } else { self.at(offset) }
    }

    pub(super) fn text(&self, offset: usize) -> &'static str {
        // SAFETY: a record's strings live until the library is unloaded.
        unsafe { text(self.at(offset)) }
    }

    pub(super) fn device(&self, handle: usize, pci_address: usize, uuid: usize) -> DeviceId {
        let address: [u8; 16] = self.at(pci_address);
        let address = CStr::from_bytes_until_nul(&address).expect("a PCI address is a C string");
        let pci_address = address.to_string_lossy().into_owned();
        DeviceId { handle: self.newer(handle), pci_address, uuid: self.at(uuid) }
    }

    /// Reads an operation's fields. Every operation has the same run of fields from its queue, and
    /// from its append time.
    fn operation(&self, queue: usize, id: usize, append: usize) -> Operation {
        Operation {
            kind: self.at(0),
            queue: self.at(queue),
            context: self.at(queue + 8),
            name: self.text(queue + 16),
            id: self.at(id),
            correlation: self.at(id + 8),
            thread: self.at(id + 12),
            append: self.at(append),
            start: self.at(append + 8),
            end: self.at(append + 16),
            submit: self.at(append + 24),
            ..Operation::default()
        }
    }

    fn kernel(&self) -> Operation {
        Operation {
            source_file: self.text(32),
            source_line: self.at(40),
            device: self.device(168, 64, 80),
            sycl_task_begin: self.at(128),
            sycl_enqueue_begin: self.at(136),
            sycl_node: self.at(144),
            sycl_queue: self.at(152),
            sycl_invocation: self.at(160),
            engine: self.newer(176),
            ..self.operation(8, 48, 96)
        }
    }

    fn any_copy(&self, id: usize) -> Operation {
        Operation {
            copy_type: self.at(4),
            source_type: self.at(8),
            destination_type: self.at(12),
            bytes: self.at(id + 48),
            sycl_queue: self.at(id + 56),
            ..self.operation(16, id, id + 16)
        }
    }

    fn copy(&self) -> Operation {
        Operation { device: self.device(136, 40, 56), engine: self.newer(144), ..self.any_copy(72) }
    }

    fn peer_copy(&self) -> Operation {
        Operation {
            device: self.device(168, 40, 72),
            peer_destination: self.device(176, 56, 88),
            engine: self.newer(184),
            ..self.any_copy(104)
        }
    }

    fn fill(&self) -> Operation {
        Operation {
            destination_type: self.at(4),
            device: self.device(136, 32, 48),
            bytes: self.at(112),
            fill_value: self.at(120),
            sycl_queue: self.at(128),
            engine: self.newer(144),
            ..self.operation(8, 64, 80)
        }
    }
}

impl Record {
    /// # Safety
    /// `record` must come from `ptiViewGetNextRecord`.
    pub unsafe fn read(record: *const u8, is_old: bool) -> Self {
        let f = Fields { start: record, is_old };
        match f.at(0) {
            view::KERNEL => Self::Operation(f.kernel().into()),
            view::COPY => Self::Operation(f.copy().into()),
            view::PEER_COPY => Self::Operation(f.peer_copy().into()),
            view::FILL => Self::Operation(f.fill().into()),
            kind @ (view::DRIVER_API | view::RUNTIME_API) => Self::Call(Call {
                kind,
                start: f.at(8),
                end: f.at(16),
                group: f.at(24),
                api: f.at(28),
                process: f.at(32),
                thread: f.at(36),
                correlation: f.at(40),
                result: f.at(44),
            }),
            view::SYNCHRONIZATION => Self::Synchronization(Synchronization {
                type_: f.at(4),
                context: f.at(8),
                queue: f.at(16),
                event: f.at(24),
                start: f.at(32),
                end: f.at(40),
                thread: f.at(48),
                correlation: f.at(52),
                wait_events: f.at(56),
                result: f.at(60),
                api: f.at(64),
                group: f.at(68),
            }),
            view::EXTERNAL => {
                Self::External(External { correlation: f.at(4), id: f.at(8), kind: f.at(16) })
            }
            view::OVERHEAD => Self::Overhead(Overhead {
                start: f.at(8),
                end: f.at(16),
                thread: f.at(24),
                api: f.at(28),
                count: f.at(32),
                duration: f.at(40),
                kind: f.at(48),
            }),
            view::COMMUNICATION => Self::Communication(Communication {
                start: f.at(8),
                end: f.at(16),
                process: f.at(24),
                thread: f.at(28),
                sent_bytes: f.at(32),
                received_bytes: f.newer(40),
                communicator: f.at(if is_old { 40 } else { 48 }),
                name: f.text(if is_old { 48 } else { 56 }),
            }),
            view::LAUNCH_GEOMETRY => Self::Geometry(Geometry {
                local_memory: f.at(4),
                kernel_id: f.at(8),
                group_count: f.at(16),
                group_size: f.at(28),
            }),
            _ => Self::Addition(Addition::read(&f)),
        }
    }
}

/// Records in the order of their delivery.
#[derive(Clone, Debug, Default)]
pub struct Records(pub Vec<Record>);

macro_rules! selectors {
    ($($method:ident: $variant:ident),*) => {
        impl Records {$(
            pub fn $method(&self) -> Vec<&$variant> {
                let mut selected: Vec<&$variant> = Vec::new();
                for record in &self.0 {
                    if let Record::$variant(record) = record {
                        selected.push(record);
                    }
                }
                selected
            }
        )*}
    };
}
selectors!(
    operations: Operation,
    calls: Call,
    synchronizations: Synchronization,
    externals: External,
    overheads: Overhead,
    communications: Communication,
    geometries: Geometry,
    additions: Addition
);

impl Records {
    /// The operations' names, in the order in which they started.
    pub fn names(&self) -> Vec<&'static str> {
        let mut operations = self.operations();
        operations.sort_by_key(|operation| (operation.start, operation.id));
        operations.iter().map(|operation| operation.name).collect()
    }
}
