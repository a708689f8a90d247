//! Parts of this library that act around each kernel launch, as a subscriber would.

use crate::driver::{ContextHandle, KernelHandle, ListFacts, ListHandle};
use crate::names::Name;
use parking_lot::RwLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

#[derive(Clone, Copy)]
#[allow(dead_code)]
pub struct Launch {
    pub list: ListHandle,
    pub facts: ListFacts,
    pub kernel: KernelHandle,
    pub name: Name,
    pub kernel_id: u64,
    pub correlation: u32,
    /// The launch goes into a graph.
    pub capturing: bool,
}

/// Called on the appending thread, inside the program's call and with no lock held, so it may
/// append to the same list. Each `before_launch` is followed by its `after_launch`.
pub trait KernelObserver: Sync {
    /// The result is passed to `after_launch`.
    fn before_launch(&self, launch: &Launch) -> usize;
    fn after_launch(&self, launch: &Launch, token: usize, accepted: bool);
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

pub fn context_ending(context: ContextHandle) {
    let observers = OBSERVERS.read().clone();
    observers.iter().for_each(|observer| observer.context_ending(context));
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
