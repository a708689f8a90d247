//! The line of the program from which a thread has called SYCL. The runtime keeps it for its own
//! use, in a `tls_code_loc_t`.

#![allow(unsafe_code)]

use crate::interner::Interner;
use crate::os::{self, names};
use crate::pipeline::event::Source;
use once_cell::race::OnceBox;
use std::ffi::{CStr, c_char};
use std::mem;

/// The start of `code_location`. Some builds give the line 64 bits.
#[repr(C)]
struct Location {
    file: *const c_char,
    _function: *const c_char,
    line: u32,
}

/// Room for a `tls_code_loc_t`, which has two words at most.
type LocationHolder = [usize; 8];

/// One copy of the SYCL runtime. A process may hold several releases.
struct SyclRuntime {
    construct: unsafe extern "C" fn(&mut LocationHolder),
    query: unsafe extern "C" fn(&mut LocationHolder) -> *const Location,
    next: OnceBox<SyclRuntime>,
}

static RUNTIMES: OnceBox<SyclRuntime> = OnceBox::new();

/// Notes the runtimes that are loaded. Call it as one starts.
pub fn find_runtimes() {
    for library in os::loaded_libraries_named(names::SYCL_PREFIX) {
        // SAFETY: the signatures are the runtime's, and the library is kept loaded.
        let (Ok(construct), Ok(query)) = (unsafe {
            let construct = library.get(names::CODE_LOCATION_NEW);
            let query = library.get(names::CODE_LOCATION_QUERY);
            (construct.map(|found| *found), query.map(|found| *found))
        }) else {
            continue;
        };
        mem::forget(library);
        let mut place = &RUNTIMES;
        loop {
            let new = || Box::new(SyclRuntime { construct, query, next: OnceBox::new() });
            let known = place.get_or_init(new);
            if std::ptr::fn_addr_eq(known.query, query) {
                break;
            }
            place = &known.next;
        }
    }
}

/// The line that made this thread's SYCL call. It is `None` outside such a call, and in a program
/// that was compiled with `NDEBUG`.
#[inline]
pub fn current() -> Option<&'static Source> {
    std::iter::successors(RUNTIMES.get(), |runtime| runtime.next.get())
        .find_map(SyclRuntime::source)
}

impl SyclRuntime {
    #[inline]
    fn source(&self) -> Option<&'static Source> {
        static SOURCES: Interner<Source> = Interner::new();
        let mut reader = LocationHolder::default();
        // SAFETY: the location is this thread's own, and its file outlives the SYCL call around us.
        // The reader owns nothing. It is not destroyed, since that may clear the location.
        let (file, line) = unsafe {
            (self.construct)(&mut reader);
            let Location { file, line, .. } = *(self.query)(&mut reader).as_ref()?;
            ((!file.is_null()).then(|| CStr::from_ptr(file))?, line)
        };
        let matches = |source: &Source| source.line == line && source.file == file;
        let copy = || Source { file: Box::leak(file.into()), line };
        // Comparing a path is quick, and hashing one is not.
        (!file.is_empty()).then(|| SOURCES.get((line, file.count_bytes()), matches, copy))
    }
}
