//! The subscriptions to the program's control: its pauses, and its ranges of a given name. They need
//! no client and take no lock, so they work before the start and in a forked child.

use crate::abi::ptix_control_event::{self, *};
use crate::callbacks::ControlCallback;
use crate::labels::Label;
use once_cell::race::OnceBox;
use std::iter;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// It stays in the list when it has ended, and serves the next that is equal to it.
struct Subscription {
    callback: ControlCallback,
    range: Option<&'static Label>,
    /// The number of the `subscribe` that began it, or 0 if it has ended.
    since: AtomicU64,
    next: OnceBox<Subscription>,
}

static FIRST: OnceBox<Subscription> = OnceBox::new();
/// The number of the last `subscribe`.
static LAST: AtomicU64 = AtomicU64::new(0);

fn all() -> impl Iterator<Item = &'static Subscription> {
    iter::successors(FIRST.get(), |subscription| subscription.next.get())
}

pub fn subscribe(callback: ControlCallback, range: Option<&'static Label>) {
    let mut place = &FIRST;
    loop {
        let (since, next) = (AtomicU64::new(0), OnceBox::new());
        let known = place.get_or_init(|| Box::new(Subscription { callback, range, since, next }));
        if (known.callback, known.range) == (callback, range) {
            _ = known.since.compare_exchange(0, LAST.fetch_add(1, SeqCst) + 1, SeqCst, SeqCst);
            return;
        }
        place = &known.next;
    }
}

/// Ends each subscription of the callback, and says whether there was one.
pub fn unsubscribe(callback: ControlCallback) -> bool {
    all().filter(|it| it.callback == callback && it.since.swap(0, SeqCst) != 0).count() > 0
}

pub(super) fn has_subscribers() -> bool {
    all().any(|subscription| subscription.since.load(SeqCst) != 0)
}

/// The subscriptions that there were at one moment. Only those hear of the end of a range that began
/// then, so that each gets as many ends as beginnings.
#[derive(Clone, Copy)]
pub struct Subscribers(u64);

impl Subscribers {
    pub fn now() -> Self {
        Self(LAST.load(SeqCst))
    }

    fn each(self) -> impl Iterator<Item = &'static Subscription> {
        all().filter(move |subscription| (1..=self.0).contains(&subscription.since.load(SeqCst)))
    }

    /// Tells of a pause, a resumption or a detachment.
    pub fn tell(self, event: ptix_control_event) {
        self.each().for_each(|subscription| subscription.callback.call(event));
    }

    pub(super) fn range_begins(self, name: &Label) {
        self.watching(name).for_each(|it| it.callback.call(PTIX_CONTROL_RANGE_BEGIN));
    }

    pub(super) fn range_ended(self, name: &Label) {
        self.watching(name).for_each(|it| it.callback.call(PTIX_CONTROL_RANGE_END));
    }

    fn watching(self, name: &Label) -> impl Iterator<Item = &'static Subscription> {
        self.each().filter(move |subscription| subscription.range == Some(name))
    }
}
