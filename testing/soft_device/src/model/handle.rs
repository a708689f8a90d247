//! Handles. Their memory is never freed, so a stale one is recognised; and the latest one destroyed
//! is the next one created, as with a real driver's allocator.

use crate::calls::{SHARDS, shard};
use crate::entry::handle_header;
use crate::failure::misuse;
use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicU64, Ordering::*};

/// Free slots move between a thread's shard and the common stock in batches of this size.
const BATCH: usize = 64;

pub trait Object: Send + Sync + Sized + 'static {
    /// What the C handle points to.
    type Raw;
    const NAME: &str;
    fn slots() -> &'static Slots<Self>;
}

#[repr(C, align(64))]
struct Slot<T> {
    header: [usize; 4],
    /// The address of the type's `Slots`.
    kind: usize,
    /// Odd while there is an object.
    generation: AtomicU64,
    object: UnsafeCell<Option<T>>,
}

// SAFETY: `object` changes only in creation and destruction, during which Level Zero forbids any
// other use of the handle.
unsafe impl<T: Object> Sync for Slot<T> {}

#[repr(align(128))]
struct Shard<T: 'static> {
    free: Vec<&'static Slot<T>>,
    /// Objects created less objects destroyed, by the threads of this shard.
    balance: i64,
}

pub struct Slots<T: 'static> {
    shards: [Mutex<Shard<T>>; SHARDS],
    stock: Mutex<Vec<&'static Slot<T>>>,
}

impl<T: Object> Slots<T> {
    pub const fn new() -> Self {
        Self {
            shards: [const { Mutex::new(Shard { free: Vec::new(), balance: 0 }) }; SHARDS],
            stock: Mutex::new(Vec::new()),
        }
    }

    pub fn live(&self) -> u64 {
        self.shards.iter().map(|shard| shard.lock().balance).sum::<i64>().max(0) as u64
    }

    fn kind(&self) -> usize {
        std::ptr::from_ref(self) as usize
    }

    fn take(&self) -> &'static Slot<T> {
        let mut shard = self.shards[shard()].lock();
        shard.balance += 1;
        if shard.free.is_empty() {
            let mut stock = self.stock.lock();
            let kept = stock.len().saturating_sub(BATCH);
            shard.free.extend(stock.drain(kept..));
        }
        if shard.free.is_empty() {
            let (header, kind) = (handle_header(), self.kind());
            let empty = |_| Slot { header, kind, generation: 0.into(), object: None.into() };
            shard.free.extend((0..BATCH).map(empty).collect::<Vec<_>>().leak().iter().rev());
        }
        shard.free.pop().expect("just filled")
    }

    fn give_back(&self, slot: &'static Slot<T>) {
        let mut shard = self.shards[shard()].lock();
        shard.balance -= 1;
        shard.free.push(slot);
        if shard.free.len() > 2 * BATCH {
            self.stock.lock().extend(shard.free.drain(..BATCH));
        }
    }
}

/// One object. Using it after its destruction is misuse, even if its handle has been reused.
pub struct Ref<T: 'static> {
    slot: &'static Slot<T>,
    generation: u64,
}

impl<T: Object> Ref<T> {
    pub fn create(object: T) -> Self {
        Self::create_with(|_| object)
    }

    /// For an object that needs the address that will be its handle.
    pub fn create_with(make: impl FnOnce(usize) -> T) -> Self {
        let slot = T::slots().take();
        let object = make(std::ptr::from_ref(slot) as usize);
        // SAFETY: the slot was free, so no `Ref` reaches its object.
        unsafe { *slot.object.get() = Some(object) };
        Self { slot, generation: slot.generation.fetch_add(1, Release) + 1 }
    }

    pub fn destroy(self) {
        if self.slot.generation.fetch_add(1, AcqRel) != self.generation {
            Self::destroyed();
        }
        // SAFETY: no `Ref` reaches the object any more, and the program has no call on it under way.
        let object = unsafe { (*self.slot.object.get()).take() };
        T::slots().give_back(self.slot);
        drop(object);
    }

    /// # Safety
    /// `handle` must be null, or have come from this driver.
    pub unsafe fn from_handle(handle: *mut T::Raw) -> Option<Self> {
        if !handle.cast::<Slot<T>>().is_aligned() {
            misuse(format!("{handle:?} is no {} handle", T::NAME));
        }
        // SAFETY: slots are never freed, and all begin alike.
        let slot = unsafe { handle.cast::<Slot<T>>().as_ref() }?;
        if slot.kind != T::slots().kind() {
            misuse(format!("{handle:?} is no {} handle", T::NAME));
        }
        let generation = slot.generation.load(Acquire);
        if generation % 2 == 0 {
            Self::destroyed();
        }
        Some(Self { slot, generation })
    }

    pub fn handle(self) -> *mut T::Raw {
        std::ptr::from_ref(self.slot).cast_mut().cast()
    }

    pub fn address(self) -> usize {
        self.handle() as usize
    }

    pub fn handle_or_null(this: Option<Self>) -> *mut T::Raw {
        this.map_or(std::ptr::null_mut(), Self::handle)
    }

    pub fn is_live(&self) -> bool {
        self.slot.generation.load(Acquire) == self.generation
    }

    fn destroyed() -> ! {
        misuse(format!("a destroyed {} is used", T::NAME))
    }
}

impl<T: Object> std::ops::Deref for Ref<T> {
    type Target = T;

    fn deref(&self) -> &T {
        if !self.is_live() {
            Self::destroyed();
        }
        // SAFETY: the object is live, and the program does not destroy it during a call that uses it.
        unsafe { &*self.slot.object.get() }.as_ref().expect("a live slot has an object")
    }
}

impl<T> Clone for Ref<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ref<T> {}

impl<T> PartialEq for Ref<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.slot, other.slot) && self.generation == other.generation
    }
}
