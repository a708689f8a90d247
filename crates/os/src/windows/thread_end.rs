//! What runs when a thread ends. First come the callbacks of fiber-local storage. Then, under the
//! loader lock, each DLL destroys its thread-locals, and the program does so last.
//!
//! Any of those destructors may call us. A thread's values are therefore freed only after its end, by
//! a later thread in the first step of its own.

use super::{thread_count, threads};
use crate::is_shutting_down;
use once_cell::race::OnceBox;
use std::cell::Cell;
use std::ffi::c_void;
use std::os::windows::io::OwnedHandle;
use std::panic::catch_unwind;
use std::ptr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use windows_sys::Win32::System::SystemServices::{DLL_THREAD_ATTACH, DLL_THREAD_DETACH};
use windows_sys::Win32::System::Threading::{FlsAlloc, FlsSetValue, IsThreadAFiber};

type Destructor = unsafe extern "C" fn(*mut c_void);

/// A thread with its values. While its handle is open, no other thread gets its id.
struct Owner {
    id: u32,
    thread: OwnedHandle,
    values: Vec<(usize, Destructor)>,
}

static OWNERS: Mutex<Vec<Owner>> = Mutex::new(Vec::new());

thread_local! {
    static EARLY_END_HANDLER: Cell<Option<fn()>> = const { Cell::new(None) };
    static END_HANDLER: Cell<Option<fn()>> = const { Cell::new(None) };
    static IS_DETACHED: Cell<bool> = const { Cell::new(false) };
}

fn owners() -> MutexGuard<'static, Vec<Owner>> {
    OWNERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Frees one value of each thread, once the thread has no more use for it.
#[derive(Default)]
pub struct ThreadKey;

impl ThreadKey {
    pub const fn new() -> Self {
        Self
    }

    /// # Safety
    /// `free` must take the value, on any thread.
    pub(crate) unsafe fn free_with_thread(&self, value: *mut c_void, free: Destructor) -> bool {
        if is_shutting_down() {
            return false;
        }
        follow_this_thread();
        let (id, value, mut owners) = (threads::thread_id(), (value as usize, free), owners());
        if let Some(owner) = owners.iter_mut().rfind(|owner| owner.id == id) {
            owner.values.push(value);
            return true;
        }
        let owner = threads::open(id).map(|thread| Owner { id, thread, values: vec![value] });
        owner.map(|owner| owners.push(owner)).is_some()
    }
}

/// Frees the values of the threads that have ended. With many threads it does so only now and then,
/// so that an end costs a few system calls on average.
fn free_values_of_ended_threads() {
    const CALLS_FOR_EACH_END: usize = 16;
    static ENDS: AtomicUsize = AtomicUsize::new(0);
    let mut all = owners();
    if (ENDS.fetch_add(1, Relaxed) + 1) * CALLS_FOR_EACH_END < all.len() {
        return;
    }
    ENDS.store(0, Relaxed);
    let ended = Vec::from_iter(all.extract_if(.., |owner| threads::has_ended(&owner.thread)));
    drop(all);
    for (value, free) in ended.into_iter().flat_map(|owner| owner.values) {
        // SAFETY: promised to `free_with_thread`.
        unsafe { free(value as *mut c_void) };
    }
}

/// Has the first step of this thread's end call us.
fn follow_this_thread() {
    static INDEX: OnceBox<u32> = OnceBox::new();
    unsafe extern "system" fn ending(id: *const c_void) {
        // The system also calls this for a fiber that is deleted, whose thread goes on.
        // SAFETY: takes no arguments.
        let is_thread = id as u32 == threads::thread_id() && unsafe { IsThreadAFiber() } == 0;
        if !is_shutting_down() {
            let _ = catch_unwind(|| {
                if is_thread {
                    run_early_end_handler();
                }
                free_values_of_ended_threads();
            });
        }
    }
    // SAFETY: this code is never unmapped. If there is no index left, setting a value only fails.
    unsafe {
        let index = INDEX.get_or_init(|| Box::new(FlsAlloc(Some(ending))));
        FlsSetValue(*index, ptr::without_provenance(threads::thread_id() as usize));
    }
}

/// The system calls it under the loader lock, as it does `DllMain`.
#[used]
#[unsafe(link_section = ".CRT$XLB")]
static ON_THREAD_EVENT: extern "system" fn(*mut c_void, u32, *mut c_void) = {
    extern "system" fn notified(_: *mut c_void, event: u32, _: *mut c_void) {
        match event {
            // Its first call of ours may come after the first step of its end.
            DLL_THREAD_ATTACH => follow_this_thread(),
            DLL_THREAD_DETACH => {
                IS_DETACHED.set(true);
                if let Some(end_handler) = END_HANDLER.take() {
                    thread_count::witness_this_thread();
                    end_handler();
                }
            }
            _ => {}
        }
    }
    notified
};

/// Sets the function that this thread calls as it ends. Gives false if it is too late for that.
pub fn set_end_handler(function: Option<fn()>) -> bool {
    if function.is_some() && !is_shutting_down() {
        thread_count::offer_this_thread();
    }
    END_HANDLER.set(function.filter(|_| !IS_DETACHED.get()));
    !IS_DETACHED.get()
}

pub fn end_handler() -> Option<fn()> {
    END_HANDLER.get()
}

/// Does the work of `before_thread_locals_end!`.
#[inline]
pub fn set_early_end_handler(function: fn()) {
    if EARLY_END_HANDLER.replace(Some(function)).is_none() {
        follow_this_thread();
    }
}

pub fn run_early_end_handler() {
    EARLY_END_HANDLER.get().inspect(|function| function());
}

/// Has this thread call a function as it ends, before it destroys its thread-locals. In `exit`, that
/// happens only with the handlers of `at_exit`. A library may use this in one place only.
#[macro_export]
macro_rules! before_thread_locals_end {
    ($function:path) => {
        $crate::set_early_end_handler($function)
    };
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
    use std::thread;

    #[test]
    fn the_values_of_threads_that_have_ended_are_freed() {
        static FREED: AtomicUsize = AtomicUsize::new(0);
        #[derive(Default)]
        struct Counted;
        impl Drop for Counted {
            fn drop(&mut self) {
                FREED.fetch_add(1, SeqCst);
            }
        }
        crate::per_thread!(static VALUE: Counted);
        for _ in 0..20 {
            thread::spawn(|| VALUE.with(|_| {})).join().unwrap();
        }
        thread::spawn(|| {}).join().unwrap();
        assert_eq!(FREED.load(SeqCst), 20);
    }
}
