//! The functions that we hand to ITT clients. Each trusts its arguments to be what ITT declares.

#![allow(unsafe_code)]

use super::clocks::{ClockDomain, ReadClock};
use super::collectives;
use super::types::*;
use crate::abi::ptix_control_event::{self, *};
use crate::clients::control::Subscribers;
use crate::clients::publish::guarded;
use crate::clients::ranges::{self, Key, Title};
use crate::demand::Views;
use crate::interner::Interner;
use crate::labels::Label;
use crate::names;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

/// `__itt_metadata_u64`.
const UNSIGNED_64: c_int = 1;

type Domain<'a> = Option<&'a IttDomain>;
type Handle = *const IttStringHandle;
type Clock<'a> = Option<&'a ClockDomain>;

/// Our function of that name. Others get no `__itt_metadata_add`, for which OpenMP would do more work.
pub fn by_name(name: &CStr, is_for_oneccl: bool) -> Option<*const c_void> {
    Some(match name.to_bytes().strip_prefix(b"__itt_")? {
        b"metadata_add" if is_for_oneccl => metadata_add as _,
        b"string_handle_create" if is_for_oneccl => oneccl_string_handle_create as _,
        b"string_handle_create" => string_handle_create as _,
        b"domain_create" => domain_create as _,
        b"clock_domain_create" => clock_domain_create as _,
        b"clock_domain_reset" => clock_domain_reset as _,
        b"task_begin" => task_begin as _,
        b"task_begin_ex" => task_begin_ex as _,
        b"task_begin_fn" => task_begin_fn as _,
        b"task_begin_fn_ex" => task_begin_fn_ex as _,
        b"task_end" => task_end as _,
        b"task_end_ex" => task_end_ex as _,
        b"task_begin_overlapped" => task_begin_overlapped as _,
        b"task_begin_overlapped_ex" => task_begin_overlapped_ex as _,
        b"task_end_overlapped" => task_end_overlapped as _,
        b"task_end_overlapped_ex" => task_end_overlapped_ex as _,
        b"marker" => marker as _,
        b"marker_ex" => marker_ex as _,
        b"event_create" => event_create as _,
        b"event_start" => event_start as _,
        b"event_end" => event_end as _,
        b"pause" | b"pause_scoped" => pause as _,
        b"resume" | b"resume_scoped" => resume as _,
        b"detach" => detach as _,
        _ => return None,
    })
}

/// What `make` gives, or the default if it panics.
fn made<T: Default>(make: impl FnOnce() -> T) -> T {
    let mut result = T::default();
    guarded(|| result = make());
    result
}

unsafe extern "C" fn domain_create(name: *const c_char) -> Domain<'static> {
    // SAFETY: the client passes null or a C string.
    made(|| Some(IttDomain::named(Label::of(unsafe { text(name) }?))))
}

unsafe extern "C" fn string_handle_create(name: *const c_char) -> Option<&'static IttStringHandle> {
    // SAFETY: the client passes null or a C string.
    made(|| Some(IttStringHandle::named(Label::of(unsafe { text(name) }?))))
}

unsafe extern "C" fn oneccl_string_handle_create(
    name: *const c_char,
) -> Option<&'static IttStringHandle> {
    // SAFETY: the client passes null or a C string.
    made(|| Some(IttStringHandle::named(Label::exempt(unsafe { text(name) }?))))
}

unsafe extern "C" fn clock_domain_create(
    read: Option<ReadClock>,
    data: *mut c_void,
) -> Clock<'static> {
    // SAFETY: ITT asks that of the program.
    made(|| Some(unsafe { ClockDomain::create(read?, data) }))
}

extern "C" fn clock_domain_reset() {
    guarded(ClockDomain::compare_all);
}

