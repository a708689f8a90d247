//! Tells old callers from new ones. PTI's symbols have no versions, so where this library comes
//! first, as it does when preloaded, the dynamic linker binds the calls of 1.x clients to it too.

use pti_os::is_linked_against;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Whether the code at `address` was linked against 1.x alone. Code that opened us by name was not.
pub fn is_new(address: usize) -> bool {
    /// Each is an address, shifted left to make room for its answer. The search takes a lock.
    static KNOWN: [AtomicUsize; 61] = [const { AtomicUsize::new(0) }; 61];
    let slot = &KNOWN[address % KNOWN.len()];
    let mut known = slot.load(Relaxed);
    if known >> 1 != address {
        let needs = |soname| is_linked_against(address, soname);
        // Linking against the wheel records the unversioned name.
        let needs_new = needs(super::SONAME) || needs(c"libpti_view.so");
        known = address << 1 | usize::from(needs_new && !needs(c"libpti_view.so.0"));
        slot.store(known, Relaxed);
    }
    known & 1 == 1
}

/// Exports functions whose bodies serve old callers. New ones get the function of 1.x.
macro_rules! by_caller {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            unsafe extern "C" fn serve(caller: usize, $($argument: $type),*) -> $result {
                if $crate::system::is_new(caller) {
                    // SAFETY: the caller's duty.
                    return unsafe { ($crate::current::current().$name)($($argument),*) };
                }
                $body
            }
            // Puts the return address before the arguments: at most three, all in integer registers.
            std::arch::naked_asm!(
                "mov rcx, rdx",
                "mov rdx, rsi",
                "mov rsi, rdi",
                "mov rdi, [rsp]",
                "jmp {serve}",
                serve = sym serve,
            )
        }
    )*};
}
pub(crate) use by_caller;
