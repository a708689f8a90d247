//! Turns the library's records into those of the capture.

use crate::devices::Uuid;
use crate::recorder::Recorder;
use pti_abi::pti_api_id_driver_levelzero::{zeEventQueryStatus_id, zeFenceQueryStatus_id};
use pti_abi::pti_view_kind::*;
use pti_abi::pti_view_memory_type::*;
use pti_abi::pti_view_synchronization_type::*;
use pti_abi::*;
use pti_capture::{Call, CallKind, Geometry, Memory, Operation, OperationKind, Queue, Record};
use pti_trace_request::Request;
use rustc_hash::FxHashMap;
use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::Arc;

/// The reader of buffers. It knows strings by their address, since our library never frees one.
pub struct Translator {
    pub recorder: Recorder,
    request: Arc<Request>,
    strings: FxHashMap<usize, u32>,
    /// Whether the filter keeps each kernel.
    kernels: FxHashMap<usize, bool>,
    functions: FxHashMap<(u32, u32), u32>,
    /// For the kernel whose record comes next.
    geometry: Option<Geometry>,
    /// The correlation id and name of the last call. A wait has a record in each of two views.
    last_call: (u32, u32),
}

/// The fields that the records of kernels, copies and fills have under the same names.
macro_rules! operation {
    ($self:ident, $record:ident, $kind:ident, $uuid:ident, $address:ident) => {{
        let queue = Queue {
            id: 0,
            device: $self.device(&$record.$uuid, &$record.$address),
            engine_ordinal: $record._engine_ordinal,
            engine_index: $record._engine_index,
        };
        let start = $record._start_timestamp;
        let since = |earlier: u64| start.checked_sub(earlier).filter(|_| earlier != 0);
        Operation {
            kind: OperationKind::$kind.into(),
            name: $self.string($record._name),
            queue: $self.recorder.queue($record._queue_handle as usize, queue),
            thread: $self.recorder.thread($record._thread_id),
            correlation: $record._correlation_id,
            start,
            duration: $record._end_timestamp.saturating_sub(start),
            since_append: since($record._append_timestamp),
            since_submit: since($record._submit_timestamp),
            ..Operation::default()
        }
    }};
}

/// The same for copies within a device and between two.
macro_rules! copy {
    ($self:ident, $record:ident, $uuid:ident, $address:ident) => {
        Operation {
            bytes: $record._bytes,
            source: memory($record._mem_src).into(),
            destination: memory($record._mem_dst).into(),
            ..operation!($self, $record, Copy, $uuid, $address)
        }
    };
}

/// The fields that the records of calls, waits and collectives have under the same names.
macro_rules! call {
    ($self:ident, $record:ident, $kind:expr, $name:expr) => {
        Call {
            kind: $kind.into(),
            name: $name,
            thread: $self.recorder.thread($record._thread_id),
            start: $record._start_timestamp,
            duration: $record._end_timestamp.saturating_sub($record._start_timestamp),
            ..Call::default()
        }
    };
}

impl Translator {
    pub fn new(recorder: Recorder, request: Arc<Request>) -> Self {
        Self {
            recorder,
            request,
            strings: FxHashMap::default(),
            kernels: FxHashMap::default(),
            functions: FxHashMap::default(),
            geometry: None,
            last_call: (0, 0),
        }
    }

