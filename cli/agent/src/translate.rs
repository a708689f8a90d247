//! Turns the library's records into those of the capture.

use crate::devices::Uuid;
use crate::early;
use crate::prefixes::Prefixes;
use crate::recorder::Recorder;
use pti_abi::pti_view_kind::*;
use pti_abi::pti_view_memory_type::*;
use pti_abi::pti_view_synchronization_type::*;
use pti_abi::*;
use pti_capture::{
    Allocation, Call, CallKind, Free, Kernel, Memory, Operation, OperationKind, Queue, Range,
    RangeEnd, Record,
};
use pti_trace_request::Request;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::{CStr, c_char};
use std::sync::Arc;
use std::{mem, ptr};

/// The reader of buffers. It knows strings by their address, since our library never frees one.
pub struct Translator {
    pub recorder: Recorder,
    request: Arc<Request>,
    strings: FxHashMap<usize, u32>,
    /// Whether the filter keeps each kernel.
    kernels: FxHashMap<usize, bool>,
    functions: FxHashMap<(u32, u32), u32>,
    next: Prefixes,
    /// The correlation id and name of the last call. A wait has a record in each of two views.
    last_call: (u32, u32),
    /// A wait that has just come. Its external ids come with its second record.
    held_wait: Option<Record>,
    /// The ranges from before tracing. The library gives the open ones again.
    early_ranges: FxHashSet<u32>,
}

