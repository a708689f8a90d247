//! Appends records to a capture.

use std::collections::HashMap;
use std::io::{self, Write};

use crate::framing::{BLOCK_HEADER, BlockHeader, MAGIC, MAX_BLOCK};
use crate::{Name, Process, Record, VERSION};

/// A block is written once it holds this much.
const FULL_BLOCK: usize = 64 << 10;

/// Longer names are cut.
const MAX_NAME: usize = 1 << 20;

/// Gathers records into blocks, and writes each block in one call.
///
/// Dropping it writes nothing, so that a forked child cannot repeat its parent's records.
pub struct Writer<W> {
    output: W,
    /// Room for the header, and the records so far.
    block: Vec<u8>,
    names: HashMap<Box<[u8]>, u32>,
    last_name: u32,
    /// A write that failed may have left part of a block, behind which nothing could be read.
    failure: Option<io::ErrorKind>,
}

impl<W: Write> Writer<W> {
    /// Writes the start of a capture at once. `output` needs no buffer.
    pub fn new(mut output: W, process: Process) -> io::Result<Self> {
        output.write_all(&[&MAGIC[..], &VERSION.to_le_bytes()].concat())?;
        let mut writer = Self::resume(output, &[]);
        writer.write(&Record::Process(process))?;
        writer.flush()?;
        Ok(writer)
    }

    /// Writes further blocks for a capture that has these names, and that ends with a whole block.
    pub fn resume(output: W, names: &[Name]) -> Self {
        let mut block = Vec::with_capacity(2 * FULL_BLOCK);
        block.resize(BLOCK_HEADER, 0);
        Self {
            output,
            block,
            names: names.iter().map(|name| (name.text[..].into(), name.id)).collect(),
            last_name: names.iter().map(|name| name.id).max().unwrap_or(0),
            failure: None,
        }
    }

    /// The id of a name, which is written when first seen. The empty name is 0.
    pub fn name(&mut self, text: &[u8]) -> io::Result<u32> {
        let text = &text[..text.len().min(MAX_NAME)];
        if text.is_empty() {
            return Ok(0);
        }
        if let Some(&id) = self.names.get(text) {
            return Ok(id);
        }
        self.last_name += 1;
        let id = self.last_name;
        self.write(&Record::Name(Name { id, text: text.to_vec() }))?;
        self.names.insert(text.into(), id);
        Ok(id)
    }

    /// Adds a record, which reaches the output when its block is full or flushed.
    pub fn write(&mut self, record: &Record) -> io::Result<()> {
        self.check()?;
        let before = self.block.len();
        record.encode(&mut self.block);
        if self.block.len() - BLOCK_HEADER > MAX_BLOCK {
            self.block.truncate(before);
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a record exceeds 8 MiB"));
        }
        if self.block.len() >= FULL_BLOCK { self.flush() } else { Ok(()) }
    }

    /// Hands all records so far to the output. After one failure, every call fails.
    pub fn flush(&mut self) -> io::Result<()> {
        self.check()?;
        let (header, records) = self.block.split_at_mut(BLOCK_HEADER);
        if records.is_empty() {
            return Ok(());
        }
        header.copy_from_slice(&BlockHeader::encode(records));
        let written = self.output.write_all(&self.block).and_then(|()| self.output.flush());
        self.block.truncate(BLOCK_HEADER);
        written.inspect_err(|error| self.failure = Some(error.kind()))
    }

    fn check(&self) -> io::Result<()> {
        self.failure.map_or(Ok(()), |kind| Err(kind.into()))
    }
}
