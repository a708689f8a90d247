//! What is known of an operation while it is being appended.

use crate::driver::{EventHandle, ListHandle};
use crate::gpu::device::Shortage;
use crate::gpu::events::{Loan, ProgramEvent};
use crate::gpu::objects::Captured;
use crate::gpu::timing::{Audience, Pending, Submitted, TimeSource};
use crate::pipeline::event::{Operation, Origin, Work};
use std::sync::Arc;

/// The arguments that all appends of operations share.
pub struct Command<'a> {
    pub api: u32,
    pub id: u64,
    pub list: ListHandle,
    pub signal: Option<EventHandle>,
    pub waits: &'a [EventHandle],
}

/// An operation that is being appended.
pub(super) struct Append {
    pub list: ListHandle,
    pub work: Work,
    pub id: u64,
    pub audience: Audience,
    pub timing: Timing,
    pub has_signal: bool,
    /// The alias of the program's event that it signals, if any. `timing` is then about the alias.
    pub alias: Option<Arc<ProgramEvent>>,
    pub captured: Captured,
    /// The command that signals the program's event waits for ours.
    pub relay_waits: bool,
    /// The event that we chose did not reach the driver, and so gets other times.
    pub is_displaced: bool,
    pub command_id: Option<u64>,
    pub save: Option<usize>,
}

/// Which event holds an operation's times.
pub(super) enum Timing {
    /// It signals our event, in place of the program's if it has one.
    Own(EventHandle),
    /// It keeps the program's event. On a regular list each execution has its own loan.
    Borrowed(Option<Loan>),
    /// Its event can be neither swapped nor read.
    Impossible,
    None(Shortage),
}

/// What the driver made of an append.
#[derive(Clone, Copy)]
pub struct Outcome {
    pub accepted: bool,
    /// The signal event that reached the driver. Another tracer may have replaced ours.
    pub signal: Option<EventHandle>,
}

impl Append {
    #[inline(always)]
    pub fn new(command: &Command, work: Work) -> Self {
        Self {
            list: command.list,
            work,
            id: command.id,
            audience: Audience::default(),
            timing: Timing::None(Shortage::NotWanted),
            has_signal: command.signal.is_some(),
            alias: None,
            captured: Captured::No,
            relay_waits: false,
            is_displaced: false,
            command_id: None,
            save: None,
        }
    }

    #[inline(always)]
    pub fn own(&self) -> Option<EventHandle> {
        if let Timing::Own(own) = self.timing { Some(own) } else { None }
    }

    /// The event that it signals in place of the program's, if any.
    #[inline(always)]
    pub fn signal(&self) -> Option<EventHandle> {
        self.own().or_else(|| self.alias.as_ref().map(|alias| alias.handle))
    }

    #[inline(always)]
    pub fn is_kernel(&self) -> bool {
        matches!(self.work, Work::Kernel { .. })
    }

    #[inline(always)]
    pub fn pending(&self, origin: Origin, source: TimeSource) -> Pending {
        let operation = Operation { work: self.work, id: self.id, origin };
        Pending {
            submitted: Submitted { operation, audience: self.audience, time: origin.appended },
            source,
        }
    }
}
