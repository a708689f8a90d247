//! The sleep of one of our threads, which others can end.

use std::thread::{self, Thread};
use std::time::Duration;

pub struct Sleeper(Thread);

impl Sleeper {
    pub fn for_this_thread() -> Self {
        Self(thread::current())
    }

    /// Ends the thread's present sleep, or else its next. Never waits.
    pub fn wake(&self) {
        self.0.unpark();
    }

    /// Sleeps until it is woken, or for that long. Only its own thread may call this.
    pub fn sleep(&self, time: Option<Duration>) {
        time.map_or_else(thread::park, thread::park_timeout);
    }
}
