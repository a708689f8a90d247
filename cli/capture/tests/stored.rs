//! Captures that users have stored must open in every later release.
//!
//! `version-1.pticap` is what the first writer made of [`blocks`]. Never write it anew: a later
//! version of the format gets a file of its own.

use pti_capture::*;

const STORED: &[u8] = include_bytes!("version-1.pticap");

const START: u64 = 1_800_000_000_000_000_001;

/// Every kind of record and every value of an enum. No two fields of a record are equal throughout,
/// so that an exchange of their tags shows.
fn blocks() -> [Vec<Record>; 4] {
    let process = Process {
        host: b"node".into(),
        pid: 100,
        rank: Some(3),
        command: vec![b"/opt/app".into(), b"--size=3".into()],
        start: START,
    };
    let end = Record::End(End { time: START + 20_000, unfinished: 2, ..Default::default() });
    [vec![Record::Process(process)], definitions(), events(), vec![end]]
}

fn definitions() -> Vec<Record> {
    let names: [&[u8]; 9] = [
        b"gemm\xff",
        b"app.cpp",
        b"copy",
        b"fill",
        b"barrier",
        b"urEnqueueKernelLaunch",
        b"zeCommandListAppendLaunchKernel",
        b"zeEventHostSynchronize",
        b"allreduce",
    ];
    let names = (1..).zip(names).map(|(id, text)| Record::Name(Name { id, text: text.into() }));
    let devices = [1, 2].map(|id| {
        let (pci_address, uuid) = (format!("0:{id}:0.0"), vec![id as u8; 16]);
        Record::Device(Device { id, name: b"Card".into(), pci_address, uuid, ..Default::default() })
    });
    let counters = vec![Counter { name: "Active".into(), unit: "percent".into() }];
    let set = CounterSet { id: 7, device: 1, tile: Some(0), group: "Basic".into(), counters };
    let others = [
        Record::Thread(Thread { id: 101, name: b"worker".into() }),
        Record::Queue(Queue { id: 5, device: 1, engine_ordinal: 2, engine_index: 3 }),
        Record::CounterSet(set),
    ];
    names.chain(devices).chain(others).collect()
}

fn events() -> Vec<Record> {
    let operation = |kind: OperationKind, name, start| Operation {
        kind: kind.into(),
        name,
        queue: 5,
        thread: 101,
        start: START + start,
        duration: 1_000,
        ..Operation::default()
    };
    let geometry = Geometry {
        groups_x: 8,
        groups_y: 4,
        groups_z: 1,
        size_x: 16,
        size_y: 2,
        size_z: 3,
        local_memory_bytes: 512,
    };
    let kernel = Operation {
        correlation: 11,
        since_append: Some(1_900),
        since_submit: Some(1_800),
        geometry: Some(geometry),
        file: 2,
        line: 42,
        ..operation(OperationKind::Kernel, 1, 3_000)
    };
    let copy = |start, source: Memory, destination: Memory, peer| Operation {
        bytes: 50_000,
        source: source.into(),
        destination: destination.into(),
        peer,
        ..operation(OperationKind::Copy, 3, start)
    };
    let fill = Operation {
        bytes: 4_000,
        destination: Memory::Shared.into(),
        ..operation(OperationKind::Fill, 4, 9_000)
    };
    let operations = [
        kernel,
        copy(5_000, Memory::Pageable, Memory::Host, 0),
        copy(7_000, Memory::Device, Memory::Device, 2),
        fill,
        operation(OperationKind::Barrier, 5, 11_000),
    ];
    let call = |kind: CallKind, name, start, duration| Call {
        kind: kind.into(),
        name,
        thread: 101,
        start: START + start,
        duration,
        ..Call::default()
    };
    let calls = [
        Call { correlation: 11, ..call(CallKind::Runtime, 6, 1_000, 900) },
        Call { correlation: 11, ..call(CallKind::Driver, 7, 1_050, 500) },
        Call { result: 0x7000_0001, ..call(CallKind::Wait, 8, 2_000, 10_000) },
        Call {
            bytes_sent: 1_024,
            bytes_received: 2_048,
            communicator: 77,
            ..call(CallKind::Communication, 9, 13_000, 4_000)
        },
    ];
    let others = [
        Record::Sample(Sample { set: 7, time: START + 3_500, values: vec![62.5] }),
        Record::Loss(Loss { reason: "The buffer was full.".into(), count: 5, uncertain: true }),
        Record::Note(Note { text: "No name matched.".into(), only_if_empty: true }),
    ];
    let timed = operations.map(Record::Operation).into_iter().chain(calls.map(Record::Call));
    timed.chain(others).collect()
}

#[test]
fn a_capture_of_version_1_is_read_whole() {
    let mut reader = Reader::new(STORED).unwrap();
    let records: Vec<_> = std::iter::from_fn(|| reader.read().unwrap()).collect();
    assert_eq!(records, blocks().concat());
    assert_eq!((reader.ending(), reader.unknown_records()), (Ending::Complete, 0));
}

/// So older releases read what this one writes, for as long as it calls that version 1.
#[test]
fn the_writer_still_gives_the_same_bytes() {
    let [first, rest @ ..] = blocks();
    let Record::Process(process) = &first[0] else { unreachable!() };
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, process.clone()).unwrap();
    for block in rest {
        block.iter().for_each(|record| writer.write(record).unwrap());
        writer.flush().unwrap();
    }
    assert_eq!(bytes, STORED);
}
