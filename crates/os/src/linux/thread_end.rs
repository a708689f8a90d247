//! What runs when a thread ends: first the destructors of its thread-locals, then those of keys.

use once_cell::race::OnceBox;
use std::ffi::c_void;
use std::{mem, ptr};

type Destructor = unsafe extern "C" fn(*mut c_void);

/// Frees one value of each thread, once the thread has no more use for it.
#[derive(Default)]
pub struct ThreadKey(OnceBox<Option<libc::pthread_key_t>>);

impl ThreadKey {
    pub const fn new() -> Self {
        Self(OnceBox::new())
    }

    /// # Safety
    /// `free` must take the value, and be the same in all calls for this key.
    pub(crate) unsafe fn free_with_thread(&self, value: *mut c_void, free: Destructor) -> bool {
        let key = self.0.get_or_init(|| {
            let mut key = 0;
            // SAFETY: `key` is writable, and this code is never unmapped.
            let made = unsafe { libc::pthread_key_create(&mut key, Some(free)) } == 0;
            Box::new(made.then_some(key))
        });
        // SAFETY: the key is never deleted.
        key.is_some_and(|key| unsafe { libc::pthread_setspecific(key, value) } == 0)
    }
}

/// Its value is null or a `fn()`.
static END_HANDLER: ThreadKey = ThreadKey::new();

/// Sets the function that this thread calls as it ends. Gives false if it is too late for that.
pub fn set_end_handler(function: Option<fn()>) -> bool {
    unsafe extern "C" fn call(function: *mut c_void) {
        // SAFETY: it is the key's value, and not null.
        unsafe { mem::transmute::<*mut c_void, fn()>(function)() };
    }
    // SAFETY: `call` takes such a function.
    unsafe { END_HANDLER.free_with_thread(function.map_or(ptr::null_mut(), |it| it as _), call) }
}

pub fn end_handler() -> Option<fn()> {
    let key = (*END_HANDLER.0.get()?)?;
    // SAFETY: the key is never deleted, and its value has this type.
    unsafe { mem::transmute::<*mut c_void, Option<fn()>>(libc::pthread_getspecific(key)) }
}

/// Has this thread call a function as it ends or exits, before it destroys the thread-locals that it
/// has now. A library may use this in one place only.
#[macro_export]
macro_rules! before_thread_locals_end {
    ($function:path) => {{
        struct Sentinel;
        impl Drop for Sentinel {
            fn drop(&mut self) {
                $function();
            }
        }
        thread_local!(static SENTINEL: Sentinel = const { Sentinel });
        let _ = SENTINEL.try_with(|_| {});
    }};
}