    /// Writes the records of a buffer to the capture.
    ///
    /// # Safety
    /// The buffer must hold `used` bytes of records from `pti`.
    pub unsafe fn buffer(&mut self, pti: &Pti, buffer: *mut u8, used: usize) {
        let (layout, mut at) = (ptix_record_layout::PTIX_RECORD_LAYOUT_1 as u32, ptr::null_mut());
        // SAFETY: the caller's duty. Each record is read as the type that its kind names.
        unsafe {
            while pti.ptixViewGetNextRecord(layout, buffer, used, &mut at)
                == pti_result::PTI_SUCCESS
            {
                let kind = at.read_unaligned()._view_kind;
                let record = match kind.try_into() {
                    Ok(PTI_VIEW_DEVICE_GPU_KERNEL) => self.kernel(read(at)),
                    Ok(PTI_VIEW_DEVICE_GPU_MEM_COPY) => Some(self.copy(read(at))),
                    Ok(PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P) => Some(self.peer_copy(read(at))),
                    Ok(PTI_VIEW_DEVICE_GPU_MEM_FILL) => Some(self.fill(read(at))),
                    Ok(PTI_VIEW_DEVICE_SYNCHRONIZATION) => self.synchronization(pti, read(at)),
                    Ok(PTI_VIEW_DRIVER_API) => self.api(pti, CallKind::Driver, read(at)),
                    Ok(PTI_VIEW_RUNTIME_API) => self.api(pti, CallKind::Runtime, read(at)),
                    Ok(PTI_VIEW_COMMUNICATION) => Some(self.communication(read(at))),
                    Err(()) if kind == PTIX_VIEW_LAUNCH_GEOMETRY => {
                        self.geometry = Some(geometry(read(at)));
                        None
                    }
                    _ => None,
                };
                if let Some(record) = record {
                    self.recorder.write(record);
                }
            }
        }
    }

    fn kernel(&mut self, record: pti_view_record_kernel_v2) -> Option<Record> {
        let geometry = self.geometry.take();
        self.keeps(record._name).then(|| {
            Record::Operation(Operation {
                geometry,
                file: self.string(record._source_file_name),
                line: record._source_line_number as u32,
                ..operation!(self, record, Kernel, _device_uuid, _pci_address)
            })
        })
    }

    fn keeps(&mut self, kernel: *const c_char) -> bool {
        // SAFETY: it is from a record.
        let keeps = || self.request.keeps_kernel(&unsafe { text(kernel) });
        *self.kernels.entry(kernel as usize).or_insert_with(keeps)
    }

    /// The id of a kernel's name, unless the filter leaves the kernel out.
    ///
    /// # Safety
    /// `name` must be null or a C string. Unlike those of records, it may be freed later.
    pub unsafe fn kept_kernel(&mut self, name: *const c_char) -> Option<u32> {
        // SAFETY: the caller's duty.
        let name = if name.is_null() { c"" } else { unsafe { CStr::from_ptr(name) } };
        self.request
            .keeps_kernel(&name.to_string_lossy())
            .then(|| self.recorder.name(name.to_bytes()))
    }

    /// Warns if the filter has left out every kernel. The copies keep such a trace from being empty.
    pub fn explain_filter(&mut self) {
        if !self.kernels.is_empty() && !self.kernels.values().any(|&is_kept| is_kept) {
            let text = "A process ran kernels, but --kernel or --exclude-kernel left all out. \
                        Each takes one part of a name, in the same case and without wildcards.";
            self.recorder.note(text, false);
        }
    }

    fn copy(&mut self, record: pti_view_record_memory_copy_v2) -> Record {
        Record::Operation(copy!(self, record, _device_uuid, _pci_address))
    }

    fn peer_copy(&mut self, record: pti_view_record_memory_copy_p2p_v2) -> Record {
        let copy = copy!(self, record, _src_uuid, _src_pci_address);
        let peer = self.device(&record._dst_uuid, &record._dst_pci_address);
        Record::Operation(Operation { peer, ..copy })
    }

    fn fill(&mut self, record: pti_view_record_memory_fill_v2) -> Record {
        Record::Operation(Operation {
            bytes: record._bytes,
            destination: memory(record._mem_type).into(),
            ..operation!(self, record, Fill, _device_uuid, _pci_address)
        })
    }

