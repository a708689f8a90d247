//! Completes the capture when a signal ends the process. Particular to x86-64.
//!
//! A handler of ours stands in for the default action of each fatal signal. The program's own
//! handlers stay in charge, and it is never shown one of ours.

use super::signal_stack;
use crate::panics::guarded;
use crate::system::{self, linker::Real};
use crate::{dying, session, worker};
use libc::*;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering::SeqCst};
use std::{mem, ptr};

/// The signals that a thread brings on itself.
const FAULTS: [c_int; 7] = [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS];
/// The other standard signals that end a process by default.
const SENT: [c_int; 14] = [
    SIGHUP, SIGINT, SIGQUIT, SIGUSR1, SIGUSR2, SIGPIPE, SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ,
    SIGVTALRM, SIGPROF, SIGIO, SIGPWR,
];

/// The flag with which the C library marks every action that it has set.
const SA_RESTORER: c_int = 0x0400_0000;

pub static SIGACTION: Real = Real::new(c"sigaction");

static IS_WATCHING: AtomicBool = AtomicBool::new(false);
/// By signal, the flags of the default action that [`end_process`] stands in for.
static FLAGS: [AtomicI32; 32] = [const { AtomicI32::new(0) }; 32];
/// By signal, the program's handler that [`run_handler`] calls.
static HANDLERS: [AtomicUsize; 32] = [const { AtomicUsize::new(0) }; 32];

type Handler = unsafe extern "C-unwind" fn(c_int, *mut siginfo_t, *mut ucontext_t);

/// Puts the handlers in place.
pub fn watch() {
    // The first process of a container ignores the signals that it has no handler for.
    if std::process::id() != 1 && !IS_WATCHING.swap(true, SeqCst) {
        signal_stack::provide();
        FAULTS.into_iter().chain(SENT).for_each(cover);
        // SAFETY: the handler is never unloaded.
        unsafe { pthread_atfork(None, None, Some(uncover_all)) };
    }
}

/// Gives a forked child, which has no capture, the actions that the program has set.
extern "C" fn uncover_all() {
    for signal in FAULTS.into_iter().chain(SENT) {
        let mut action = exchange(signal, None);
        if shown_handler(signal, action.sa_sigaction) != action.sa_sigaction {
            disguise(signal, &mut action);
            exchange(signal, Some(&action));
        }
    }
}

pub fn is_watching() -> bool {
    IS_WATCHING.load(SeqCst) && session::is_owner()
}

/// Runs `work`, and keeps the signals that are sent from outside off this thread meanwhile.
pub fn deferred(work: impl FnOnce()) {
    // SAFETY: the sets are plain data, and the mask is put back.
    unsafe {
        let (mut sent, mut before) = (mem::zeroed(), mem::zeroed());
        // Watchdogs send `SIGABRT`, and `abort` itself unblocks it.
        SENT.iter().chain(&[SIGABRT]).for_each(|&signal| _ = sigaddset(&mut sent, signal));
        pthread_sigmask(SIG_BLOCK, &sent, &mut before);
        system::uncancelled(|| guarded(work));
        pthread_sigmask(SIG_SETMASK, &before, ptr::null_mut());
    }
}

/// Sets a signal's action if one is given, and gives the one that it had.
fn exchange(signal: c_int, action: Option<&sigaction>) -> sigaction {
    type Sigaction = unsafe extern "C" fn(c_int, Option<&sigaction>, &mut sigaction) -> c_int;
    // SAFETY: that is its type. An action is plain data, and its handler is ours or was set before.
    unsafe {
        let mut old = mem::zeroed();
        mem::transmute::<usize, Sigaction>(SIGACTION.address())(signal, action, &mut old);
        old
    }
}

/// Stands in for the signal's present action, if that can end the process unseen.
pub fn cover(signal: c_int) {
    if !(FAULTS.contains(&signal) || SENT.contains(&signal)) || !is_watching() {
        return;
    }
    let mut expected = exchange(signal, None);
    let Some(mut wanted) = stand_in(signal, expected) else { return };
    loop {
        let found = exchange(signal, Some(&wanted));
        if found.sa_sigaction == expected.sa_sigaction {
            return;
        }
        // Another thread has set an action meanwhile, which must not be lost.
        (expected, wanted) = (wanted, stand_in(signal, found).unwrap_or(found));
    }
}

