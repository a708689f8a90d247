//! The row for all work of a device, on which operations that overlap become one slice.

use super::texts::Text;

/// Time in which a device ran one operation, or several that overlap.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub start: u64,
    pub end: u64,
    /// The name and the full name of its operations, if they have the same.
    pub names: Option<(Text, Text)>,
    pub operations: u64,
}

/// The stretch that the next operation may prolong.
#[derive(Default)]
pub struct WorkRow(Option<Stretch>);

impl WorkRow {
    /// Adds an operation, and gives a stretch that is finished. Operations come by their start,
    /// and one that is too late for that is a stretch of its own.
    pub fn add(&mut self, next: Stretch) -> Option<Stretch> {
        match &mut self.0 {
            Some(open) if next.start < open.start => Some(next),
            Some(open) if next.start < open.end => {
                open.end = open.end.max(next.end);
                open.names = open.names.filter(|_| open.names == next.names);
                open.operations += next.operations;
                None
            }
            open => open.replace(next),
        }
    }

    pub fn finish(self) -> Option<Stretch> {
        self.0
    }
}
