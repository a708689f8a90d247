//! Thread-local values that outlast those of `thread_local!`.

use crate::ThreadKey;
use std::cell::Cell;
use std::ffi::c_void;
use std::ptr;
use std::thread::LocalKey;

/// A value for each thread that, unlike `thread_local!`, is still there when the program calls us
/// from its own thread-local or static destructors. It may be dropped on another thread.
pub struct PerThread<T: 'static> {
    pointer: &'static LocalKey<Cell<*const c_void>>,
    key: &'static ThreadKey,
    make: fn() -> T,
}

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
        // SAFETY: only `destroy` frees it: after this thread has ended, or on it with the pointer cleared.
        use_value(unsafe { &(*owned.cast::<Owned<T>>()).value })
    }

    #[cold]
    fn create(&self) -> *const c_void {
        let owned = Box::into_raw(Box::new(Owned { value: (self.make)(), pointer: self.pointer }));
        self.pointer.set(owned.cast());
        // SAFETY: `destroy` takes this box, and is the only function that is used with this key.
        unsafe { self.key.free_with_thread(owned.cast(), Self::destroy) };
        owned.cast()
    }

    unsafe extern "C" fn destroy(owned: *mut c_void) {
        // SAFETY: `create` stored this box, and the system hands it back once.
        let owned = unsafe { Box::from_raw(owned.cast::<Owned<T>>()) };
        if ptr::addr_eq(owned.pointer.get(), &raw const *owned) {
            owned.pointer.set(ptr::null());
        }
    }
}