    fn synchronization(
        &mut self,
        pti: &Pti,
        record: pti_view_record_synchronization,
    ) -> Option<Record> {
        let name = self.function(pti, record._api_group, record._api_id);
        let call = call!(self, record, CallKind::Wait, name);
        let call =
            Call { correlation: record._correlation_id, result: record._return_code, ..call };
        match record._synch_type.try_into() {
            Ok(
                PTI_VIEW_SYNCHRONIZATION_TYPE_GPU_BARRIER_EXECUTION
                | PTI_VIEW_SYNCHRONIZATION_TYPE_GPU_BARRIER_MEMORY,
            ) => Some(Record::Operation(Operation {
                kind: OperationKind::Barrier.into(),
                name,
                queue: self.recorder.queue(record._queue_handle as usize, Queue::default()),
                thread: call.thread,
                correlation: call.correlation,
                start: call.start,
                duration: call.duration,
                ..Operation::default()
            })),
            _ => self.unless_repeated(call),
        }
    }

    fn api(&mut self, pti: &Pti, kind: CallKind, record: pti_view_record_api) -> Option<Record> {
        // A program that spins on these makes millions a second.
        let is_idle_poll = kind == CallKind::Driver
            && record._return_code == level_zero_sys::ZE_RESULT_NOT_READY
            && matches!(
                record._api_id.try_into(),
                Ok(zeEventQueryStatus_id | zeFenceQueryStatus_id)
            );
        if is_idle_poll {
            return None;
        }
        let call = call!(self, record, kind, self.function(pti, record._api_group, record._api_id));
        self.unless_repeated(Call {
            correlation: record._correlation_id,
            result: record._return_code,
            ..call
        })
    }

    fn unless_repeated(&mut self, call: Call) -> Option<Record> {
        let key = (call.correlation, call.name);
        (std::mem::replace(&mut self.last_call, key) != key).then_some(Record::Call(call))
    }

    fn communication(&mut self, record: pti_view_record_comms) -> Record {
        Record::Call(Call {
            bytes_sent: record._send_size,
            bytes_received: record._recv_size,
            communicator: record._communicator_id,
            ..call!(self, record, CallKind::Communication, self.string(record._name))
        })
    }

    fn device(&mut self, uuid: &Uuid, address: &[c_char]) -> u32 {
        let characters = address.iter().map(|&byte| char::from(byte as u8));
        self.recorder.device(uuid, || characters.take_while(|&next| next != '\0').collect())
    }

    fn string(&mut self, string: *const c_char) -> u32 {
        if string.is_null() {
            return 0;
        }
        // SAFETY: it is from the library.
        let name = || self.recorder.name(unsafe { CStr::from_ptr(string) }.to_bytes());
        *self.strings.entry(string as usize).or_insert_with(name)
    }

    fn function(&mut self, pti: &Pti, group: u32, id: u32) -> u32 {
        if let Some(&name) = self.functions.get(&(group, id)) {
            return name;
        }
        let mut name = c"unknown function".as_ptr();
        // SAFETY: `name` is writable.
        unsafe { pti.ptiViewGetApiIdName(group, id, &mut name) };
        let name = self.string(name);
        self.functions.insert((group, id), name);
        name
    }
}

/// # Safety
/// The record must be a `T`.
unsafe fn read<T>(record: *const pti_view_record_base) -> T {
    // SAFETY: the caller's duty.
    unsafe { record.cast::<T>().read_unaligned() }
}

fn geometry(record: ptix_view_record_launch_geometry) -> Geometry {
    let [groups_x, groups_y, groups_z] = record._group_count;
    let [size_x, size_y, size_z] = record._group_size;
    let local_memory_bytes = record._local_memory_bytes;
    Geometry { groups_x, groups_y, groups_z, size_x, size_y, size_z, local_memory_bytes }
}

fn memory(raw: raw_pti_view_memory_type) -> Memory {
    match raw.try_into() {
        Ok(PTI_VIEW_MEMORY_TYPE_MEMORY) => Memory::Pageable,
        Ok(PTI_VIEW_MEMORY_TYPE_HOST) => Memory::Host,
        Ok(PTI_VIEW_MEMORY_TYPE_DEVICE) => Memory::Device,
        Ok(PTI_VIEW_MEMORY_TYPE_SHARED) => Memory::Shared,
        _ => Memory::Unknown,
    }
}
