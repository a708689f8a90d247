//! The stack on which a thread handles a signal after its own has overflowed.
//!
//! A thread gets one of ours while the program has given it none. The program's handlers that ask
//! for such a stack run on it too.

use libc::*;
use std::sync::OnceLock;
use std::{mem, ptr};

const GUARD_BYTES: usize = 256 << 10;
/// As much as a thread's own stack has by default. Only the pages that are used take memory.
const STACK_BYTES: usize = 8 << 20;

/// The key whose value is the thread's mapping: a guard, and the stack above it.
static KEY: OnceLock<Option<pthread_key_t>> = OnceLock::new();

const NONE: stack_t = stack_t { ss_sp: ptr::null_mut(), ss_flags: SS_DISABLE, ss_size: 0 };

/// Gives this thread a signal stack, unless it has one.
pub fn provide() {
    let Some(key) = *KEY.get_or_init(create_key) else { return };
    if own().is_none() {
        let kind = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
        let length = GUARD_BYTES + STACK_BYTES;
        // SAFETY: the mapping is new, and the key is never deleted.
        unsafe {
            let mapping = mmap(ptr::null_mut(), length, PROT_READ | PROT_WRITE, kind, -1, 0);
            if mapping != MAP_FAILED {
                mprotect(mapping, GUARD_BYTES, PROT_NONE);
                pthread_setspecific(key, mapping);
            }
        }
    }
    restore();
}

/// Puts this thread's stack of ours in use if no other is. Safe in a signal handler.
pub fn restore() {
    if let Some(ss_sp) = own()
        && exchange(None).ss_flags & SS_DISABLE != 0
    {
        exchange(Some(&stack_t { ss_sp, ss_flags: 0, ss_size: STACK_BYTES }));
    }
}

/// Turns a thread's signal stack into the one that the program would have found.
pub fn disguise(stack: &mut stack_t) {
    if own() == Some(stack.ss_sp) {
        *stack = NONE;
    }
}

fn own() -> Option<*mut c_void> {
    // SAFETY: the key is never deleted.
    let mapping = unsafe { pthread_getspecific((*KEY.get()?)?) };
    (!mapping.is_null()).then(|| mapping.wrapping_byte_add(GUARD_BYTES))
}

fn exchange(stack: Option<&stack_t>) -> stack_t {
    // SAFETY: a description is plain data, and our stack stays mapped while it is in use.
    unsafe {
        let mut old: stack_t = mem::zeroed();
        syscall(SYS_sigaltstack, stack.map_or(ptr::null(), ptr::from_ref), &raw mut old);
        old
    }
}

fn create_key() -> Option<pthread_key_t> {
    unsafe extern "C" fn thread_ends(mapping: *mut c_void) {
        let is_in_use = || exchange(None).ss_sp == mapping.wrapping_byte_add(GUARD_BYTES);
        if is_in_use() {
            exchange(Some(&NONE));
        }
        if !is_in_use() {
            // SAFETY: it is the mapping of `provide`, and no handler runs on it.
            unsafe { munmap(mapping, GUARD_BYTES + STACK_BYTES) };
        }
    }
    let mut key = 0;
    // SAFETY: `key` is writable, and this code is never unloaded.
    (unsafe { pthread_key_create(&mut key, Some(thread_ends)) } == 0).then_some(key)
}
