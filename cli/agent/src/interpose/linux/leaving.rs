//! The ways out of a program. Each first completes the capture.
//!
//! Some may be called in a signal handler or after `vfork`, so nothing here allocates or locks.

use super::trampoline::trampoline;
use crate::worker;

/// Runs after the program's static destructors, which may still use the GPU.
#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = worker::finish;

macro_rules! ways_out {
    ($($name:ident $text:literal)*) => {
        $(
            mod $name {
                use crate::system::linker::Real;
                pub(super) static REAL: Real = Real::new($text);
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
