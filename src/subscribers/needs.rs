//! What the subscribers need of the hooks, in the form that the hot path reads.

use super::domain::Domain;
use super::{observer, registry};
use std::sync::atomic::{AtomicU8, Ordering::*};

/// A set of needs.
#[derive(Clone, Copy, PartialEq)]
pub struct Needs(u8);

static SERVED: AtomicU8 = AtomicU8::new(0);

impl Needs {
    /// The need to hear of the calls that concern GPU work.
    pub const CALLS: Self = Self(1);
    /// The need to hear of all other calls too.
    pub const EVERY_CALL: Self = Self(2);
    /// The need to hear of every finished operation, recorded or not.
    pub const COMPLETIONS: Self = Self(4);
    pub const ANY: Self = Self(7);

    /// Those of the subscribers and observers that there are now.
    pub fn of_subscribers() -> Self {
        let needs = [
            (Self::CALLS, registry::wants_calls() || observer::has_observers()),
            (Self::EVERY_CALL, registry::is_wanted(Domain::API)),
            (Self::COMPLETIONS, registry::is_wanted(Domain::COMPLETED)),
        ];
        Self(needs.iter().filter(|(_, is_needed)| *is_needed).map(|(need, _)| need.0).sum())
    }

    /// Those that the hooks are serving.
    #[inline]
    pub fn served() -> Self {
        Self(SERVED.load(Acquire))
    }

    /// Has the hooks serve just these.
    pub fn serve(self) {
        SERVED.store(self.0, SeqCst);
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether the hooks are serving one of these.
    #[inline]
    pub fn is_on(self) -> bool {
        self.meets(Self::served())
    }
}
