//! The table through which the Unified Runtime calls the XPTI dispatcher, known as its *proxy*.
//! Where we are the only subscriber, we replace three of its entries.
//!
//! Up to 2025.3 the runtime makes an event for each call. We have no use for it, and the dispatcher
//! never frees it. The other two entries take a lock and several look-ups for each notification.

#![allow(unsafe_code)]

use super::subscription::{self, CallData, HasListener};
use crate::os::{self, MemoryReader, names};
use once_cell::race::OnceBox;
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

const WORD: usize = size_of::<usize>();
/// Bounds in words, a few times what 2026.2 needs.
const LONGEST_OWNER: usize = 32;
const LONGEST_TABLE: usize = 256;

/// The libraries that can hold the Unified Runtime, with an export of each. In 2026.2 it is part of SYCL's.
const HOLDERS: [(&str, &[u8]); 2] = [
    (names::UNIFIED_RUNTIME_PREFIX, b"urLoaderInit"),
    (names::SYCL_PREFIX, names::CODE_LOCATION_QUERY),
];

type Event = *const c_void;
type MakeEvent = unsafe extern "C" fn(*const c_char, *mut c_void, u16, u32, *mut u64) -> Event;
type Notify = unsafe extern "C" fn(u8, u16, Event, Event, u64, *const CallData) -> i32;

/// The dispatcher's own functions, which get whatever is not about the runtime's calls.
struct Originals {
    make_event: MakeEvent,
    has_listener: HasListener,
    notify: Notify,
}

static ORIGINALS: OnceBox<Originals> = OnceBox::new();
/// The id of the stream of calls. No stream has the first value.
static CALLS: AtomicU16 = AtomicU16::new(u16::MAX);

pub fn stream_of_calls_is(id: u8) {
    CALLS.store(id.into(), Relaxed);
}

/// A table that is not found stays as it is, and the dispatcher then notifies us.
pub fn replace_entries(dispatcher: &libloading::Library) -> Option<()> {
    // SAFETY: the signatures are XPTI's, and the dispatcher is kept loaded.
    let find = || unsafe {
        Ok::<_, libloading::Error>(Box::new(Originals {
            make_event: *dispatcher.get(b"xptiMakeEvent")?,
            has_listener: *dispatcher.get(b"xptiCheckTraceEnabled")?,
            notify: *dispatcher.get(b"xptiNotifySubscribers")?,
        }))
    };
    let originals = ORIGINALS.get_or_try_init(find).ok()?;
    let changes = [
        (originals.make_event as usize, make_event as MakeEvent as usize),
        (originals.has_listener as usize, has_listener as HasListener as usize),
        (originals.notify as usize, notify as Notify as usize),
    ];
    for (prefix, export) in HOLDERS {
        for library in os::loaded_libraries_named(prefix) {
            // SAFETY: only the function's address is used.
            let Ok(export) = (unsafe { library.get::<*const c_void>(export) }) else {
                continue;
            };
            let entries = find_entries(export.addr(), changes.map(|(original, _)| original));
            log::info!("{prefix}'s entries for XPTI are at {entries:x?}");
            for (address, (original, ours)) in entries.into_iter().flatten().zip(changes) {
                // SAFETY: it is an entry of this type, which the runtime only reads.
                unsafe { os::replace_word(address, original, ours) };
            }
        }
    }
    Some(())
}

/// One of the library's variables points to an object that holds the table as a `std::vector`.
fn find_entries(in_library: usize, functions: [usize; 3]) -> Option<Vec<usize>> {
    let (memory, variables) = (MemoryReader::new()?, os::variables_of_library(in_library)?);
    let in_vector = |vector: &[usize]| {
        let [begin, end, end_of_room] = *vector else { return None };
        let length = end.checked_sub(begin)? / WORD;
        let is_vector = end <= end_of_room && vector.iter().all(|pointer| pointer % WORD == 0);
        let table = (is_vector && length <= LONGEST_TABLE).then(|| memory.words(begin, length))?;
        let index = |function| table.iter().position(|entry| entry == function);
        functions.iter().map(|function| Some(begin + index(function)? * WORD)).collect()
    };
    let values = memory.words(variables.start.next_multiple_of(WORD), variables.len() / WORD);
    let mut pointers = values.into_iter().filter(|value| *value != 0 && value % WORD == 0);
    pointers.find_map(|owner| memory.words(owner, LONGEST_OWNER).windows(3).find_map(in_vector))
}

/// Gives no event for a call. The runtime only passes it on to its listeners.
unsafe extern "C" fn make_event(
    name: *const c_char,
    payload: *mut c_void,
    kind: u16,
    activity: u32,
    instance: *mut u64,
) -> Event {
    // SAFETY: the name is null or a C string, and the arguments are a caller's for that function.
    unsafe {
        match ORIGINALS.get() {
            Some(originals)
                if name.is_null() || CStr::from_ptr(name) != c"Unified Runtime call" =>
            {
                (originals.make_event)(name, payload, kind, activity, instance)
            }
            _ => ptr::null(),
        }
    }
}

/// Whether a stream has a listener. Only that of the calls can have one.
extern "C" fn has_listener(stream: u16, _trace_point: u16) -> bool {
    // An id has 8 bits. Some releases pass only those, and the others are then undefined on Windows.
    u16::from(stream as u8) == CALLS.load(Relaxed) && subscription::wants_calls()
}

unsafe extern "C" fn notify(
    stream: u8,
    trace_point: u16,
    parent: Event,
    event: Event,
    instance: u64,
    data: *const CallData,
) -> i32 {
    const SUCCESS: i32 = 0;
    let is_call = u16::from(stream) == CALLS.load(Relaxed);
    // SAFETY: the arguments are those of a notification.
    unsafe {
        match (trace_point, ORIGINALS.get()) {
            (subscription::CALL_BEGIN, _) if is_call => {
                subscription::call_begins(trace_point, parent, event, instance, data)
            }
            (subscription::CALL_END, _) if is_call => {
                subscription::call_ends(trace_point, parent, event, instance, data)
            }
            (_, Some(it)) => {
                return (it.notify)(stream, trace_point, parent, event, instance, data);
            }
            (_, None) => {}
        }
    }
    SUCCESS
}