/// Runs `work` with the domain's label, if ranges are followed.
///
/// # Safety
/// The domain's name must be null or a C string.
#[inline(always)]
unsafe fn in_domain(domain: Domain, work: impl FnOnce(&'static Label)) {
    if let Some(domain) = domain.filter(|_| ranges::are_followed()) {
        // SAFETY: the caller's duty.
        guarded(|| work(Label::of(unsafe { text(domain.name) }.unwrap_or_default())));
    }
}

#[inline(always)]
fn if_collective(domain: Domain, work: impl FnOnce()) {
    if Views::COMMUNICATION.is_on() && domain.is_some_and(|domain| domain.mark == FOLLOWED) {
        guarded(work);
    }
}

/// # Safety
/// `name` must be null or a handle.
unsafe fn title(domain: &'static Label, name: Handle) -> Title {
    // SAFETY: the caller's duty. The label is a copy, which outlives the handle's client.
    Title { domain, name: Label::of(unsafe { text_of(name) }.unwrap_or(c"<unnamed>")) }
}

fn address(label: &Label) -> usize {
    ptr::from_ref(label).addr()
}

fn task(domain: &Label) -> Key {
    Key::Task { domain: address(domain) }
}

fn overlapped(domain: &Label, IttId(id): IttId) -> Key {
    Key::Overlapped { domain: address(domain), id }
}

/// `None` stands for the time of the call.
fn time(clock: Clock, ticks: u64) -> Option<u64> {
    clock?.time_of(ticks)
}

unsafe extern "C" fn task_begin(domain: Domain, id: IttId, parent: IttId, name: Handle) {
    // SAFETY: the client passes a domain and a handle.
    unsafe {
        task_begin_ex(domain, None, 0, id, parent, name);
        if_collective(domain, || collectives::begin(text_of(name).map(Label::exempt)));
    }
}

unsafe extern "C" fn task_begin_ex(
    domain: Domain,
    clock: Clock,
    ticks: u64,
    _: IttId,
    _: IttId,
    name: Handle,
) {
    // SAFETY: the client passes a domain and a handle.
    unsafe {
        in_domain(domain, |it| ranges::begin(task(it), || title(it, name), time(clock, ticks)))
    }
}

unsafe extern "C" fn task_begin_fn(domain: Domain, id: IttId, parent: IttId, function: usize) {
    // SAFETY: the client passes a domain.
    unsafe { task_begin_fn_ex(domain, None, 0, id, parent, function) }
}

unsafe extern "C" fn task_begin_fn_ex(
    domain: Domain,
    clock: Clock,
    ticks: u64,
    _: IttId,
    _: IttId,
    function: usize,
) {
    let begin = |domain| {
        let title = || Title { domain, name: function_label(function) };
        ranges::begin(task(domain), title, time(clock, ticks))
    };
    // SAFETY: the client passes a domain.
    unsafe { in_domain(domain, begin) }
}

/// The name under which the function is exported, or else its address.
fn function_label(function: usize) -> &'static Label {
    unsafe extern "C" {
        /// Gives the file's name and address, and the nearest symbol's name and address.
        fn dladdr(address: usize, info: &mut [*const c_char; 4]) -> c_int;
    }
    let mut info = [ptr::null(); 4];
    // SAFETY: the array has the layout of `Dl_info`, and the name lives as long as the function.
    let symbol = unsafe {
        let is_exported = dladdr(function, &mut info) != 0 && info[3].addr() == function;
        text(info[2]).filter(|_| is_exported)
    };
    match symbol {
        Some(symbol) => Label::of(names::of_kernel(symbol)),
        None => Label::of(&CString::new(format!("{function:#x}")).unwrap_or_default()),
    }
}

unsafe extern "C" fn task_end(domain: Domain) {
    let mut collective = None;
    if_collective(domain, || collective = collectives::end());
    // SAFETY: the client passes a domain.
    unsafe { task_end_ex(domain, None, 0) };
    collective.inspect(|collective| guarded(|| collectives::report(collective)));
}

unsafe extern "C" fn task_end_ex(domain: Domain, clock: Clock, ticks: u64) {
    // SAFETY: the client passes a domain.
    unsafe { in_domain(domain, |it| ranges::end(task(it), time(clock, ticks))) }
}

unsafe extern "C" fn task_begin_overlapped(domain: Domain, id: IttId, parent: IttId, name: Handle) {
    // SAFETY: the client passes a domain and a handle.
    unsafe { task_begin_overlapped_ex(domain, None, 0, id, parent, name) }
}

