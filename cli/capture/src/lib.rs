//! The capture file: what one traced process saw. `docs/captures.md` describes the format.
//!
//! Stored captures must open in every later release. So a tag or an enum's number is never reused
//! or given another meaning. New fields and kinds of record keep [`VERSION`], since readers skip
//! what they do not know.

pub mod bundle;
mod crashes;
mod framing;
mod reader;
mod records;
mod writer;

pub use crashes::{crash_name, exception_name};
pub use reader::{Ending, Error, Reader};
pub use records::*;
pub use writer::Writer;

/// The format that this release writes, and the newest that it reads.
pub const VERSION: u32 = 1;

/// The extension of capture files, by which they are found in a folder.
pub const EXTENSION: &str = "pticap";
