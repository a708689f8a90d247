//! Turns records into lines that are the same on each run and under both libraries.
//!
//! Handles become names. Threads and ids are numbered in order of appearance, which keeps what is
//! equal and what is not. Times are reduced to whether they are known.

use crate::Difference;
use crate::client::{DeviceId, Operation, Pti, Record, Records, view};
use crate::level_zero::handle_names;
use std::collections::BTreeMap;

/// Values of `pti_view_memory_type` from here on have a device.
const DEVICE_MEMORY: u32 = 2;

/// Numbers values in order of appearance.
#[derive(Default)]
struct Numbering(BTreeMap<u64, usize>);

impl Numbering {
    fn of(&mut self, value: impl Into<u64>) -> usize {
        let next = self.0.len() + 1;
        match value.into() {
            0 => 0,
            value => *self.0.entry(value).or_insert(next),
        }
    }
}

struct Normaliser {
    pti: Pti,
    handles: BTreeMap<usize, String>,
    threads: Numbering,
    correlations: Numbering,
    operations: Numbering,
    sycl_queues: Numbering,
}

pub fn lines(pti: Pti, records: &Records) -> Vec<String> {
    let mut normaliser = Normaliser {
        pti,
        handles: handle_names(),
        threads: Numbering::default(),
        correlations: Numbering::default(),
        operations: Numbering::default(),
        sycl_queues: Numbering::default(),
    };
    normaliser.threads.of(crate::host::thread_id());
    ordered(records).into_iter().map(|record| normaliser.line(record)).collect()
}

/// Host records by thread, each thread's in the order of delivery ([`Difference::SharedBuffer`]);
/// then device records ([`Difference::DeviceRecordsComeLater`]), by thread and in order of append.
/// Overhead records are left out ([`Difference::OverheadCalls`]).
fn ordered(records: &Records) -> Vec<&Record> {
    let mut keyed = Vec::new();
    let mut thread_starts = BTreeMap::<u32, u64>::new();
    let mut next_call = (0, 0);
    // Backwards, because an external id belongs to the call that follows it.
    for record in records.0.iter().rev() {
        let ((thread, time), place_on_device) = match record {
            Record::Overhead(_) | Record::Geometry(_) | Record::Addition(_) => continue,
            Record::Operation(o) => ((o.thread, o.append), Some((o.correlation, o.start))),
            Record::Synchronization(s) => {
                ((s.thread, s.start), s.is_barrier().then_some((s.correlation, s.start)))
            }
            Record::Communication(c) => ((c.thread, c.start), None),
            Record::External(_) => (next_call, None),
            Record::Call(call) => {
                next_call = (call.thread, call.start);
                (next_call, None)
            }
        };
        thread_starts.entry(thread).and_modify(|start| *start = time.min(*start)).or_insert(time);
        keyed.push((thread, place_on_device, record));
    }
    keyed.reverse();
    keyed.sort_by_key(|(thread, place, _)| (place.is_some(), thread_starts[thread], *place));
    keyed.into_iter().map(|(.., record)| record).collect()
}

fn known<const N: usize>(times: [u64; N]) -> [bool; N] {
    times.map(|time| time != 0)
}

/// The field's value, or the name of the exception that covers it.
fn unless(is_excepted: bool, difference: Difference, value: impl ToString) -> String {
    if is_excepted { format!("<{difference:?}>") } else { value.to_string() }
}

impl Normaliser {
    fn handle(&self, handle: usize) -> &str {
        match self.handles.get(&handle) {
            _ if handle == 0 => "null",
            Some(name) => name,
            None => "unnamed",
        }
    }

    fn api(&self, group: u32, id: u32) -> String {
        format!("{:?} (group {group}, id {id})", self.pti.api_name(group, id))
    }

    fn origin(&mut self, thread: u32, correlation: u32) -> String {
        let (thread, correlation) = (self.threads.of(thread), self.correlations.of(correlation));
        format!("thread={thread} correlation={correlation}")
    }

    fn device(&self, device: &DeviceId, has_handle: bool, has_address: bool) -> String {
        let difference = Difference::DeviceOfUploadsAndFills;
        let address = format!("{:?} {:02x?}", device.pci_address, device.uuid);
        let handle = unless(!has_handle, difference, self.handle(device.handle));
        format!("{handle} {}", unless(!has_address, difference, address))
    }

    fn line(&mut self, record: &Record) -> String {
        match record {
            Record::Operation(operation) => self.operation(operation),
            Record::Call(call) => format!(
                "call {} {} {} result={:#x} own_process={} times={:?}",
                call.kind,
                self.api(call.group, call.api),
                self.origin(call.thread, call.correlation),
                call.result,
                call.process == std::process::id(),
                known([call.start, call.end]),
            ),
            Record::Synchronization(wait) => format!(
                "synchronization {} {} {} result={:#x} waits={} handles={:?} times={:?}",
                wait.type_,
                self.api(wait.group, wait.api),
                self.origin(wait.thread, wait.correlation),
                wait.result,
                wait.wait_events,
                [wait.context, wait.queue, wait.event].map(|handle| self.handle(handle)),
                known([wait.start, wait.end]),
            ),
            Record::External(external) => format!(
                "external kind={} id={} correlation={}",
                external.kind,
                external.id,
                self.correlations.of(external.correlation),
            ),
            Record::Communication(c) => format!(
                "communication {:?} thread={} sent={} received={} communicator={} times={:?}",
                c.name,
                self.threads.of(c.thread),
                c.sent_bytes,
                c.received_bytes,
                c.communicator,
                known([c.start, c.end]),
            ),
            Record::Overhead(_) | Record::Geometry(_) | Record::Addition(_) => {
                unreachable!("`ordered` leaves them out")
            }
        }
    }

    fn operation(&mut self, o: &Operation) -> String {
        let has_handle = o.kind == view::KERNEL || o.source_type >= DEVICE_MEMORY;
        let has_address = has_handle || o.destination_type >= DEVICE_MEMORY;
        const NO_QUEUE: u64 = u64::MAX - 1;
        // See `Difference::SyclIds`.
        let sycl_queue = (o.sycl_queue != NO_QUEUE).then(|| self.sycl_queues.of(o.sycl_queue + 1));
        let is_region = o.name.starts_with("zeCommandListAppendMemoryCopyRegion");
        format!(
            "operation {} {:?} id={} {} on={:?} engine={:?} device={} peer={} bytes={} value={} \
             types={:?} source={:?}:{} sycl={:?} times={:?}",
            o.kind,
            o.name,
            self.operations.of(o.id),
            self.origin(o.thread, o.correlation),
            [o.context, o.queue].map(|handle| self.handle(handle)),
            o.engine,
            self.device(&o.device, has_handle, has_address),
            self.device(&o.peer_destination, true, true),
            unless(is_region, Difference::RegionBytes, o.bytes),
            unless(o.kind == view::FILL, Difference::FillValue, o.fill_value),
            [o.copy_type, o.source_type, o.destination_type],
            o.source_file,
            o.source_line,
            (sycl_queue, o.sycl_node != 0, o.sycl_invocation != 0),
            known([o.sycl_task_begin, o.sycl_enqueue_begin, o.append, o.submit, o.start, o.end]),
        )
    }
}