unsafe extern "C" fn task_begin_overlapped_ex(
    domain: Domain,
    clock: Clock,
    ticks: u64,
    id: IttId,
    _: IttId,
    name: Handle,
) {
    // SAFETY: the client passes a domain and a handle.
    unsafe {
        in_domain(domain, |it| {
            ranges::begin(overlapped(it, id), || title(it, name), time(clock, ticks))
        })
    }
}

unsafe extern "C" fn task_end_overlapped(domain: Domain, id: IttId) {
    // SAFETY: the client passes a domain.
    unsafe { task_end_overlapped_ex(domain, None, 0, id) }
}

unsafe extern "C" fn task_end_overlapped_ex(domain: Domain, clock: Clock, ticks: u64, id: IttId) {
    // SAFETY: the client passes a domain.
    unsafe { in_domain(domain, |it| ranges::end(overlapped(it, id), time(clock, ticks))) }
}

unsafe extern "C" fn marker(domain: Domain, id: IttId, name: Handle) {
    // SAFETY: the client passes a domain and a handle.
    unsafe { marker_ex(domain, None, 0, id, name) }
}

unsafe extern "C" fn marker_ex(domain: Domain, clock: Clock, ticks: u64, _: IttId, name: Handle) {
    // SAFETY: the client passes a domain and a handle.
    unsafe { in_domain(domain, |it| ranges::mark(|| title(it, name), time(clock, ticks))) }
}

/// Each event's number and name, by number.
static EVENTS: Interner<(c_int, &'static Label)> = Interner::new();

/// The name ends at its NUL, or after `length` bytes if that is positive.
unsafe extern "C" fn event_create(name: *const c_char, length: c_int) -> c_int {
    static BY_NAME: Interner<(c_int, &'static Label)> = Interner::new();
    static NEXT: AtomicI32 = AtomicI32::new(1);
    if name.is_null() {
        return 0;
    }
    made(|| {
        let most = if length > 0 { length as usize } else { usize::MAX };
        // SAFETY: the client passes that many bytes, or a C string.
        let bytes = (0..most).map(|at| unsafe { name.add(at).read() } as u8);
        let bytes: Vec<_> = bytes.take_while(|byte| *byte != 0).collect();
        let name = Label::of(&CString::new(bytes).unwrap_or_default());
        let number = || (NEXT.fetch_add(1, Relaxed), name);
        let event = *BY_NAME.get(address(name), |known| known.1 == name, number);
        EVENTS.get(event.0, |known| known.0 == event.0, || event).0
    })
}

fn with_event(event: c_int, work: impl FnOnce(Key, &'static Label)) -> c_int {
    if ranges::are_followed()
        && let Some((_, name)) = EVENTS.find(event, |known| known.0 == event)
    {
        guarded(|| work(Key::Event { name: address(name) }, name));
    }
    0
}

extern "C" fn event_start(event: c_int) -> c_int {
    with_event(event, |key, name| {
        ranges::begin(key, || Title { domain: Label::exempt(c""), name }, None)
    })
}

extern "C" fn event_end(event: c_int) -> c_int {
    with_event(event, |key, _| ranges::end(key, None))
}

fn control(event: ptix_control_event) {
    guarded(|| Subscribers::now().tell(event));
}

extern "C" fn pause() {
    control(PTIX_CONTROL_PAUSE);
}

extern "C" fn resume() {
    control(PTIX_CONTROL_RESUME);
}

extern "C" fn detach() {
    control(PTIX_CONTROL_DETACH);
}

unsafe extern "C" fn metadata_add(
    domain: Domain,
    _: IttId,
    key: Handle,
    kind: c_int,
    count: usize,
    values: *const u64,
) {
    if_collective(domain, || {
        // SAFETY: the key is a handle, and `values` holds `count` values of that kind.
        unsafe {
            if (kind, count) == (UNSIGNED_64, 1) && !values.is_null() {
                collectives::describe(text_of(key), values.read_unaligned());
            }
        }
    });
}
