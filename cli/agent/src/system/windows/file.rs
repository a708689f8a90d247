//! A file of the agent's own.

use std::fs::File;
use std::io;
use std::os::windows::fs::FileExt;
use std::path::Path;

/// Its handle is no descriptor of the C runtime's, so the program cannot close it by mistake.
pub struct OwnFile(File);

impl OwnFile {
    pub fn create_new(path: &Path) -> io::Result<Self> {
        File::create_new(path).map(Self)
    }

    pub fn write_at(&mut self, bytes: &[u8], offset: u64) -> io::Result<usize> {
        self.0.seek_write(bytes, offset)
    }

    pub fn set_len(&self, length: u64) -> io::Result<()> {
        self.0.set_len(length)
    }
}
