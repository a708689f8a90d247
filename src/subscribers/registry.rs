//! Who has subscribed to what, and calling one of them safely while others come and go.

use super::domain::{Domain, Phases};
use crate::callbacks::{self, Listener};
use crate::driver;
use crate::error::{Error::BadArgument, Result};
use crate::os::per_thread;
use parking_lot::Mutex;
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, AtomicUsize, Ordering::*};
use std::time::Duration;

pub struct Subscriber {
    handle: usize,
    listener: Listener,
    enabled: AtomicU16,
    enter: AtomicU16,
    exit: AtomicU16,
    left: AtomicBool,
    running: AtomicUsize,
    /// Whether it was last told that our thread is working.
    pub(super) knows_thread: AtomicBool,
}

/// All subscribers, the oldest first.
static SUBSCRIBERS: Mutex<Vec<Arc<Subscriber>>> = Mutex::new(Vec::new());
/// Grows with each change to that list, so it also supplies handles.
static VERSION: AtomicUsize = AtomicUsize::new(0);
static WANTED: AtomicU16 = AtomicU16::new(0);

#[derive(Default)]
struct Thread {
    /// A copy of the list, so that a call needs no shared lock.
    copy: RefCell<(usize, Arc<[Arc<Subscriber>]>)>,
    /// The callbacks that this thread is inside, and counts as running.
    inside: RefCell<Vec<Arc<Subscriber>>>,
}

per_thread!(static THREAD: Thread);

#[inline]
pub fn is_wanted(domain: Domain) -> bool {
    WANTED.load(Relaxed) & domain.bit() != 0
}

/// Whether anybody wants to hear of Level Zero calls.
pub fn wants_calls() -> bool {
    WANTED.load(Relaxed) & !(Domain::THREADS.bit() | Domain::EVENT.bit()) != 0
}

pub(super) fn subscribers() -> Arc<[Arc<Subscriber>]> {
    THREAD.with(|thread| {
        let (version, copy) = &mut *thread.copy.borrow_mut();
        let current = VERSION.load(Acquire);
        if *version != current {
            (*version, *copy) = (current, SUBSCRIBERS.lock().as_slice().into());
        }
        copy.clone()
    })
}

pub fn subscribe(listener: Listener) -> usize {
    let mut subscribers = SUBSCRIBERS.lock();
    let handle = VERSION.fetch_add(1, Release) + 1;
    subscribers.push(Arc::new(Subscriber {
        handle,
        listener,
        enabled: 0.into(),
        enter: 0.into(),
        exit: 0.into(),
        left: false.into(),
        running: 0.into(),
        knows_thread: false.into(),
    }));
    handle
}

/// Applies a change, and gives the subscriber back so that the caller can wait for it with no lock held.
pub fn change(
    handle: usize,
    change: impl FnOnce(&Subscriber) -> Result<()>,
) -> Result<Arc<Subscriber>> {
    let mut subscribers = SUBSCRIBERS.lock();
    let found = subscribers.iter().find(|subscriber| subscriber.handle == handle);
    let subscriber = found.cloned().ok_or(BadArgument("no such subscriber"))?;
    change(&subscriber)?;
    subscribers.retain(|subscriber| !subscriber.left.load(Relaxed));
    VERSION.fetch_add(1, Release);
    WANTED.store(
        subscribers.iter().fold(0, |all, it| all | it.enter.load(Relaxed) | it.exit.load(Relaxed)),
        Relaxed,
    );
    Ok(subscriber)
}

impl Subscriber {
    pub fn enable(&self, domain: Domain, phases: Phases) -> Result<()> {
        if !phases.enter && !phases.exit && domain != Domain::COMPLETED {
            return Err(BadArgument("at least one of enter and exit must be set"));
        }
        for (set, on) in
            [(&self.enabled, true), (&self.enter, phases.enter), (&self.exit, phases.exit)]
        {
            set.store(
                set.load(Relaxed) & !domain.bit() | if on { domain.bit() } else { 0 },
                SeqCst,
            );
        }
        Ok(())
    }

    pub fn disable(&self, domain: Domain) -> Result<()> {
        if self.enabled.load(Relaxed) & domain.bit() == 0 {
            return Err(BadArgument("that domain is not enabled"));
        }
        self.keep_only(!domain.bit())
    }

    pub fn disable_all(&self) -> Result<()> {
        self.keep_only(0)
    }

    pub fn leave(&self) -> Result<()> {
        self.left.store(true, SeqCst);
        self.keep_only(0)
    }

    fn keep_only(&self, domains: u16) -> Result<()> {
        for set in [&self.enabled, &self.enter, &self.exit] {
            set.fetch_and(domains, SeqCst);
        }
        Ok(())
    }

    pub(super) fn phases(&self, domain: Domain) -> Phases {
        let [enter, exit] =
            [&self.enter, &self.exit].map(|set| set.load(Relaxed) & domain.bit() != 0);
        Phases { enter, exit }
    }

    /// Runs `call` with the listener, unless the subscriber has left.
    pub(super) fn notify(self: &Arc<Self>, call: impl FnOnce(&Listener)) {
        self.running.fetch_add(1, SeqCst);
        if !self.left.load(SeqCst) {
            THREAD.with(|thread| thread.inside.borrow_mut().push(self.clone()));
            driver::muted(|| call(&self.listener));
            THREAD.with(|thread| thread.inside.borrow_mut().pop());
        }
        self.running.fetch_sub(1, SeqCst);
    }

    /// Waits for its callbacks on other threads, if it has left. This thread's own do not count
    /// meanwhile, so two callbacks may unsubscribe each other.
    pub fn wait_if_gone(&self) {
        // A callback may be in a flush, waiting for the buffer callback that we are inside.
        if !self.left.load(SeqCst) || callbacks::is_inside_callback() {
            return;
        }
        let inside = THREAD.with(|thread| thread.inside.borrow().clone());
        for subscriber in &inside {
            subscriber.running.fetch_sub(1, SeqCst);
        }
        while self.running.load(SeqCst) > 0 {
            std::thread::sleep(Duration::from_micros(50));
        }
        for subscriber in &inside {
            subscriber.running.fetch_add(1, SeqCst);
        }
    }
}

pub fn is_inside_callback() -> bool {
    VERSION.load(Relaxed) != 0 && THREAD.with(|thread| !thread.inside.borrow().is_empty())
}
