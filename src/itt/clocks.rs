//! ITT's clock domains: clocks of the program's own, on which it gives the times of `_ex` calls.

#![allow(unsafe_code)]

use crate::os;
use crossbeam_utils::atomic::AtomicCell;
use parking_lot::Mutex;
use std::ffi::c_void;

/// `__itt_clock_info`.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct ClockInfo {
    ticks_per_second: u64,
    /// The clock's present reading.
    ticks: u64,
}

pub type ReadClock = unsafe extern "C" fn(*mut ClockInfo, *mut c_void);

/// Begins as `__itt_clock_domain` does.
#[repr(C)]
pub struct ClockDomain {
    first: ClockInfo,
    read: ReadClock,
    data: usize,
    _unused: [usize; 3],
    /// The last reading, and our time then.
    last: AtomicCell<(ClockInfo, u64)>,
}

static ALL: Mutex<Vec<&'static ClockDomain>> = Mutex::new(Vec::new());

impl ClockDomain {
    /// # Safety
    /// `read` must stay callable with `data`.
    pub unsafe fn create(read: ReadClock, data: *mut c_void) -> &'static Self {
        let (first, data, last) =
            (ClockInfo::default(), data.expose_provenance(), Default::default());
        let clock = Box::leak(Box::new(Self { first, read, data, _unused: [0; 3], last }));
        clock.compare();
        clock.first = clock.last.load().0;
        ALL.lock().push(clock);
        clock
    }

    pub fn compare_all() {
        let all = ALL.lock().clone();
        all.into_iter().for_each(Self::compare);
    }

    fn compare(&self) {
        let mut info = ClockInfo::default();
        // SAFETY: promised to `create`.
        unsafe { (self.read)(&mut info, std::ptr::with_exposed_provenance_mut(self.data)) };
        self.last.store((info, os::now()));
    }

    /// Our time at a reading of the clock. It is never in the future.
    pub fn time_of(&self, ticks: u64) -> Option<u64> {
        let (info, then) = self.last.load();
        let since = (i128::from(ticks) - i128::from(info.ticks)) * 1_000_000_000;
        let time = i128::from(then) + since.checked_div(info.ticks_per_second.into())?;
        Some(time.clamp(1, os::now().into()) as u64)
    }
}