/// The action to set in place of this one, if any. It notes what the program is to be shown.
fn stand_in(signal: c_int, mut action: sigaction) -> Option<sigaction> {
    let (handler, flags) = (action.sa_sigaction, action.sa_flags);
    if handler == SIG_DFL {
        FLAGS[signal as usize].store(flags, SeqCst);
        action.sa_sigaction = address(end_process);
        // Only an overflow needs the signal stack, which may be a small one of the program's.
        let stack = if matches!(signal, SIGSEGV | SIGBUS) { SA_ONSTACK } else { 0 };
        action.sa_flags = SA_SIGINFO | SA_RESTART | stack;
    } else if ![SIG_IGN, address(end_process), address(run_handler)].contains(&handler)
        // The kernel or `abort` goes back to the default action, without a call that we could see.
        && (flags & SA_RESETHAND != 0 || signal == SIGABRT)
    {
        HANDLERS[signal as usize].store(handler, SeqCst);
        action.sa_sigaction = address(run_handler);
    } else {
        return None;
    }
    Some(action)
}

fn address(handler: Handler) -> sighandler_t {
    handler as sighandler_t
}

/// The handler that the program would have found in place of this one.
pub fn shown_handler(signal: c_int, handler: sighandler_t) -> sighandler_t {
    match HANDLERS.get(signal as usize) {
        Some(_) if handler == address(end_process) => SIG_DFL,
        Some(own) if handler == address(run_handler) => own.load(SeqCst),
        _ => handler,
    }
}

/// Turns an action into the one that the program would have found.
pub fn disguise(signal: c_int, action: &mut sigaction) {
    if action.sa_sigaction == address(end_process)
        && let Some(flags) = FLAGS.get(signal as usize)
    {
        action.sa_flags = flags.load(SeqCst);
        action.sa_restorer = action.sa_restorer.filter(|_| action.sa_flags & SA_RESTORER != 0);
    }
    action.sa_sigaction = shown_handler(signal, action.sa_sigaction);
}

/// Stands in for the default action: completes the capture, and has the signal delivered again.
unsafe extern "C-unwind" fn end_process(
    signal: c_int,
    info: *mut siginfo_t,
    context: *mut ucontext_t,
) {
    // SAFETY: sets and actions are plain data. The kernel has passed the two pointers, and its mask
    // in the context is one word long.
    unsafe {
        let mut all = mem::zeroed();
        sigfillset(&mut all);
        pthread_sigmask(SIG_SETMASK, &all, ptr::null_mut());
        system::forbid_cancellation();
        worker::complete_capture(signal as u32);
        exchange(signal, Some(&mem::zeroed()));
        // It comes as this handler returns, so a core dump has its details and the program's
        // registers.
        let (process, thread) = (c_long::from(getpid()), c_long::from(pti_os::thread_id()));
        if syscall(SYS_rt_tgsigqueueinfo, process, thread, c_long::from(signal), info) != 0 {
            raise(signal);
        }
        // The mask that returns could block it, as after `sigsuspend`, or let a handler run first.
        (&raw mut (*context).uc_sigmask).cast::<u64>().write(!(1 << (signal - 1)));
    }
}

/// Runs a handler of the program's after which the default action may follow.
unsafe extern "C-unwind" fn run_handler(
    signal: c_int,
    info: *mut siginfo_t,
    context: *mut ucontext_t,
) {
    let handler = HANDLERS[signal as usize].load(SeqCst);
    cover(signal);
    // SAFETY: the program set it for this signal, and the kernel passes every handler these three.
    // `errno` is this thread's own.
    unsafe {
        mem::transmute::<usize, Handler>(handler)(signal, info, context);
        let error = *__errno_location();
        // `abort` now ends the process. If the signal came from elsewhere, the process goes on.
        if signal == SIGABRT && worker::complete_capture(signal as u32) {
            dying::cancel();
        }
        *__errno_location() = error;
    }
}
