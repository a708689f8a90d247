//! Parts of this library that act around each kernel launch, as a subscriber would.

use crate::driver::{ContextHandle, KernelHandle, ListHandle, ListProperties, QueueHandle};
use crate::names::Name;
use parking_lot::RwLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Clone, Copy)]
pub struct Launch {
    pub list: ListHandle,
    pub properties: ListProperties,
    pub kernel: KernelHandle,
    pub name: Name,
    pub kernel_id: u64,
    /// The launch goes into a graph.
    pub capturing: bool,
}

/// A part of the library that follows kernel launches. It is called on the appending thread, inside
/// the program's call and with no lock held, so it may append to the same list. Each
/// `before_launch` is followed by its `after_launch`.
pub trait KernelObserver: Sync {
    /// Runs before a launch. The result is passed to `after_launch`.
    fn before_launch(&self, launch: &Launch) -> usize;
    fn after_launch(&self, launch: &Launch, token: usize, accepted: bool);
    /// Hears that a regular list is about to run on a queue or, with `None`, through an immediate
    /// list.
    fn before_execute(&self, _: ListHandle, _: Option<QueueHandle>) {}
    /// Hears that the driver refused what `before_execute` told of.
    fn execution_refused(&self, _: ListHandle) {}
    /// Hears that a graph is about to run.
    fn before_replay(&self) {}
    /// Hears that the list is about to be reset or destroyed.
    fn list_ending(&self, _: ListHandle) {}
    fn context_ending(&self, _: ContextHandle) {}
}

type Observer = &'static dyn KernelObserver;

static OBSERVERS: RwLock<Vec<Observer>> = RwLock::new(Vec::new());
static ANY: AtomicBool = AtomicBool::new(false);

pub fn observe(observer: Observer, on: bool) {
    let mut observers = OBSERVERS.write();
    observers.retain(|other| !std::ptr::addr_eq(*other, observer));
    observers.extend(on.then_some(observer));
    ANY.store(!observers.is_empty(), Relaxed);
}

#[inline]
pub fn has_observers() -> bool {
    ANY.load(Relaxed)
}

#[inline]
pub fn tell_observers(tell: impl Fn(Observer)) {
    if has_observers() {
        let observers = OBSERVERS.read().clone();
        observers.into_iter().for_each(tell);
    }
}

/// A launch between its two hooks.
pub struct Observed {
    launch: Launch,
    tokens: Vec<(Observer, usize)>,
}

impl Observed {
    pub fn begin(launch: Launch) -> Self {
        let mut tokens: Vec<_> = OBSERVERS.read().iter().map(|observer| (*observer, 0)).collect();
        tokens.iter_mut().for_each(|(observer, token)| *token = observer.before_launch(&launch));
        Self { launch, tokens }
    }

    pub fn finish(self, accepted: bool) {
        self.tokens
            .iter()
            .rev()
            .for_each(|(observer, token)| observer.after_launch(&self.launch, *token, accepted));
    }
}
