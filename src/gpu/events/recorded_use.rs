//! What a command of a regular list or graph does to an event of the program's.

use super::program_event::ProgramEvent;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The operation signals our event, and the next command this one.
    Swapped,
    /// The operation signals it, and we read the times there.
    Borrowed,
    Signalled,
    Reset,
    /// A graph signals it, but it may be one that only the graph's own commands see.
    InDoubt,
}

/// The event counts these, to tell whether other lists can wipe its times.
pub struct RecordedUse {
    pub event: Arc<ProgramEvent>,
    pub role: Role,
}

impl RecordedUse {
    pub fn new(event: Arc<ProgramEvent>, role: Role) -> Self {
        event.recorded_uses.fetch_add(1, Relaxed);
        event.recorded_loans.fetch_add((role == Role::Borrowed).into(), Relaxed);
        Self { event, role }
    }
}

impl Clone for RecordedUse {
    fn clone(&self) -> Self {
        Self::new(self.event.clone(), self.role)
    }
}

impl Drop for RecordedUse {
    fn drop(&mut self) {
        self.event.recorded_uses.fetch_sub(1, Relaxed);
        self.event.recorded_loans.fetch_sub((self.role == Role::Borrowed).into(), Relaxed);
    }
}
