//! The calls that set the actions of signals and their stacks, or start a thread that needs one.
//!
//! Each is passed on unchanged. Its answer is then made to hide what the agent has put in place. All
//! but `pthread_create` may be called in a signal handler.

use super::trampoline::trampoline;
use crate::fatal::signal_stack;
use crate::fatal::signals::{self, SIGACTION};
use crate::panics::guarded;
use crate::system::linker::Real;
use libc::{c_int, sighandler_t, stack_t};
use std::mem::transmute;

static SIGALTSTACK: Real = Real::new(c"sigaltstack");
static PTHREAD_CREATE: Real = Real::new(c"pthread_create");

type Action = libc::sigaction;

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int {
    type Function = unsafe extern "C" fn(c_int, *const Action, *mut Action) -> c_int;
    // SAFETY: that is its type, and these are the program's arguments. A success has filled `old`.
    unsafe {
        let result = transmute::<usize, Function>(SIGACTION.address())(signal, new, old);
        if result == 0 {
            old.as_mut().into_iter().for_each(|old| signals::disguise(signal, old));
            if !new.is_null() {
                signals::cover(signal);
            }
        }
        result
    }
}

macro_rules! setters {
    ($($name:ident $text:literal)*) => {
        $(
            mod $name {
                use crate::system::linker::Real;
                pub(super) static REAL: Real = Real::new($text);
            }

            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name(signal: c_int, new: sighandler_t) -> sighandler_t {
                type Function = unsafe extern "C" fn(c_int, sighandler_t) -> sighandler_t;
                // SAFETY: that is its type, and these are the program's arguments.
                let old = unsafe { transmute::<usize, Function>($name::REAL.address())(signal, new) };
                let old = signals::shown_handler(signal, old);
                signals::cover(signal);
                old
            }
        )*

        /// Looks up the real functions while that is safe.
        pub fn prepare() {
            for real in [&SIGACTION, &SIGALTSTACK, &PTHREAD_CREATE, $(&$name::REAL),*] {
                real.address();
            }
        }
    };
}

// The C library calls none of these through `sigaction`.
setters! {
    signal c"signal"
    bsd_signal c"bsd_signal"
    sysv_signal c"sysv_signal"
    __sysv_signal c"__sysv_signal"
    sigset c"sigset"
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sigaltstack(new: *const stack_t, old: *mut stack_t) -> c_int {
    type Function = unsafe extern "C" fn(*const stack_t, *mut stack_t) -> c_int;
    // SAFETY: that is its type, and these are the program's arguments. A success has filled `old`.
    unsafe {
        let result = transmute::<usize, Function>(SIGALTSTACK.address())(new, old);
        if result == 0 {
            old.as_mut().into_iter().for_each(signal_stack::disguise);
            signal_stack::restore();
        }
        result
    }
}

/// A new thread's function, and its argument.
type Start = [usize; 2];

#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_create(
    thread: usize,
    attributes: usize,
    function: usize,
    argument: usize,
) -> c_int {
    type Function = unsafe extern "C" fn(usize, usize, usize, usize) -> c_int;
    // SAFETY: that is its type, and these are the program's arguments. The box is the new thread's,
    // or ours again if there is none.
    unsafe {
        let create = transmute::<usize, Function>(PTHREAD_CREATE.address());
        if !signals::is_watching() {
            return create(thread, attributes, function, argument);
        }
        let start: *mut Start = Box::into_raw(Box::new([function, argument]));
        let result = create(thread, attributes, begin_thread as *const () as usize, start as usize);
        if result != 0 {
            drop(Box::from_raw(start));
        }
        result
    }
}

trampoline!(begin_thread => |call| {
    // SAFETY: the argument is the box of `pthread_create`.
    let [function, argument] = *unsafe { Box::from_raw(call.arguments[0] as *mut Start) };
    guarded(signal_stack::provide);
    call.arguments[0] = argument;
    function
});
