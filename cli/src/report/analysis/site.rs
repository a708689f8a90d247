//! Where in the program something was asked for.

use crate::report::trace::{PathId, Process, SourceLine};

/// A range and a source line, as far as they are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    pub path: PathId,
    pub line: Option<SourceLine>,
}

impl Site {
    pub(super) fn of(process: &Process, range: u32, stack: u32) -> Self {
        Self { path: process.path(range), line: process.line(stack) }
    }
}
