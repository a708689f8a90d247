//! Reads a capture, one block at a time.

use std::io::{self, Read};

use prost::DecodeError;
use prost::encoding::{DecodeContext, decode_key, skip_field};

use crate::framing::{BLOCK_HEADER, BlockHeader, MAGIC};
use crate::records::KNOWN_TAGS;
use crate::{Record, VERSION};

/// Why a file cannot be read at all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is empty")]
    Empty,
    #[error("it is not a capture of pti-trace")]
    Foreign,
    #[error("it has format version {0}, and this pti-trace reads up to {VERSION}: use a newer one")]
    Newer(u32),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Why a capture has no more records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// Its last record is an [`End`](crate::End).
    Complete,
    /// It stops between two blocks: the process was killed, or still runs.
    Unfinished,
    /// It stops inside a block, whose whole records were given.
    CutOff,
    /// The block at this offset is not what was written. Nothing from there on was given.
    Damaged { offset: u64 },
}

/// Gives a capture's records in the order of their writing.
pub struct Reader<R> {
    input: R,
    block: Vec<u8>,
    /// How much of `block` has been decoded.
    position: usize,
    block_offset: u64,
    bytes_read: u64,
    last_is_end: bool,
    /// Known once the last block has been loaded.
    ending: Option<Ending>,
    unknown_records: u64,
}

impl<R: Read> Reader<R> {
    /// Checks the magic and the version. `input` needs no buffer.
    pub fn new(input: R) -> Result<Self, Error> {
        let mut reader = Self {
            input,
            block: Vec::new(),
            position: 0,
            block_offset: 0,
            bytes_read: 0,
            last_is_end: false,
            ending: None,
            unknown_records: 0,
        };
        reader.fill(MAGIC.len() + size_of::<u32>())?;
        let (magic, version) = reader.block.split_at(reader.block.len().min(MAGIC.len()));
        match version.try_into().map(u32::from_le_bytes) {
            _ if magic.is_empty() => return Err(Error::Empty),
            _ if !MAGIC.starts_with(magic) => return Err(Error::Foreign),
            Ok(0) => return Err(Error::Foreign),
            Ok(1..=VERSION) => {}
            Ok(newer) => return Err(Error::Newer(newer)),
            Err(_) => reader.ending = Some(Ending::CutOff),
        }
        reader.block.clear();
        Ok(reader)
    }

    /// The next record. After the last, [`ending`](Self::ending) says why there are no more.
    pub fn read(&mut self) -> io::Result<Option<Record>> {
        loop {
            if self.position == self.block.len() {
                if self.ending.is_some() {
                    return Ok(None);
                }
                self.load_block()?;
                continue;
            }
            match self.decode() {
                Ok(Some(record)) => {
                    self.last_is_end = matches!(record, Record::End(_));
                    return Ok(Some(record));
                }
                Ok(None) => self.unknown_records += 1,
                Err(_) => self.stop(Ending::Damaged { offset: self.block_offset }),
            }
        }
    }

    /// Meaningful once [`read`](Self::read) has given `None`.
    pub fn ending(&self) -> Ending {
        self.ending.unwrap_or(Ending::Unfinished)
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    /// How many records were skipped because a later release added their kind.
    pub fn unknown_records(&self) -> u64 {
        self.unknown_records
    }

    fn decode(&mut self) -> Result<Option<Record>, DecodeError> {
        let mut rest = &self.block[self.position..];
        let mut record = None;
        let (tag, wire_type) = decode_key(&mut rest)?;
        if KNOWN_TAGS.contains(&tag) {
            Record::merge(&mut record, tag, wire_type, &mut rest, DecodeContext::default())?;
        } else {
            skip_field(wire_type, tag, &mut rest, DecodeContext::default())?;
        }
        self.position = self.block.len() - rest.len();
        Ok(record)
    }

    fn load_block(&mut self) -> io::Result<()> {
        self.block_offset = self.bytes_read;
        let damaged = Ending::Damaged { offset: self.block_offset };
        self.fill(BLOCK_HEADER)?;
        match self.block[..].try_into().map(BlockHeader::decode) {
            Ok(Some(header)) => {
                self.fill(header.length)?;
                if self.block.len() < header.length {
                    self.ending = Some(Ending::CutOff);
                } else if crc32fast::hash(&self.block) != header.checksum {
                    self.stop(damaged);
                }
            }
            Ok(None) => self.stop(damaged),
            Err(_) if !self.block.is_empty() => self.stop(Ending::CutOff),
            Err(_) if self.last_is_end => self.stop(Ending::Complete),
            Err(_) => self.stop(Ending::Unfinished),
        }
        Ok(())
    }

    /// Replaces `block` with the next bytes, which are fewer than `length` at the end of the file.
    fn fill(&mut self, length: usize) -> io::Result<()> {
        self.block.clear();
        self.position = 0;
        let count = self.input.by_ref().take(length as u64).read_to_end(&mut self.block)?;
        self.bytes_read += count as u64;
        Ok(())
    }

    /// The first cause holds: the last record of a block that is cut off is not damage.
    fn stop(&mut self, ending: Ending) {
        self.ending.get_or_insert(ending);
        self.position = self.block.len();
    }
}
