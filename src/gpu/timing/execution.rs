//! Work of many commands that a list or queue runs as one, and how far such work has come.

use crate::demand::ClientSet;
use crate::driver::EventHandle;
use crate::loss;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The longest that we hold the program up, waiting for the device to be done with something of ours.
pub const PATIENCE: Duration = Duration::from_secs(1);

/// How far a collection looks. Each piece of work on a list or queue has a ticket, in order.
#[derive(Clone, Copy, PartialEq)]
pub enum CollectDepth {
    /// Up to the first unfinished operation, so the cost follows the work done and not the backlog.
    Front,
    /// As `Front`, but only before this ticket, and then the last operation before it.
    Before(u64),
    /// As `Front`, and the program has waited for all work before this ticket.
    Done(u64),
    /// Past unfinished operations too, where the list lets later ones finish first.
    All,
}

pub enum Poll {
    Running,
    /// The driver will not say.
    Failed,
    /// With an event of ours that a command of the immediate list signalled, if any.
    Over(Option<EventHandle>),
}

/// An execution of a regular list, a replay of a graph, or commands of our own.
pub trait Execution: Send {
    /// Reports what has finished.
    fn poll(&mut self, depth: CollectDepth) -> Poll;

    /// How many records it still owes that client.
    fn unfinished(&self, client: ClientSet) -> usize;

    /// Takes that client out of its audience, if it has one.
    fn forget_client(&mut self, _: ClientSet) {}

    /// Gives it up, since its end will not be known. What the device may still use is never freed.
    fn abandon(self: Box<Self>, reason: loss::Reason);
}

/// The ticket before which the program has waited for all work of a list or queue.
#[derive(Default)]
pub struct WaitedTicket(AtomicU64);

impl WaitedTicket {
    /// Advances to a ticket. Only one thread at a time may call this.
    #[inline]
    pub fn reach(&self, ticket: u64) {
        self.0.store(ticket.max(self.0.load(Relaxed)), Relaxed);
    }

    pub fn has_passed(&self, ticket: u64) -> bool {
        ticket < self.0.load(Relaxed)
    }
}