/// The fields that the records of kernels, copies and fills have under the same names.
macro_rules! operation {
    ($self:ident, $record:ident, $kind:ident, $uuid:ident, $address:ident) => {{
        let queue = $self.next.engine.unwrap_or_else(|| Queue {
            id: 0,
            device: $self.device(&$record.$uuid, &$record.$address),
            engine_ordinal: $record._engine_ordinal,
            engine_index: $record._engine_index,
        });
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
            range: $self.next.range,
            stack: $self.next.stack,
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
            range: $self.next.range,
            stack: $self.next.stack,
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
            next: Prefixes::default(),
            last_call: (0, 0),
            held_wait: None,
            early_ranges: FxHashSet::default(),
        }
    }

    /// Writes the records of a buffer to the capture.
    ///
    /// # Safety
    /// The buffer must hold `used` bytes of records from `pti`.
    pub unsafe fn buffer(&mut self, pti: &Pti, buffer: *mut u8, used: usize) {
        let (layout, mut at) = (ptix_record_layout::PTIX_RECORD_LAYOUT_1 as u32, ptr::null_mut());
        self.recorder.write_new_stacks();
        // SAFETY: the caller's duty.
        unsafe {
            while pti.ptixViewGetNextRecord(layout, buffer, used, &mut at)
                == pti_result::PTI_SUCCESS
            {
                if !self.prefix(at) {
                    // Ids of another call are that call's, and must follow the wait.
                    if self
                        .next
                        .external_ids
                        .first()
                        .is_none_or(|it| it.correlation != self.last_call.0)
                    {
                        self.release_wait();
                    }
                    if let Some(record) = self.record(pti, at) {
                        self.recorder.write(record);
                    }
                    self.next = Prefixes::default();
                }
            }
        }
        self.release_wait();
    }

    /// Writes the ranges from before tracing.
    pub fn early_ranges(&mut self, ranges: early::Ranges) {
        for start in ranges.starts {
            self.range(start).into_iter().for_each(|record| self.recorder.write(record));
            self.early_ranges.insert(start._range_id);
        }
        for (id, time) in ranges.ends {
            self.recorder.write(Record::RangeEnd(RangeEnd { id, time }));
        }
        self.recorder.add_loss(early::TOO_MANY, ranges.lost, false);
    }

    fn release_wait(&mut self) {
        if let Some(wait) = self.held_wait.take() {
            self.recorder.write(wait);
        }
    }

    /// Notes a record that describes the next one. Says whether this is such a record.
    ///
    /// # Safety
    /// It must be a record of the library's.
    unsafe fn prefix(&mut self, at: *const pti_view_record_base) -> bool {
        const EXTERNAL_ID: u32 = PTI_VIEW_EXTERNAL_CORRELATION as u32;
        // SAFETY: each record is read as the type that its kind names.
        unsafe {
            match at.read_unaligned()._view_kind {
                EXTERNAL_ID => self.next.add_external_id(read(at)),
                PTIX_VIEW_CALLER => self.next.set_caller(read(at)),
                PTIX_VIEW_EXECUTING_DEVICE => self.next.engine = Some(self.engine(read(at))),
                PTIX_VIEW_KERNEL_PROPERTIES => self.next.set_kernel(read(at)),
                PTIX_VIEW_LAUNCH_GEOMETRY => self.next.set_geometry(read(at)),
                PTIX_VIEW_KERNEL_NAME => {
                    self.next.add_subject(bytes(read::<ptix_view_record_kernel_name>(at)._name))
                }
                _ => return false,
            }
        }
        true
    }

    /// # Safety
    /// It must be a record of `pti`.
    unsafe fn record(&mut self, pti: &Pti, at: *const pti_view_record_base) -> Option<Record> {
        // SAFETY: each record is read as the type that its kind names.
        unsafe {
            let kind = at.read_unaligned()._view_kind;
            match kind.try_into().map_err(|()| kind) {
                Ok(PTI_VIEW_DEVICE_GPU_KERNEL) => self.kernel(read(at)),
                Ok(PTI_VIEW_DEVICE_GPU_MEM_COPY) => Some(self.copy(read(at))),
                Ok(PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P) => Some(self.peer_copy(read(at))),
                Ok(PTI_VIEW_DEVICE_GPU_MEM_FILL) => Some(self.fill(read(at))),
                Ok(PTI_VIEW_DEVICE_SYNCHRONIZATION) => self.synchronization(pti, read(at)),
                Ok(PTI_VIEW_DRIVER_API) => self.api(pti, CallKind::Driver, read(at)),
                Ok(PTI_VIEW_RUNTIME_API) => self.api(pti, CallKind::Runtime, read(at)),
                Ok(PTI_VIEW_COMMUNICATION) => Some(self.communication(read(at))),
                Err(PTIX_VIEW_RANGE) => self.range(read(at)),
                Err(PTIX_VIEW_RANGE_END) => Some(range_end(read(at))),
                Err(PTIX_VIEW_MEMORY) => Some(self.allocation_or_free(read(at))),
                _ => None,
            }
        }
    }

    fn engine(&mut self, record: ptix_view_record_executing_device) -> Queue {
        Queue {
            id: 0,
            device: self.device(&record._device_uuid, &record._pci_address),
            engine_ordinal: record._engine_ordinal,
            engine_index: record._engine_index,
        }
    }

    fn kernel(&mut self, record: pti_view_record_kernel_v2) -> Option<Record> {
        self.keeps(record._name).then(|| {
            let operation = operation!(self, record, Kernel, _device_uuid, _pci_address);
            let compiled = self.next.kernel.map(|it| Kernel { name: operation.name, ..it });
            Record::Operation(Operation {
                kernel: compiled.map_or(0, |compiled| self.recorder.kernel(compiled)),
                geometry: self.next.geometry,
                file: self.string(record._source_file_name),
                line: record._source_line_number as u32,
                ..operation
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
        let name = unsafe { bytes(name) };
        self.request.keeps_kernel(&String::from_utf8_lossy(name)).then(|| self.recorder.name(name))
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
        let mut peer = self.device(&record._dst_uuid, &record._dst_pci_address);
        if self.next.engine.is_some_and(|engine| engine.device == peer) {
            peer = self.device(&record._src_uuid, &record._src_pci_address);
        }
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
                queue: self
                    .recorder
                    .queue(record._queue_handle as usize, self.next.engine.unwrap_or_default()),
                thread: call.thread,
                correlation: call.correlation,
                start: call.start,
                duration: call.duration,
                range: call.range,
                stack: call.stack,
                ..Operation::default()
            })),
            _ => {
                self.release_wait();
                self.held_wait = self.unless_repeated(call);
                None
            }
        }
    }

    fn api(&mut self, pti: &Pti, kind: CallKind, record: pti_view_record_api) -> Option<Record> {
        // The library repeats them before an operation, but the capture has them once.
        for id in mem::take(&mut self.next.external_ids) {
            self.recorder.write(Record::ExternalId(id));
        }
        self.release_wait();
        let subject = self.recorder.name(&self.next.subject);
        let call = call!(self, record, kind, self.function(pti, record._api_group, record._api_id));
        self.unless_repeated(Call {
            correlation: record._correlation_id,
            result: record._return_code,
            subject,
            ..call
        })
    }

    fn unless_repeated(&mut self, call: Call) -> Option<Record> {
        let key = (call.correlation, call.name);
        (mem::replace(&mut self.last_call, key) != key).then_some(Record::Call(call))
    }

    fn communication(&mut self, record: pti_view_record_comms) -> Record {
        Record::Call(Call {
            bytes_sent: record._send_size,
            bytes_received: record._recv_size,
            communicator: record._communicator_id,
            ..call!(self, record, CallKind::Communication, self.string(record._name))
        })
    }

    fn range(&mut self, record: ptix_view_record_range) -> Option<Record> {
        if self.early_ranges.remove(&record._range_id) {
            return None;
        }
        Some(Record::Range(Range {
            id: record._range_id,
            parent: record._parent_id,
            // The two number the kinds alike.
            kind: record._kind as i32,
            name: self.string(record._name),
            domain: self.string(record._domain),
            thread: self.recorder.thread(record._thread_id),
            start: record._start_timestamp,
        }))
    }

    fn allocation_or_free(&mut self, record: ptix_view_record_memory) -> Record {
        let (time, thread) = (record._timestamp, self.recorder.thread(record._thread_id));
        let (correlation, address) = (record._correlation_id, record._address);
        if record._action == ptix_memory_action::PTIX_MEMORY_FREE as u32 {
            return Record::Free(Free { time, thread, correlation, address });
        }
        let has_device = !record._device_handle.is_null();
        let device = has_device.then(|| self.device(&record._device_uuid, &record._pci_address));
        Record::Allocation(Allocation {
            time,
            thread,
            correlation,
            address,
            bytes: record._bytes,
            kind: memory(record._memory_type).into(),
            device: device.unwrap_or(0),
            range: self.next.range,
            stack: self.next.stack,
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
        let name = || self.recorder.name(unsafe { bytes(string) });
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

/// # Safety
/// `string` must be null, or a C string that outlives the result.
unsafe fn bytes<'a>(string: *const c_char) -> &'a [u8] {
    // SAFETY: the caller's duty.
    if string.is_null() { &[] } else { unsafe { CStr::from_ptr(string) }.to_bytes() }
}

fn range_end(record: ptix_view_record_range_end) -> Record {
    Record::RangeEnd(RangeEnd { id: record._range_id, time: record._end_timestamp })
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
