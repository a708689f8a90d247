//! The functions that we hand to the ITT client inside oneCCL.
//!
//! Any number of clients may come and go. We keep the address of each one's domain, and write there
//! only while the client is seen to list it.

#![allow(unsafe_code)]

use crate::clients::publish;
use crate::demand::Views;
use crate::interner::Interner;
use crate::names::Name;
use crate::os::MemoryReader;
use once_cell::race::OnceBox;
use std::ffi::{CStr, c_char, c_int, c_long, c_void};
use std::mem::offset_of;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst, fence};
use std::{iter, ptr};

pub(super) const ONECCL: &CStr = c"oneCCL::API";
/// Marks oneCCL's domain, in a field that ITT leaves to the collector.
const FOLLOWED: c_int = 0x707469;
/// `__itt_metadata_u64`.
const UNSIGNED_64: c_int = 1;

/// The start of `__itt_global`, the state of one ITT client.
#[repr(C)]
pub struct IttGlobal {
    _magic_and_versions: [c_long; 4],
    pub(super) is_initialised: c_long,
    _mutex_state: [c_long; 2],
    pub(super) mutex: crate::os::NativeMutex,
    /// The library that the client has opened as its collector.
    pub(super) collector: *const c_void,
    _error_handler_and_path: [*const c_void; 2],
    functions: *const IttApiInfo,
    _next_and_threads: [*const c_void; 2],
    pub(super) domains: *mut IttDomain,
    _strings: *const c_void,
    pub(super) state: c_int,
}

/// `__itt_api_info`. One with no name ends the list.
#[repr(C)]
struct IttApiInfo {
    name: *const c_char,
    pointer: *mut *const c_void,
    _before_init: *const c_void,
    without_collector: *const c_void,
    _group: c_int,
}

/// `__itt_domain`.
#[repr(C)]
pub(super) struct IttDomain {
    /// While this is 0, the client's macros skip their calls.
    flags: AtomicI32,
    pub(super) name: *const c_char,
    _wide_name: *const c_void,
    mark: c_int,
    _reserved: *const c_void,
    pub(super) next: *mut IttDomain,
}

/// `__itt_string_handle`.
#[repr(C)]
struct IttStringHandle {
    text: *const c_char,
    _unused: [usize; 4],
}

/// `__itt_id`, which is passed by value.
#[repr(C)]
struct IttId([u64; 3]);

/// A handle of our own making.
struct InternedString {
    handle: IttStringHandle,
    name: Name,
}

// SAFETY: the handle points to `name`, and neither ever changes.
unsafe impl Sync for InternedString {}
// SAFETY: as above.
unsafe impl Send for InternedString {}

fn intern(text: &CStr) -> &'static InternedString {
    static TEXTS: Interner<InternedString> = Interner::new();
    let copy = || {
        let name: Name = Box::leak(text.into());
        InternedString { handle: IttStringHandle { text: name.as_ptr(), _unused: [0; 4] }, name }
    };
    TEXTS.get(text, |known| known.name == text, copy)
}

/// One copy of oneCCL, by the addresses of its client and its domain.
struct OneCclCopy {
    client: usize,
    domain: usize,
    next: OnceBox<OneCclCopy>,
}

static FOLLOWED_COPIES: OnceBox<OneCclCopy> = OnceBox::new();

impl OneCclCopy {
    fn add(client: usize, domain: usize) {
        let mut place = &FOLLOWED_COPIES;
        loop {
            let known =
                place.get_or_init(|| Box::new(Self { client, domain, next: OnceBox::new() }));
            if (known.client, known.domain) == (client, domain) {
                return;
            }
            place = &known.next;
        }
    }

    /// Whether the client still holds the domain. It may be unloaded, or free it, without notice.
    fn is_there(&self, memory: &MemoryReader) -> bool {
        const MOST_DOMAINS: usize = 1000;
        let read = |address: usize, offset| memory.words(address.checked_add(offset)?, 1).pop();
        let first = read(self.client, offset_of!(IttGlobal, domains));
        let domains = iter::successors(first, |at| read(*at, offset_of!(IttDomain, next)));
        domains.take(MOST_DOMAINS).any(|domain| domain == self.domain)
            && read(self.domain, offset_of!(IttDomain, mark)).map(|word| word as c_int)
                == Some(FOLLOWED)
    }
}

fn followed_copies() -> impl Iterator<Item = &'static OneCclCopy> {
    iter::successors(FOLLOWED_COPIES.get(), |copy| copy.next.get())
}

/// Whether the client at that address reports oneCCL's tasks to us.
pub(super) fn is_followed(client: usize, memory: &MemoryReader) -> bool {
    followed_copies().any(|copy| copy.client == client && copy.is_there(memory))
}

