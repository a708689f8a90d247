//! Captures whose every figure is known.

use pti_capture::*;

/// Doubles cannot hold it, or any time near it.
pub const START: u64 = 1_800_000_000_000_000_001;

pub const PID: u32 = 100;

/// Each is also the name of a thread, of a source file, and of a note.
const AWKWARD: [&[u8]; 9] = [
    b"say \"hi\", \\twice",
    b"line\nbreak\r\t\x1b[2J\x07\xc2\x9b",
    b"bad\xff",
    b"bad\xfe",
    b"=1+1",
    b"+1",
    b"-1",
    b"@SUM(A1)",
    " =核\u{202e}".as_bytes(),
];

/// Only bytes that are not UTF-8 are spelled out.
pub fn awkward_as_text() -> [String; 9] {
    AWKWARD.map(|name| {
        str::from_utf8(name).map_or_else(|_| name.escape_ascii().to_string(), str::to_owned)
    })
}

/// Times are given from [`START`].
pub struct Capture {
    pub process: Process,
    records: Vec<Record>,
    names: u32,
}

impl Capture {
    /// A process with one device, and queues 1 and 2.
    pub fn new(host: &str, rank: Option<u32>) -> Self {
        let command = vec![b"/opt/app".into(), b"--size=3".into()];
        let process = Process { host: host.into(), pid: PID, rank, command, start: START };
        let device = Device {
            id: 1,
            name: b"Card".into(),
            pci_address: "0:3a:0.0".into(),
            uuid: vec![1; 16],
            ..Default::default()
        };
        let queue =
            |id| Record::Queue(Queue { id, device: 1, engine_ordinal: id - 1, engine_index: 0 });
        Self { process, records: vec![Record::Device(device), queue(1), queue(2)], names: 0 }
    }

    pub fn add(&mut self, record: Record) {
        self.records.push(record);
    }

    pub fn name(&mut self, text: impl AsRef<[u8]>) -> u32 {
        self.names += 1;
        self.add(Record::Name(Name { id: self.names, text: text.as_ref().into() }));
        self.names
    }

    /// A kernel on queue 1, for the caller to change.
    pub fn kernel(&mut self, name: impl AsRef<[u8]>, start: u64, duration: u64) -> &mut Operation {
        let (kind, name, start) = (OperationKind::Kernel.into(), self.name(name), START + start);
        self.add(Record::Operation(Operation {
            kind,
            name,
            queue: 1,
            thread: PID,
            start,
            duration,
            ..Operation::default()
        }));
        let Some(Record::Operation(operation)) = self.records.last_mut() else { unreachable!() };
        operation
    }

    /// A kernel that was submitted at `submit`, by or after the call `correlation`.
    pub fn launched(
        &mut self,
        name: &str,
        correlation: u32,
        submit: u64,
        start: u64,
        duration: u64,
    ) -> &mut Operation {
        let kernel = self.kernel(name, start, duration);
        (kernel.correlation, kernel.since_submit) = (correlation, Some(start - submit));
        kernel
    }

    pub fn call(
        &mut self,
        kind: CallKind,
        name: &str,
        correlation: u32,
        start: u64,
        duration: u64,
    ) -> &mut Call {
        let (kind, name, start) = (kind.into(), self.name(name), START + start);
        self.add(Record::Call(Call {
            kind,
            name,
            thread: PID,
            correlation,
            start,
            duration,
            ..Call::default()
        }));
        let Some(Record::Call(call)) = self.records.last_mut() else { unreachable!() };
        call
    }

    /// What a process that was killed leaves.
    pub fn unfinished(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, self.process.clone()).unwrap();
        self.records.iter().for_each(|record| writer.write(record).unwrap());
        writer.flush().unwrap();
        bytes
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.add(Record::End(End::default()));
        self.unfinished()
    }
}

