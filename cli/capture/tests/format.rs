//! What was written is read, and every cut and every damaged byte is noticed.

use std::io::{self, Write};

use pti_capture::*;

fn call(start: u64) -> Record {
    Record::Call(Call { name: 1, thread: 7, start, duration: 5, ..Call::default() })
}

/// A capture of four blocks, and its records.
fn capture() -> (Vec<u8>, Vec<Record>) {
    let process = Process { host: b"node".to_vec(), pid: 9, rank: Some(0), ..Process::default() };
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, process.clone()).unwrap();
    assert_eq!([b"\xff", b"\xff"].map(|name| writer.name(name).unwrap()), [1, 1]);
    let mut records = vec![Record::Process(process), Record::Name(Name { id: 1, text: vec![255] })];
    for block in [
        vec![call(1), call(2)],
        vec![call(u64::MAX)],
        vec![Record::End(End { time: 3, unfinished: 0, ..Default::default() })],
    ] {
        block.iter().for_each(|record| writer.write(record).unwrap());
        writer.flush().unwrap();
        records.extend(block);
    }
    (bytes, records)
}

fn read(bytes: &[u8]) -> Result<(Vec<Record>, Ending), Error> {
    let mut reader = Reader::new(bytes)?;
    let records = std::iter::from_fn(|| reader.read().unwrap()).collect();
    Ok((records, reader.ending()))
}

fn block(length: u32, records: &[u8]) -> Vec<u8> {
    let header = [length.to_le_bytes(), crc32fast::hash(records).to_le_bytes()].concat();
    [&header[..], &crc32fast::hash(&header).to_le_bytes(), records].concat()
}

const START: &[u8] = b"\x89PTICAP\n\x01\0\0\0";

#[test]
fn records_come_back() {
    let (bytes, records) = capture();
    assert_eq!(read(&bytes).unwrap(), (records, Ending::Complete));
}

#[test]
fn every_cut_gives_the_whole_records_before_it() {
    let (bytes, records) = capture();
    let mut counts = Vec::new();
    for length in 1..bytes.len() {
        let (found, ending) = read(&bytes[..length]).unwrap();
        assert!(records.starts_with(&found), "{length}");
        assert!(matches!(ending, Ending::CutOff | Ending::Unfinished), "{length}: {ending:?}");
        counts.push(found.len());
    }
    counts.dedup();
    assert_eq!(counts, Vec::from_iter(0..records.len()));
}

#[test]
fn every_damaged_bit_is_noticed() {
    let (bytes, records) = capture();
    for bit in START.len() * 8..bytes.len() * 8 {
        let mut bytes = bytes.clone();
        bytes[bit / 8] ^= 1 << (bit % 8);
        let (found, ending) = read(&bytes).unwrap();
        assert!(records.starts_with(&found), "{bit}");
        assert!(matches!(ending, Ending::Damaged { offset } if offset <= bit as u64 / 8), "{bit}");
    }
}

#[test]
fn only_an_end_that_comes_last_completes_a_capture() {
    let end = || Record::End(End::default());
    for (records, ending) in
        [([end(), call(1)], Ending::Unfinished), ([end(), end()], Ending::Complete)]
    {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes, Process::default()).unwrap();
        records.iter().for_each(|record| writer.write(record).unwrap());
        writer.flush().unwrap();
        assert_eq!(read(&bytes).unwrap().1, ending);
    }
}

#[test]
fn a_length_past_the_limit_is_damage() {
    let bytes = [START, &block(u32::MAX, b"")].concat();
    assert_eq!(read(&bytes).unwrap(), (vec![], Ending::Damaged { offset: 12 }));
}

#[test]
fn other_files_are_refused() {
    assert!(matches!(read(b""), Err(Error::Empty)));
    assert!(matches!(read(b"{}"), Err(Error::Foreign)));
    assert!(matches!(read(b"\x89PNG\r\n\x1a\n and more"), Err(Error::Foreign)));
    assert!(matches!(read(b"\x89PTICAP\n\x02\0\0\0"), Err(Error::Newer(2))));
}

#[test]
fn later_kinds_and_fields_are_skipped() {
    // A record with tag 1000, then an `End` with a field 15.
    let records = b"\xc2\x3e\x02hi\x62\x02\x78\x01";
    let bytes = [START, &block(records.len() as u32, records)].concat();
    let mut reader = Reader::new(&bytes[..]).unwrap();
    assert_eq!(reader.read().unwrap(), Some(Record::End(End::default())));
    assert_eq!(reader.unknown_records(), 1);
}

#[test]
fn an_oversized_record_is_refused_and_the_rest_kept() {
    let mut bytes = Vec::new();
    let mut writer = Writer::new(&mut bytes, Process::default()).unwrap();
    writer.write(&call(1)).unwrap();
    writer.write(&Record::Name(Name { id: 1, text: vec![0; 9 << 20] })).unwrap_err();
    writer.flush().unwrap();
    assert_eq!(read(&bytes).unwrap().0[1..], [call(1)]);
}

#[test]
fn nothing_is_written_behind_a_failed_write() {
    struct FailsOnce(u32);
    impl Write for FailsOnce {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += 1;
            if self.0 == 3 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(bytes.len()) }
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut writer = Writer::new(FailsOnce(0), Process::default()).unwrap();
    writer.write(&call(1)).unwrap();
    writer.flush().unwrap_err();
    assert_eq!(writer.write(&call(2)).unwrap_err().kind(), io::ErrorKind::StorageFull);
}
