//! Thread-local values that outlast those of `thread_local!`.

use once_cell::race::OnceBox;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::thread::LocalKey;

/// A value for each thread that, unlike `thread_local!`, is still there when the program calls us
/// from its own thread-local or static destructors.
pub struct PerThread<T: 'static> {
    pointer: &'static LocalKey<Cell<*const c_void>>,
    key: &'static ThreadKey,
    make: fn() -> T,
}

/// The system's key that frees a [`PerThread`]'s value when its thread ends.
pub type ThreadKey = OnceBox<Option<libc::pthread_key_t>>;

struct Owned<T> {
    value: T,
    pointer: &'static LocalKey<Cell<*const c_void>>,
}

/// Declares a [`PerThread`] whose values start as their default.
#[macro_export]
macro_rules! per_thread {
    (static $name:ident: $type:ty) => {
        // A constant, so that the look-up is inlined and a function's look-ups share one call.
        const $name: $crate::PerThread<$type> = {
            static KEY: $crate::ThreadKey = $crate::ThreadKey::new();
    thread_local!(static POINTER: std::cell::Cell<*const std::ffi::c_void> =
                const { std::cell::Cell::new(std::ptr::null()) });
            $crate::PerThread::new(&POINTER, &KEY, <$type>::default)
        };
    };
}

impl<T> PerThread<T> {
    /// Puts one together for `per_thread!`, which gives each a pointer and a key of its own.
    pub const fn new(
        pointer: &'static LocalKey<Cell<*const c_void>>,
        key: &'static ThreadKey,
        make: fn() -> T,
    ) -> Self {
        Self { pointer, key, make }
    }

    /// Runs `use_value` on this thread's value, which is made on first use.
    #[inline(always)]
    pub fn with<R>(&self, use_value: impl FnOnce(&T) -> R) -> R {
        let mut owned = self.pointer.get();
        if owned.is_null() {
            owned = self.create();
        }
        // SAFETY: only `destroy` frees it, on this thread, and that clears the pointer first.
        use_value(unsafe { &(*owned.cast::<Owned<T>>()).value })
    }

    #[cold]
    fn create(&self) -> *const c_void {
        let owned = Box::into_raw(Box::new(Owned { value: (self.make)(), pointer: self.pointer }));
        self.pointer.set(owned.cast());
        let key = self.key.get_or_init(|| {
            let mut key = 0;
            // SAFETY: `key` is writable.
            let made = unsafe { libc::pthread_key_create(&mut key, Some(Self::destroy)) } == 0;
            Box::new(made.then_some(key))
        });
        if let Some(key) = *key {
            // SAFETY: the key is never deleted.
            unsafe { libc::pthread_setspecific(key, owned.cast()) };
        }
        owned.cast()
    }

    unsafe extern "C" fn destroy(owned: *mut c_void) {
        // SAFETY: `create` stored this box, and the system hands it back once.
        let owned = unsafe { Box::from_raw(owned.cast::<Owned<T>>()) };
        owned.pointer.set(ptr::null());
    }
}
