//! Watched threads: those whose end we hear of.

use crate::in_forked_child;
use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

/// The key whose destructor tells of a thread's end. On a watched thread, its value is a `fn()`.
static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
static WATCHED: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

/// Watches the calling thread. If it is the last of them to end, it calls `on_last_end`, which must
/// take no lock, since that may be in a forked child.
pub fn watch_this_thread(on_last_end: fn()) {
    KEY.get_or_init(create_key);
    if value().is_null() {
        WATCHED.fetch_add(1, SeqCst);
        set_value(on_last_end as *mut c_void);
    }
}

/// Counts the calling thread as ended, if it is watched.
pub fn unwatch_this_thread() {
    let value = value();
    if !value.is_null() {
        set_value(ptr::null_mut());
        // SAFETY: it is the key's value.
        unsafe { ended(value) };
    }
}

fn create_key() -> Option<libc::pthread_key_t> {
    extern "C" fn forked() {
        WATCHED.store(ENDED.load(SeqCst) + u64::from(!value().is_null()), SeqCst);
    }
    in_forked_child(forked);
    let mut key = 0;
    // SAFETY: `key` is writable, and this code is never unmapped.
    (unsafe { libc::pthread_key_create(&mut key, Some(ended)) } == 0).then_some(key)
}

unsafe extern "C" fn ended(value: *mut c_void) {
    if ENDED.fetch_add(1, SeqCst) + 1 == WATCHED.load(SeqCst) {
        // SAFETY: `watch_this_thread` stored such a function.
        unsafe { std::mem::transmute::<*mut c_void, fn()>(value)() };
    }
}

fn value() -> *mut c_void {
    let Some(&Some(key)) = KEY.get() else { return ptr::null_mut() };
    // SAFETY: the key is never deleted.
    unsafe { libc::pthread_getspecific(key) }
}

fn set_value(value: *mut c_void) {
    if let Some(&Some(key)) = KEY.get() {
        // SAFETY: the key is never deleted.
        unsafe { libc::pthread_setspecific(key, value) };
    }
}

/// A point in time, told by how many watched threads had ended.
#[derive(PartialEq)]
pub struct Epoch(u64);

impl Epoch {
    pub fn now() -> Self {
        Self(ENDED.load(SeqCst))
    }

    /// Whether no watched thread has lived at any time since then.
    pub fn none_lived_since(&self) -> bool {
        WATCHED.load(SeqCst) == self.0
    }
}