/// Switches oneCCL's domains on or off, as the view is.
pub(super) fn switch_domains() {
    fence(SeqCst);
    if FOLLOWED_COPIES.get().is_none() {
        return;
    }
    let Some(memory) = MemoryReader::new() else {
        return log::warn!("no file descriptor is free, so oneCCL's tracing was not switched");
    };
    for copy in followed_copies().filter(|copy| copy.is_there(&memory)) {
        // SAFETY: its client has just been seen to hold it.
        follow_view_in(unsafe { &(*ptr::with_exposed_provenance::<IttDomain>(copy.domain)).flags });
    }
}

/// Sets a domain's flags as the view is. A client may come on one thread as the view changes on
/// another, so it checks again.
fn follow_view_in(flags: &AtomicI32) {
    loop {
        let on = Views::COMMUNICATION.is_on();
        flags.store(on.into(), SeqCst);
        fence(SeqCst);
        if on == Views::COMMUNICATION.is_on() {
            return;
        }
    }
}

/// Finds oneCCL's domain among those of a client.
///
/// # Safety
/// As for [`adopt`].
pub(super) unsafe fn oneccl_domain(client: *const IttGlobal) -> Option<*mut IttDomain> {
    let present = |domain: *mut IttDomain| (!domain.is_null()).then_some(domain);
    // SAFETY: the list is the client's own, and it changes it only under its lock.
    unsafe {
        let mut domains = iter::successors(present((*client).domains), |at| present((**at).next));
        domains.find(|domain| text((**domain).name) == Some(ONECCL))
    }
}

/// Fills a client's table with our functions, if it is oneCCL's. Any other library's client is left
/// as if there were no collector, which costs it nothing.
///
/// # Safety
/// `client` must be an `__itt_global` whose lock the caller holds.
pub unsafe fn adopt(client: *const IttGlobal) {
    // SAFETY: the lists are the client's own, and it changes them only under its lock.
    unsafe {
        let oneccl = oneccl_domain(client);
        if let Some(domain) = oneccl {
            (*domain).mark = FOLLOWED;
            OneCclCopy::add(client.addr(), domain.expose_provenance());
            follow_view_in(&(*domain).flags);
        }
        let mut function = (*client).functions;
        while let Some(name) = function.as_ref().and_then(|function| text(function.name)) {
            let ours = oneccl.and_then(|_| our_function(name));
            *(*function).pointer = ours.unwrap_or((*function).without_collector);
            function = function.add(1);
        }
    }
}

fn our_function(name: &CStr) -> Option<*const c_void> {
    Some(match name.to_bytes() {
        b"__itt_task_begin" => task_begin as _,
        b"__itt_task_end" => task_end as _,
        b"__itt_metadata_add" => metadata_add as _,
        b"__itt_string_handle_create" => string_handle_create as _,
        _ => return None,
    })
}

/// A C string, or `None` for null.
///
/// # Safety
/// `pointer` must be null, or a C string that outlives the result.
unsafe fn text<'a>(pointer: *const c_char) -> Option<&'a CStr> {
    // SAFETY: the caller's duty.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) })
}

/// The text of a string handle.
///
/// # Safety
/// As for [`text`].
unsafe fn text_of<'a>(handle: *const IttStringHandle) -> Option<&'a CStr> {
    // SAFETY: the caller's duty.
    unsafe { text(handle.as_ref()?.text) }
}

#[inline(always)]
fn if_followed(domain: Option<&IttDomain>, work: impl FnOnce()) {
    if Views::COMMUNICATION.is_on() && domain.is_some_and(|domain| domain.mark == FOLLOWED) {
        publish::guarded(work);
    }
}

unsafe extern "C" fn string_handle_create(name: *const c_char) -> *const IttStringHandle {
    let mut handle = ptr::null();
    // SAFETY: the client passes null or a C string.
    if let Some(name) = unsafe { text(name) } {
        publish::guarded(|| handle = &intern(name).handle);
    }
    handle
}

unsafe extern "C" fn task_begin(
    domain: Option<&IttDomain>,
    _: IttId,
    _: IttId,
    name: *const IttStringHandle,
) {
    if_followed(domain, || {
        // SAFETY: a handle lives as long as its client. The record gets a copy, which lives longer.
        let name = unsafe { text_of(name) };
        super::begin_task(name.map(|name| &intern(name).name));
    });
}

extern "C" fn task_end(domain: Option<&IttDomain>) {
    if_followed(domain, super::end_task);
}

unsafe extern "C" fn metadata_add(
    domain: Option<&IttDomain>,
    _: IttId,
    key: *const IttStringHandle,
    kind: c_int,
    count: usize,
    values: *const u64,
) {
    if_followed(domain, || {
        // SAFETY: the key is a handle, and `values` holds `count` values of that kind.
        unsafe {
            if (kind, count) == (UNSIGNED_64, 1) && !values.is_null() {
                super::describe_task(text_of(key), values.read_unaligned());
            }
        }
    });
}