/// Kernels named `k0`, `k1` and so on, each a nanosecond longer than the one before.
pub fn kernels(count: u64) -> Capture {
    let mut capture = Capture::new("node", None);
    (0..count).for_each(|n| _ = capture.kernel(format!("k{n}"), n * 1000, n + 1));
    capture
}

pub fn awkward() -> Vec<u8> {
    let mut capture = Capture::new("=host\x1b", None);
    for (n, name) in (1..).zip(AWKWARD) {
        let file = capture.name(name);
        capture.kernel(name, u64::from(n) * 100, 50).file = file;
        capture.call(CallKind::Driver, "call", 0, 0, 1).thread = PID + n;
        capture.add(Record::Thread(Thread { id: PID + n, name: name.into() }));
        capture.add(Record::Note(Note {
            text: String::from_utf8_lossy(name).into(),
            only_if_empty: false,
        }));
    }
    capture.finish()
}

/// Every kind of record, and every way of launching.
pub fn varied(host: &str, rank: Option<u32>) -> Vec<u8> {
    use CallKind::*;
    let mut capture = Capture::new(host, rank);
    capture.add(Record::Thread(Thread { id: PID, name: b"main".into() }));

    // An immediate list. Records come as things end, so the inner call is first.
    capture.launched("gemm", 1, 1_200, 3_001, 10_007).geometry = Some(Geometry {
        groups_x: 8,
        groups_y: 4,
        groups_z: 1,
        size_x: 16,
        size_y: 2,
        size_z: 1,
        local_memory_bytes: 512,
    });
    capture.call(Driver, "zeCommandListAppendLaunchKernel", 1, 1_000, 500);
    capture.call(Runtime, "urEnqueueKernelLaunch", 1, 1_000, 900);

    // A regular list of two kernels that overlap, run twice by another thread.
    capture.call(Driver, "zeCommandListAppendLaunchKernel", 2, 2_000, 100);
    capture.call(Driver, "zeCommandListAppendLaunchKernel", 3, 2_200, 100);
    for (correlation, time) in [(4, 20_000), (5, 30_000)] {
        capture.call(Driver, "zeCommandQueueExecuteCommandLists", correlation, time, 400).thread =
            PID + 1;
        capture.launched("first", 2, time + 100, time + 1_000, 3_000);
        capture.launched("second", 3, time + 100, time + 2_000, 4_000);
    }

    // A copy and a fill whose calls have no record, a barrier, and calls that overlap in part.
    let copy = capture.launched("copy", 6, 2_500, 12_008, 2_000);
    (copy.kind, copy.queue, copy.bytes) = (OperationKind::Copy.into(), 2, 50_000);
    (copy.source, copy.destination) = (Memory::Host.into(), Memory::Device.into());
    let fill = capture.launched("fill", 7, 2_500, 15_000, 1_000);
    (fill.kind, fill.queue, fill.bytes, fill.destination) =
        (OperationKind::Fill.into(), 2, 4_000, Memory::Shared.into());
    capture.kernel("barrier", 37_000, 2_000).kind = OperationKind::Barrier.into();
    capture.call(Wait, "zeEventHostSynchronize", 8, 31_000, 6_000);
    let collective = capture.call(Communication, "allreduce", 0, 36_000, 4_000);
    (collective.bytes_sent, collective.bytes_received, collective.communicator) = (1_024, 2_048, 7);

    let counters = vec![Counter { name: "Active".into(), unit: "percent".into() }];
    capture.add(Record::CounterSet(CounterSet {
        id: 1,
        device: 1,
        tile: Some(1),
        group: "Basic".into(),
        counters,
    }));
    for (time, value) in [(5_003, 0.0), (6_003, f64::NAN), (7_003, 62.5)] {
        capture.add(Record::Sample(Sample { set: 1, time: START + time, values: vec![value] }));
    }
    for count in [2, 3] {
        capture.add(Record::Loss(Loss {
            reason: "The buffer was full.".into(),
            count,
            uncertain: false,
        }));
    }
    capture.finish()
}
