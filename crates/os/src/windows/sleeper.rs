//! The sleep of one of our threads, which others can end.
//!
//! An ordinary timeout lasts until the system's next tick, which comes every 15.6 ms. A driver's
//! buffer of samples can fill up sooner, so this uses a high-resolution timer.

use super::thread_count::program_thread;
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::ptr::null;
use std::time::Duration;
use windows_sys::Win32::Foundation::WAIT_OBJECT_0;
use windows_sys::Win32::System::Threading::*;

pub struct Sleeper {
    wake_up: Option<OwnedHandle>,
    /// Windows has such timers since its release 1803.
    timer: Option<OwnedHandle>,
}

impl Sleeper {
    pub fn for_this_thread() -> Self {
        let precise = CREATE_WAITABLE_TIMER_HIGH_RESOLUTION;
        // SAFETY: each handle is null, or new and ours to close.
        unsafe {
            let owned = |handle| HandleOrNull::from_raw_handle(handle).try_into().ok();
            let timer = owned(CreateWaitableTimerExW(null(), null(), precise, TIMER_ALL_ACCESS));
            Self { wake_up: owned(CreateEventW(null(), 0, 0, null())), timer }
        }
    }

    /// Ends the thread's present sleep, or else its next. Never waits.
    pub fn wake(&self) {
        // SAFETY: the handle is open.
        self.wake_up.as_ref().map(|event| unsafe { SetEvent(event.as_raw_handle()) });
    }

    /// Sleeps until it is woken, or for that long. It may end sooner. Only its own thread may call this.
    pub fn sleep(&self, time: Option<Duration>) {
        let Some(wake_up) = self.wake_up.as_ref().map(AsRawHandle::as_raw_handle) else {
            // Nothing can wake it, so it looks for work often.
            return std::thread::sleep(Duration::from_millis(1));
        };
        // SAFETY: the handles are open. A negative time counts from now, in units of 100 ns.
        unsafe {
            if let Some((time, timer)) =
                time.zip(self.timer.as_ref().map(AsRawHandle::as_raw_handle))
                && SetWaitableTimer(
                    timer,
                    &-(time.as_nanos().div_ceil(100) as i64),
                    0,
                    None,
                    null(),
                    0,
                ) != 0
            {
                WaitForMultipleObjects(2, [wake_up, timer].as_ptr(), 0, INFINITE);
            } else if let Some(thread) = time.is_none().then(program_thread).flatten() {
                // It may be the program's last, and be killed. The pause keeps a caller from spinning.
                let both = [wake_up, thread.as_raw_handle()];
                if WaitForMultipleObjects(2, both.as_ptr(), 0, INFINITE) != WAIT_OBJECT_0 {
                    WaitForSingleObject(wake_up, 10);
                }
            } else {
                let milliseconds = time.map(|time| time.as_micros().div_ceil(1000) as u32);
                WaitForSingleObject(wake_up, milliseconds.unwrap_or(INFINITE));
            }
        }
    }
}
