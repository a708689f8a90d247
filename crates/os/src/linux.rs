use once_cell::race::OnceBox;
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::thread::LocalKey;

/// The mutex that C libraries embed in their structures.
pub type NativeMutex = libc::pthread_mutex_t;

/// Nanoseconds on the clock of all our own measurements, which is also the driver's host clock.
#[inline]
pub fn now() -> u64 {
    read_clock(libc::CLOCK_MONOTONIC_RAW)
}

pub fn wall_time() -> u64 {
    read_clock(libc::CLOCK_REALTIME)
}

#[inline]
fn read_clock(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is writable.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// A system call: keep the result.
pub fn thread_id() -> u32 {
    // SAFETY: takes no arguments. glibc has a wrapper only from 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as u32 }
}

/// Takes no lock, so it also works in a forked child.
pub fn write_to_stderr(text: &str) {
    // SAFETY: the bytes are readable.
    unsafe { libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len()) };
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the library is never unmapped.
    unsafe { libc::atexit(handler) };
}

pub fn in_forked_child(handler: extern "C" fn()) {
    // SAFETY: the library is never unmapped.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Call before taking a lock. A thread's first wait for one takes the dynamic linker's lock, whose
/// holder may be a constructor that wants another of ours.
pub fn prepare_to_wait() {
    thread_local!(static IS_PREPARED: Cell<bool> = const { Cell::new(false) });
    if !IS_PREPARED.replace(true) {
        let lock = parking_lot::Mutex::new(());
        parking_lot::Condvar::new().wait_for(&mut lock.lock(), std::time::Duration::ZERO);
    }
}

/// The symbol's text, unless that is longer than `limit`. It uses GCC's demangler, since clients
/// match names against its exact spelling.
pub fn demangle(symbol: &CStr, limit: usize) -> Option<Vec<u8>> {
    unsafe extern "C" {
        fn pti_demangle(name: *const c_char, text: *mut u8, room: usize) -> usize;
    }
    let mut text = Vec::with_capacity(limit);
    // SAFETY: it writes as many bytes as it says, and no more than it has room for.
    unsafe {
        let length = pti_demangle(symbol.as_ptr(), text.as_mut_ptr(), limit);
        text.set_len(length);
    }
    (!text.is_empty()).then_some(text)
}

/// A value for each thread that, unlike `thread_local!`, is still there when the program calls us
/// from its own thread-local or static destructors.
pub struct PerThread<T: 'static> {
    pointer: &'static LocalKey<Cell<*const c_void>>,
    key: &'static ThreadKey,
    make: fn() -> T,
}

pub type ThreadKey = OnceBox<Option<libc::pthread_key_t>>;

struct Owned<T> {
    value: T,
    pointer: &'static LocalKey<Cell<*const c_void>>,
}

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
    /// For `per_thread!`, which gives each value a pointer and a key of its own.
    pub const fn new(
        pointer: &'static LocalKey<Cell<*const c_void>>,
        key: &'static ThreadKey,
        make: fn() -> T,
    ) -> Self {
        Self { pointer, key, make }
    }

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
