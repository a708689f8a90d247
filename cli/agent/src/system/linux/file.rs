//! A file that is safe from a program that closes descriptors, and the program safe from it.

use std::fs::{File, Metadata};
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

/// The lowest descriptor that we use: above those that scripts redirect, and below the usual limit.
const FIRST_DESCRIPTOR: i32 = 512;

/// A file of the agent's own. It is opened again if its descriptor has gone.
pub struct OwnFile {
    path: PathBuf,
    /// Closed only while the number is still ours, and not the program's.
    file: ManuallyDrop<File>,
    inode: (u64, u64),
}

impl OwnFile {
    pub fn create_new(path: &Path) -> io::Result<Self> {
        let file = with_high_descriptor(File::create_new(path)?);
        Ok(Self { path: path.into(), inode: inode(&file.metadata()?), file })
    }

    fn is_open(&self) -> bool {
        self.file.metadata().is_ok_and(|found| inode(&found) == self.inode)
    }

    pub fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<usize> {
        if !self.is_open() {
            self.file = with_high_descriptor(File::options().write(true).open(&self.path)?);
        }
        // A write past this limit would end the program with a signal.
        if offset >= file_size_limit() {
            return Err(io::Error::from_raw_os_error(libc::EFBIG));
        }
        self.file.write_at(bytes, offset)
    }

    /// Cuts the file off, just after a write.
    pub fn set_len(&self, length: u64) -> io::Result<()> {
        self.file.set_len(length)
    }
}

impl Drop for OwnFile {
    fn drop(&mut self) {
        if self.is_open() {
            // SAFETY: the file is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) };
        }
    }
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
