//! The capture file, kept safe from a program that closes descriptors, and the program safe from it.

use pti_capture::{End, Note, Process, Record, Writer};
use pti_trace_request::{Identity, Request, now};
use std::collections::VecDeque;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;

/// The lowest descriptor that we use: above those that scripts redirect, and below the usual limit.
const FIRST_DESCRIPTOR: i32 = 512;

/// The bytes at the end of the file that the explanation of a failure may overwrite.
const ROOM_FOR_FAILURE: u64 = 16 << 10;

/// A file that is opened again if its descriptor has gone, and that explains a failed write.
pub struct CaptureFile {
    path: PathBuf,
    /// Closed only while the number is still ours, and not the program's.
    file: ManuallyDrop<File>,
    inode: (u64, u64),
    length: u64,
    /// Where the latest blocks end, oldest first.
    block_ends: VecDeque<u64>,
}

impl CaptureFile {
    pub fn create(request: &Request, identity: &Identity) -> io::Result<Self> {
        let mut number = 0;
        loop {
            let path = request.folder.join(identity.capture_name(&request.run, number));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                created => {
                    let file = with_high_descriptor(created?);
                    let inode = inode(&file.metadata()?);
                    // Growing would take a lock of this thread's part of the heap.
                    let block_ends = VecDeque::with_capacity(ROOM_FOR_FAILURE as usize / 16);
                    return Ok(Self { path, file, inode, length: 0, block_ends });
                }
            }
        }
    }

    fn is_open(&self) -> bool {
        self.file.metadata().is_ok_and(|found| inode(&found) == self.inode)
    }

    fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<usize> {
        if !self.is_open() {
            self.file = with_high_descriptor(File::options().write(true).open(&self.path)?);
        }
        // A write past this limit would end the program with a signal.
        if offset >= file_size_limit() {
            return Err(io::Error::from_raw_os_error(libc::EFBIG));
        }
        self.file.write_at(bytes, offset)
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
            (self.write_at(&block, start).ok()? == block.len()).then_some(())?;
            self.file.set_len(end_of(&start)).ok()
        };
        if overwrite().is_none() {
            complain(&text);
        }
    }
}

impl Drop for CaptureFile {
    fn drop(&mut self) {
        if self.is_open() {
            // SAFETY: the file is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) };
        }
    }
}

impl Write for CaptureFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.write_at(bytes, self.length);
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

fn inode(metadata: &Metadata) -> (u64, u64) {
    (metadata.dev(), metadata.ino())
}

/// Moves a file to a high descriptor, since the program may count on getting the low ones.
fn with_high_descriptor(file: File) -> ManuallyDrop<File> {
    // SAFETY: the copy is a new descriptor that nothing else owns.
    ManuallyDrop::new(unsafe {
        match libc::fcntl(file.as_raw_fd(), libc::F_DUPFD_CLOEXEC, FIRST_DESCRIPTOR) {
            -1 => file,
            copy => File::from_raw_fd(copy),
        }
    })
}

fn file_size_limit() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: u64::MAX, rlim_max: 0 };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}
