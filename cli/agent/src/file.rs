//! The capture file, which says why it ends if the disk is full.

use crate::system::OwnFile;
use pti_capture::{End, Note, Process, Record, Writer};
use pti_trace_request::{Identity, Request, now};
use std::collections::VecDeque;
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

/// The bytes at the end of the file that the explanation of a failure may overwrite.
const ROOM_FOR_FAILURE: u64 = 16 << 10;

/// A file that explains a failed write.
pub struct CaptureFile {
    path: PathBuf,
    file: OwnFile,
    length: u64,
    /// Where the latest blocks end, oldest first.
    block_ends: VecDeque<u64>,
}

impl CaptureFile {
    pub fn create(request: &Request, identity: &Identity) -> io::Result<Self> {
        let mut number = 0;
        loop {
            let path = request.folder.join(identity.capture_name(&request.run, number));
            match OwnFile::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                created => {
                    let file = created?;
                    // Growing would take a lock of this thread's part of the heap.
                    let block_ends = VecDeque::with_capacity(ROOM_FOR_FAILURE as usize / 16);
                    return Ok(Self { path, file, length: 0, block_ends });
                }
            }
        }
    }

    /// Ends the capture with the reason. That takes the place of the last records, for which the
    /// disk had room.
    fn explain(&mut self, error: &io::Error) {
        let text = format!(
            "Error: the trace ends early, because {} could not be written: {error}. The program \
             went on untraced. Make room, or choose another folder with --captures.",
            self.path.display()
        );
        let mut overwrite = || {
            let block = last_block(&text).ok()?;
            let end_of = |start: &u64| start + block.len() as u64;
            let start = self.block_ends.iter().rfind(|start| end_of(start) <= self.length);
            let start = *start.or(self.block_ends.front())?;
            (self.file.write_at(&block, start).ok()? == block.len()).then_some(())?;
            self.file.set_len(end_of(&start)).ok()
        };
        if overwrite().is_none() {
            complain(&text);
        }
    }
}

impl Write for CaptureFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.file.write_at(bytes, self.length);
        match &result {
            Ok(count) => self.length += *count as u64,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => self.explain(error),
        }
        result
    }

    /// Notes the end of a block. The writer calls this after each.
    fn flush(&mut self) -> io::Result<()> {
        self.block_ends.push_back(self.length);
        while self.block_ends.get(1).is_some_and(|end| end + ROOM_FOR_FAILURE <= self.length) {
            self.block_ends.pop_front();
        }
        Ok(())
    }
}

/// Says on stderr what cannot be said in a capture.
pub fn complain(text: &str) {
    let _ = io::stderr().write_all(format!("pti-trace: {text}\n").as_bytes());
}

fn last_block(note: &str) -> io::Result<Vec<u8>> {
    let (mut head, mut whole) = (Vec::new(), Vec::new());
    Writer::new(&mut head, Process::default())?;
    let mut writer = Writer::new(&mut whole, Process::default())?;
    writer.write(&Record::Note(Note { text: note.into(), only_if_empty: false }))?;
    writer.write(&Record::End(End { time: now(), unfinished: 0, ..Default::default() }))?;
    writer.flush()?;
    Ok(whole.split_off(head.len()))
}
