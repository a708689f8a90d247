//! Runs deep recursion on a stack of its own. A program's thread has 1 MiB by default, of which any
//! part may be in use, and another thread cannot be waited for under the loader lock.

use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use windows_sys::Win32::System::Threading::*;

/// Keeps the floating-point state apart for each fiber.
const FLOAT_SWITCH: u32 = 1;

/// Runs `work` on a fiber with that much stack. Gives `None` if it panics, or no fiber can be made.
pub fn with_stack<R>(bytes: usize, work: impl FnOnce() -> R) -> Option<R> {
    type Start<'a> = (&'a mut dyn FnMut(), *mut c_void);
    unsafe extern "system" fn begin(start: *mut c_void) {
        // SAFETY: it is the pair from below, whose fiber is waiting for this one.
        unsafe {
            let (run, caller) = &mut *start.cast::<Start>();
            run();
            SwitchToFiber(*caller);
        }
    }
    let (mut work, mut result) = (Some(work), None);
    let mut run =
        || result = work.take().and_then(|work| catch_unwind(AssertUnwindSafe(work)).ok());
    // SAFETY: the new fiber switches back before it is deleted, and the thread is left as it was.
    unsafe {
        let was_fiber = IsThreadAFiber() != 0;
        let caller = if was_fiber {
            current_fiber()
        } else {
            ConvertThreadToFiberEx(ptr::null(), FLOAT_SWITCH)
        };
        if caller.is_null() {
            return None;
        }
        let mut start: Start = (&mut run, caller);
        let fiber = CreateFiberEx(0, bytes, FLOAT_SWITCH, Some(begin), (&raw mut start).cast());
        if !fiber.is_null() {
            SwitchToFiber(fiber);
            DeleteFiber(fiber);
        }
        if !was_fiber {
            ConvertFiberToThread();
        }
    }
    result
}

/// `GetCurrentFiber`, which is a macro of the system's headers.
fn current_fiber() -> *mut c_void {
    let fiber;
    // SAFETY: it reads `NT_TIB.FiberData` of this thread.
    unsafe { std::arch::asm!("mov {}, gs:[0x20]", out(reg) fiber, options(nostack, readonly)) };
    fiber
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_serves_a_thread_and_a_fiber_and_leaves_each_as_it_was() {
        // SAFETY: takes no arguments.
        let is_fiber = || unsafe { IsThreadAFiber() } != 0;
        let inner = || (with_stack(1 << 20, || 7), is_fiber());
        assert_eq!((with_stack(1 << 20, inner), is_fiber()), (Some((Some(7), true)), false));
    }
}
