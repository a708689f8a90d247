//! The 0.x front, `libpti_view.so.0` or `pti_view-0.dll`, for programs built against PTI 0.13 to 0.17.
//!
//! It defines the functions that differ from 1.x. All others are those of the 1.x library, so old and
//! new clients share one tracer.

#![allow(non_snake_case)]

mod current;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

use current::current;
use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};
use system::by_caller;

type Code = u32;
type Handle = *mut c_void;

const PTI_ERROR_INTERNAL: Code = 200;

#[repr(C)]
struct Version([u32; 3]);

/// `pti_metrics_group_collection_params_t`, whose window had 32 bits before 1.0.
#[repr(C)]
struct Collection<Window> {
    size: usize,
    group: Handle,
    interval: u32,
    window: Window,
}

by_caller! {
    fn ptiVersion() -> Version {
        Version([0, 17, 0])
    }

    fn ptiVersionString() -> *const c_char {
        c"0.17.0".as_ptr()
    }

    fn ptiViewMemoryTypeToString(kind: u32) -> *const c_char {
        const LABELS: [&CStr; 4] = [c"MEMORY(Unknown)", c"HOST", c"DEVICE", c"SHARED"];
        LABELS.get(kind as usize).unwrap_or(&c"INVALID").as_ptr()
    }

    fn ptiViewOverheadKindToString(kind: u32) -> *const c_char {
        const TIME: u32 = 5;
        match kind {
            TIME => c"BUFFER_TIME".as_ptr(),
            // SAFETY: it takes any number.
            _ => unsafe { (current().ptiViewOverheadKindToString)(kind) },
        }
    }

    fn ptiViewGetNextRecord(buffer: *mut u8, valid_bytes: usize, record: *mut *mut u8) -> Code {
        const PTIX_RECORD_LAYOUT_0_17: u32 = 1;
        // SAFETY: the caller's duty.
        let step = |next: current::NextRecord| unsafe { next(PTIX_RECORD_LAYOUT_0_17, buffer, valid_bytes, record) };
        current().ptixViewGetNextRecord.map_or(PTI_ERROR_INTERNAL, step)
    }

    fn ptiMetricsConfigureCollection(device: Handle, groups: *const c_void, count: u32) -> Code {
        let widen = |&Collection::<u32> { group, interval, window, .. }| {
            Collection::<u64> { size: size_of::<Collection<u64>>(), group, interval, window: window.into() }
        };
        let widened = (!groups.is_null()).then(|| {
            // SAFETY: the array is as long as the count says.
            let old = unsafe { slice::from_raw_parts(groups.cast(), count as usize) };
            old.iter().map(widen).collect::<Vec<_>>()
        });
        let groups = widened.as_ref().map_or(ptr::null(), |groups| groups.as_ptr().cast());
        // SAFETY: the array is still null, or that long.
        unsafe { (current().ptiMetricsConfigureCollection)(device, groups, count) }
    }
}

/// The records' layout is for the code that reads them, so the callback tells who the client is.
#[unsafe(no_mangle)]
unsafe extern "C" fn ptiViewSetCallbacks(request: *const c_void, complete: *const c_void) -> Code {
    let set = match system::is_new(complete.addr()) {
        true => Some(current().ptiViewSetCallbacks),
        false => current().ptixCompatSetCallbacks,
    };
    // SAFETY: the caller's duty.
    set.map_or(PTI_ERROR_INTERNAL, |set| unsafe { set(request, complete) })
}
