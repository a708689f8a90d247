//! The ways out of a program that run no exit handlers. Each first completes the capture.
//!
//! They may be called in a signal handler or after `vfork`, so nothing here allocates or locks.

use super::{linker, trampoline};
use crate::worker;
use std::ffi::CStr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

struct Real {
    name: &'static CStr,
    address: AtomicUsize,
}

impl Real {
    fn address(&self) -> usize {
        if self.address.load(Relaxed) == 0 {
            self.address.store(linker::next(self.name), Relaxed);
        }
        self.address.load(Relaxed)
    }
}

macro_rules! ways_out {
    ($($name:ident $text:literal)*) => {
        $(
            mod $name {
                pub(super) static REAL: super::Real =
                    super::Real { name: $text, address: super::AtomicUsize::new(0) };
            }
            trampoline!(#[unsafe(no_mangle)] $name => |_| {
                worker::finish();
                $name::REAL.address()
            });
        )*

        /// Looks up the real functions while that is safe.
        pub fn prepare() {
            $($name::REAL.address();)*
        }
    };
}

// The C library calls none of these through another that we could replace.
ways_out! {
    _exit c"_exit"
    _Exit c"_Exit"
    execl c"execl"
    execle c"execle"
    execlp c"execlp"
    execv c"execv"
    execve c"execve"
    execvp c"execvp"
    execvpe c"execvpe"
    fexecve c"fexecve"
}
