//! A bundle: the captures of several processes in one file, behind a table of their lengths.

use crate::Error;
use std::io::{self, Read};
use std::ops::Range;

const MAGIC: [u8; 8] = *b"\x89PTISET\n";

/// What precedes captures of these lengths. A single capture needs nothing.
pub fn header(lengths: &[u64]) -> Vec<u8> {
    if lengths.len() == 1 {
        return Vec::new();
    }
    let mut header = MAGIC.to_vec();
    header.extend((lengths.len() as u32).to_le_bytes());
    header.extend(lengths.iter().flat_map(|length| length.to_le_bytes()));
    header.extend(crc32fast::hash(&header).to_le_bytes());
    header
}

/// Where a bundle's captures lie, which is past its end if it is cut off. `None` for any other file.
pub fn members(mut file: impl Read) -> Result<Option<Vec<Range<u64>>>, Error> {
    let mut header = Vec::new();
    file.by_ref().take(MAGIC.len() as u64 + 4).read_to_end(&mut header)?;
    let Some(count) = header.strip_prefix(&MAGIC) else { return Ok(None) };
    let count = u32::from_le_bytes(count.try_into().map_err(|_| damaged())?);
    let rest = u64::from(count) * 8 + 4;
    let is_whole = file.take(rest).read_to_end(&mut header)? as u64 == rest;
    let (checked, checksum) = header.split_at(header.len() - 4);
    if !is_whole || crc32fast::hash(checked).to_le_bytes() != checksum {
        return Err(damaged());
    }
    let mut end = header.len() as u64;
    let members = checked[MAGIC.len() + 4..].as_chunks().0.iter().map(|&length| {
        let start = end;
        end = start.saturating_add(u64::from_le_bytes(length));
        start..end
    });
    Ok(Some(members.collect()))
}

fn damaged() -> Error {
    io::Error::new(io::ErrorKind::InvalidData, "its table of captures is cut off or damaged").into()
}
