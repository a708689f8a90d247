//! Keeping the Unified Runtime from making an XPTI event for each call.
//!
//! Up to 2025.3 it makes one whenever its calls have a listener, and the dispatcher never frees it:
//! 600 bytes for a submit, and most of the time that tracing adds. We have no use for these events.
//! The runtime calls the dispatcher through a table of its own, so we replace that one entry.

#![allow(unsafe_code)]

use crate::os::{self, MemoryReader};
use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::{mem, ptr};

const WORD: usize = size_of::<usize>();
/// Bounds in words, a few times what 2025.3 needs.
const LONGEST_OWNER: usize = 32;
const LONGEST_TABLE: usize = 256;

/// `xptiMakeEvent`.
pub type MakeEvent =
    unsafe extern "C" fn(*const c_char, *mut c_void, u16, u32, *mut u64) -> *mut c_void;

static MAKE_EVENT: AtomicUsize = AtomicUsize::new(0);

/// Call only if no other subscriber could want the events. `neighbour` is the address of any other
/// function of the dispatcher that the table holds. A table that is not found stays as it is.
pub fn suppress(make_event: MakeEvent, neighbour: usize) {
    let (original, ours) = (make_event as usize, make_other_events as MakeEvent as usize);
    MAKE_EVENT.store(original, Release);
    for library in os::loaded_libraries_named("libur_loader") {
        // SAFETY: only the function's address is used.
        let export = unsafe { library.get::<*const c_void>(b"urLoaderInit") };
        let entry = export.ok().and_then(|export| find_entry(export.addr(), original, neighbour));
        log::info!("the runtime's entry for xptiMakeEvent is at {entry:x?}");
        if let Some(address) = entry {
            // SAFETY: it is an entry of this type, which the runtime only reads and never frees.
            let entry = unsafe { AtomicUsize::from_ptr(ptr::with_exposed_provenance_mut(address)) };
            let _ = entry.compare_exchange(original, ours, AcqRel, Acquire);
        }
    }
}

/// One of the library's variables points to an object that holds the table as a `std::vector`.
fn find_entry(in_library: usize, function: usize, neighbour: usize) -> Option<usize> {
    let (memory, variables) = (MemoryReader::new()?, os::variables_of_library(in_library)?);
    let in_vector = |vector: &[usize]| {
        let [begin, end, end_of_room] = *vector else { return None };
        let length = end.checked_sub(begin)? / WORD;
        let is_vector = end <= end_of_room && vector.iter().all(|pointer| pointer % WORD == 0);
        let table = (is_vector && length <= LONGEST_TABLE).then(|| memory.words(begin, length))?;
        let index = table.iter().position(|entry| *entry == function)?;
        table.contains(&neighbour).then_some(begin + index * WORD)
    };
    let values = memory.words(variables.start.next_multiple_of(WORD), variables.len() / WORD);
    let mut pointers = values.into_iter().filter(|value| *value != 0 && value % WORD == 0);
    pointers.find_map(|owner| memory.words(owner, LONGEST_OWNER).windows(3).find_map(in_vector))
}

/// Gives no event for a call. The runtime only passes it on to its listeners.
unsafe extern "C" fn make_other_events(
    name: *const c_char,
    payload: *mut c_void,
    kind: u16,
    activity: u32,
    instance: *mut u64,
) -> *mut c_void {
    // SAFETY: the name is null or a C string, and the arguments are a caller's for that function.
    unsafe {
        if !name.is_null() && CStr::from_ptr(name) == c"Unified Runtime call" {
            return ptr::null_mut();
        }
        let make_event = mem::transmute::<usize, MakeEvent>(MAKE_EVENT.load(Acquire));
        make_event(name, payload, kind, activity, instance)
    }
}
