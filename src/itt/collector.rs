//! Hands our functions to ITT clients, and switches the domain of each copy of oneCCL.
//!
//! Any number of clients may come and go. We keep the address of each oneCCL's domain, and write there
//! only while its client is seen to list it.

#![allow(unsafe_code)]

use super::functions;
use super::types::{FOLLOWED, IttDomain, IttGlobal, ONECCL, text};
use crate::clients::ranges;
use crate::demand::Views;
use crate::os::MemoryReader;
use once_cell::race::OnceBox;
use std::ffi::c_int;
use std::mem::offset_of;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst, fence};
use std::{iter, ptr};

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

/// Switches oneCCL's domains on or off, as they are wanted.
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

/// Switches a domain on if the view is on or ranges are followed. A client may come on one thread as
/// that changes on another, so it checks again.
fn follow_view_in(flags: &AtomicI32) {
    let is_wanted = || Views::COMMUNICATION.is_on() || ranges::are_followed();
    loop {
        let on = is_wanted();
        flags.store(on.into(), SeqCst);
        fence(SeqCst);
        if on == is_wanted() {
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

/// Fills a client's table with our functions. The others stay as if there were no collector.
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
            let ours = functions::by_name(name, oneccl.is_some());
            *(*function).pointer = ours.unwrap_or((*function).without_collector);
            function = function.add(1);
        }
    }
}
