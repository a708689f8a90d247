//! Threads of the program whose end we hear of: the one that loaded the library, and each that has
//! asked for one of ours. While such a *keeper* lives, ours are not what keeps the process alive.

use super::{background, in_forked_child};
use std::ffi::c_void;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Once, OnceLock};

/// Set on each keeper.
static KEY: OnceLock<libc::pthread_key_t> = OnceLock::new();
static ENLISTED: AtomicU64 = AtomicU64::new(0);
static ENDED: AtomicU64 = AtomicU64::new(0);

fn create_key() {
    extern "C" fn forked() {
        ENLISTED.store(ENDED.load(SeqCst) + u64::from(is_keeper()), SeqCst);
    }
    let mut key = 0;
    // SAFETY: `key` is writable, and the library is never unmapped.
    if unsafe { libc::pthread_key_create(&mut key, Some(ended)) } == 0 {
        KEY.get_or_init(|| key);
    }
    in_forked_child(forked);
}

/// Takes no lock, so it also works in a forked child.
extern "C" fn ended(_: *mut c_void) {
    if ENDED.fetch_add(1, SeqCst) + 1 == ENLISTED.load(SeqCst) {
        background::all().for_each(|thread| thread.wake());
    }
}

fn is_keeper() -> bool {
    // SAFETY: the key is never deleted.
    KEY.get().is_some_and(|&key| unsafe { !libc::pthread_getspecific(key).is_null() })
}

fn mark(value: *const c_void) {
    if let Some(&key) = KEY.get() {
        // SAFETY: the key is never deleted, and nothing reads through its value.
        unsafe { libc::pthread_setspecific(key, value) };
    }
}

/// Makes the calling thread a keeper. One that is running exit handlers never ends, which is as it
/// must be: the end of a thread that it started would make the C library call `exit` again.
pub fn enlist() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(create_key);
    if !is_keeper() {
        ENLISTED.fetch_add(1, SeqCst);
        mark(ptr::dangling());
    }
}

/// Undoes `enlist`, if it was called on this thread.
pub fn dismiss() {
    if is_keeper() {
        mark(ptr::null());
        ended(ptr::null_mut());
    }
}

/// A time, told by how many keepers had ended.
#[derive(PartialEq)]
pub struct Moment(u64);

impl Moment {
    pub fn now() -> Self {
        Self(ENDED.load(SeqCst))
    }

    pub fn none_lived_since(&self) -> bool {
        ENLISTED.load(SeqCst) == self.0
    }
}
