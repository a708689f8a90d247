//! The bytes around the records: a file is the magic, the version and any number of blocks.

pub const MAGIC: [u8; 8] = *b"\x89PTICAP\n";

/// The most that a block holds, and so the most that a damaged length can make a reader allocate.
pub const MAX_BLOCK: usize = 8 << 20;

pub const BLOCK_HEADER: usize = 12;

/// What precedes a block's records.
pub struct BlockHeader {
    pub length: usize,
    pub checksum: u32,
}

impl BlockHeader {
    /// The header has a checksum of its own, so that a damaged length is not taken for a cut.
    pub fn encode(records: &[u8]) -> [u8; BLOCK_HEADER] {
        let mut header = [0; BLOCK_HEADER];
        header[..4].copy_from_slice(&(records.len() as u32).to_le_bytes());
        header[4..8].copy_from_slice(&crc32fast::hash(records).to_le_bytes());
        let own = crc32fast::hash(&header[..8]);
        header[8..].copy_from_slice(&own.to_le_bytes());
        header
    }

    pub fn decode(header: &[u8; BLOCK_HEADER]) -> Option<Self> {
        let [length, checksum, own] =
            [0, 1, 2].map(|i| u32::from_le_bytes(header.as_chunks().0[i]));
        let length = length as usize;
        (own == crc32fast::hash(&header[..8]) && length <= MAX_BLOCK)
            .then_some(Self { length, checksum })
    }
}
