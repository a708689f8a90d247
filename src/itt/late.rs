//! Connects a oneCCL that was initialised before this library.
//!
//! oneCCL asks its ITT client for a domain once, in a static initialiser. If `INTEL_LIBITTNOTIFY64`
//! is not set by then, the client gives up for good, and oneCCL keeps a null domain. We then do what
//! the two would have done: make the domain, fill the client's table, and set oneCCL's variable.

#![allow(unsafe_code)]

use super::collector;
use super::types::{IttDomain, IttGlobal, ONECCL};
use crate::clients::publish;
use crate::environment;
use crate::os::{self, MappedLibrary, MemoryReader};
use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::offset_of;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering::Release};

const WORD: usize = size_of::<usize>();
/// The first word of every `__itt_global`.
const MAGIC: usize = usize::from_ne_bytes([0xED, 0xAB, 0xAB, 0xEC, 0x0D, 0xEE, 0xDA, 0x30]);
/// `__itt_collection_collector_absent`.
const COLLECTOR_ABSENT: c_int = 2;
/// `ccl::profile::itt::domain`. The build for GPUs exports it; that for CPUs has it as a local symbol.
const DOMAIN_VARIABLE: &CStr = c"_ZN3ccl7profile3itt6domainE";

/// Where one copy of oneCCL stands with its collector.
#[derive(PartialEq)]
enum Connection {
    /// It reports to us, or will from its first task.
    Ours,
    OtherTool,
    GaveUp,
}

/// Connects each loaded oneCCL that has given up on finding a collector.
pub fn connect() {
    for_each_copy(|library, client, connection| {
        if connection == Connection::GaveUp {
            // SAFETY: the client was found in this library.
            unsafe { connect_copy(library, client) };
        }
    });
}

/// Whether a oneCCL is loaded whose tasks do not reach us.
pub fn is_any_disconnected() -> bool {
    let mut found = false;
    for_each_copy(|_, _, connection| found |= connection != Connection::Ours);
    found
}

/// Visits each oneCCL in the process, with the address of its ITT client.
fn for_each_copy(mut visit: impl FnMut(&MappedLibrary, usize, Connection)) {
    os::for_each_library_named("libccl", |library| {
        publish::guarded(|| {
            let Some(memory) = MemoryReader::new() else { return };
            let variables = library.variables();
            let start = variables.start.next_multiple_of(WORD);
            let mut pages = (start..variables.end).step_by(4096);
            let found = pages.find_map(|page| {
                let words = memory.words(page, (variables.end - page).min(4096) / WORD);
                Some(page + WORD * words.iter().position(|word| *word == MAGIC)?)
            });
            if let Some(client) = found.filter(|at| at + size_of::<IttGlobal>() <= variables.end) {
                visit(library, client, connection(client, &memory));
            }
        });
    });
}

fn connection(client: usize, memory: &MemoryReader) -> Connection {
    let field = |offset| memory.words(client + offset, 1).pop().unwrap_or(0);
    let has_looked = field(offset_of!(IttGlobal, is_initialised)) != 0
        || field(offset_of!(IttGlobal, state)) as c_int == COLLECTOR_ABSENT;
    if collector::is_followed(client, memory) {
        Connection::Ours
    } else if field(offset_of!(IttGlobal, collector)) != 0 {
        Connection::OtherTool
    } else if has_looked {
        Connection::GaveUp
    } else if environment::has_other_collector() {
        Connection::OtherTool
    } else {
        Connection::Ours
    }
}

/// Connects one copy, or changes nothing and gives `None`.
///
/// # Safety
/// `client` must be the address of the library's `__itt_global`, which has looked for a collector.
unsafe fn connect_copy(library: &MappedLibrary, client: usize) -> Option<()> {
    let variable = library.variable(DOMAIN_VARIABLE, WORD)?;
    let client = ptr::with_exposed_provenance_mut::<IttGlobal>(client);
    // SAFETY: the client made its mutex when it looked, and changes itself only under it. oneCCL
    // writes its variable once, and that was before the client gave up or directly after.
    unsafe {
        os::try_with_mutex(&raw mut (*client).mutex, || {
            if !(*client).collector.is_null() {
                return None;
            }
            let domain = collector::oneccl_domain(client).or_else(|| add_domain(client))?;
            collector::adopt(client);
            (*client).is_initialised = 1;
            AtomicPtr::from_ptr(ptr::with_exposed_provenance_mut(variable)).store(domain, Release);
            Some(())
        })?
    }
}

/// Puts a new domain for oneCCL on the client's list, in memory that the client can free.
///
/// # Safety
/// `client` must be an `__itt_global` whose lock the caller holds.
unsafe fn add_domain(client: *mut IttGlobal) -> Option<*mut IttDomain> {
    unsafe extern "C" {
        fn calloc(count: usize, size: usize) -> *mut c_void;
        fn strdup(text: *const c_char) -> *mut c_char;
    }
    // SAFETY: zeros are a valid domain, and the list is the caller's to change.
    unsafe {
        let domain =
            ptr::NonNull::new(calloc(1, size_of::<IttDomain>()))?.cast::<IttDomain>().as_ptr();
        (*domain).name = ptr::NonNull::new(strdup(ONECCL.as_ptr()))?.as_ptr();
        (*domain).next = (*client).domains;
        (*client).domains = domain;
        Some(domain)
    }
}
