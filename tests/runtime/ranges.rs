//! Ranges and control, from the real ITT client.

use harness::client::additions::{EVENT, MARKER, TASK};
use harness::client::own::{Client, Habits};
use harness::itt::*;
use harness::prelude::*;
use ittapi_sys::*;
use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::Mutex;

const MOST_OPEN: usize = 4096;

/// Calls one of the ITT client's functions.
macro_rules! itt {
    ($function:ident($($argument:expr),*)) => {{
        // SAFETY: the tests pass what ITT declares.
        unsafe { $function.unwrap()($($argument),*) }
    }};
}

fn open(p: &Probe) -> Client {
    Client::open(**p, &[view::RANGE], Habits::default())
}

fn raw(domain: Domain) -> &'static __itt_domain {
    domain.if_enabled().unwrap()
}

fn id(number: u64) -> __itt_id {
    __itt_id { d1: number, ..NO_ID }
}

/// Each range's name, its parent's name, and whether it has ended.
fn tree(records: &Records) -> Vec<(&'static CStr, &'static CStr, bool)> {
    let ranges = records.ranges();
    let name = |id| ranges.iter().find(|it| it.id == id).map_or(c"", |it| it.name);
    ranges.iter().map(|it| (it.name, name(it.parent), it.end.is_some())).collect()
}

#[test]
fn every_form_of_task_event_and_marker_is_a_range() {
    ours(|p| {
        // One domain is from before the client has found its collector, and one from after.
        let (early, late) = (Domain::new(p, c"early").connect(), Domain::new(p, c"late"));
        let (client, function) = (open(p), libc::getppid as *mut c_void);
        let before = host::raw_clock();
        early.task(c"plain \xff", || {
            itt!(__itt_task_begin_ex_ptr__3_0(
                raw(late),
                null_mut(),
                0,
                NO_ID,
                NO_ID,
                handle(c"ex")
            ));
            itt!(__itt_marker_ptr__3_0(raw(late), NO_ID, handle(c"marker"), 0));
            itt!(__itt_task_end_ex_ptr__3_0(raw(late), null_mut(), 0));
            itt!(__itt_task_begin_fn_ptr__3_0(raw(early), NO_ID, NO_ID, function));
            early.end();
            itt!(__itt_task_begin_overlapped_ptr__3_0(
                raw(late),
                id(1),
                NO_ID,
                handle(c"overlapped")
            ));
        });
        let event = itt!(__itt_event_create_ptr__3_0(c"event, cut".as_ptr(), 5));
        itt!(__itt_event_start_ptr__3_0(event));
        itt!(__itt_task_end_overlapped_ptr__3_0(raw(late), id(1)));
        p.range_mark(c"ours".as_ptr(), c"mark".as_ptr());
        itt!(__itt_event_end_ptr__3_0(event));
        let (after, records) = (host::raw_clock(), client.close());
        let (plain, ranges) = (c"plain \xff", records.ranges());
        let expected = [
            (plain, c"", true),
            (c"ex", plain, true),
            (c"marker", c"ex", false),
            (c"getppid", plain, true),
            (c"overlapped", plain, true),
            (c"event", c"overlapped", true),
            (c"mark", c"event", false),
        ];
        assert_eq!(tree(&records), expected);
        let kinds: Vec<_> = ranges.iter().map(|it| it.kind).collect();
        assert_eq!(kinds, [TASK, TASK, MARKER, TASK, EVENT, EVENT, MARKER]);
        let domains: Vec<_> = ranges.iter().map(|it| it.domain.to_str().unwrap()).collect();
        assert_eq!(domains, ["early", "late", "late", "early", "late", "", "ours"]);
        assert!(ranges.iter().map(|it| it.id).eq(1..=7));
        assert!(ranges.iter().all(|it| it.thread == host::thread_id()));
        let starts = ranges.iter().map(|it| it.start);
        assert!([before].into_iter().chain(starts).chain([after]).is_sorted());
    });
}

#[test]
fn an_end_closes_the_innermost_task_of_its_domain_or_nothing() {
    ours(|p| {
        let (a, b) = (Domain::new(p, c"a").connect(), Domain::new(p, c"b"));
        a.begin(c"unheard");
        let client = open(p);
        b.begin(c"kept");
        a.end();
        p.range_pop();
        itt!(__itt_task_end_overlapped_ptr__3_0(raw(b), id(1)));
        itt!(__itt_event_end_ptr__3_0(12345));
        a.begin(c"crossing");
        client.switch(view::RANGE, false);
        a.task(c"unseen", || b.end());
        client.switch(view::RANGE, true);
        b.begin(c"last");
        let expected =
            [(c"kept", c"", true), (c"crossing", c"kept", false), (c"last", c"crossing", false)];
        assert_eq!(tree(&client.close()), expected);
    });
}

#[test]
fn another_thread_can_end_an_overlapped_task_and_an_event_ends_when_it_starts_again() {
    ours(|p| {
        let (domain, client) = (Domain::new(p, c"a").connect(), open(p));
        itt!(__itt_task_begin_overlapped_ptr__3_0(raw(domain), id(1), NO_ID, handle(c"request")));
        let mut records = client.take();
        host::on_new_thread(|| itt!(__itt_task_end_overlapped_ptr__3_0(raw(domain), id(1))));
        let event = itt!(__itt_event_create_ptr__3_0(c"tick".as_ptr(), 4));
        (0..2).for_each(|_| _ = itt!(__itt_event_start_ptr__3_0(event)));
        records.0.extend(client.close().0);
        assert_eq!(
            tree(&records),
            [(c"request", c"", true), (c"tick", c"", true), (c"tick", c"", false)]
        );
    });
}

#[test]
fn times_on_a_clock_of_the_programs_are_converted() {
    unsafe extern "C" fn microseconds(info: *mut __itt_clock_info, _: *mut c_void) {
        // SAFETY: the collector passes room for one.
        unsafe { *info = __itt_clock_info { clock_freq: 1_000_000, clock_base: 50_000 } };
    }
    ours(|p| {
        let (domain, client) = (raw(Domain::new(p, c"a").connect()), open(p));
        let before = host::raw_clock();
        let clock = itt!(__itt_clock_domain_create_ptr__3_0(Some(microseconds), null_mut()));
        let after = host::raw_clock();
        itt!(__itt_task_begin_ex_ptr__3_0(domain, clock, 40_000, NO_ID, NO_ID, handle(c"past")));
        itt!(__itt_task_end_ex_ptr__3_0(domain, clock, 43_000));
        let [range] = &client.close().ranges()[..] else { panic!() };
        assert!((before - 100_000..after + 100_000).contains(&(range.start + 10_000_000)));
        assert!((range.end.unwrap() - range.start).abs_diff(3_000_000) < 100_000);
    });
}

#[test]
fn ranges_beyond_the_limit_are_counted_as_lost_and_their_ends_still_pair() {
    case().may_log().ours(|p| {
        let (domain, client) = (Domain::new(p, c"a").connect(), open(p));
        (0..MOST_OPEN + 10).for_each(|_| domain.begin(c"deep"));
        (1..MOST_OPEN + 10).for_each(|_| domain.end());
        domain.task(c"after", || {});
        assert_eq!(client.lost(loss::TOO_MANY_RANGES), 10);
        let ranges = client.close().ranges();
        assert_eq!((ranges.len(), ranges[MOST_OPEN].parent), (MOST_OPEN + 1, ranges[0].id));
        assert!(ranges[0].end.is_none() && ranges[1..].iter().all(|it| it.end.is_some()));
    });
}

static HEARD: Mutex<Vec<(usize, u32)>> = Mutex::new(Vec::new());

extern "C" fn hear(event: u32, subscriber: usize) {
    HEARD.lock().unwrap().push((subscriber, event));
}

fn heard() -> Vec<(usize, u32)> {
    std::mem::take(&mut HEARD.lock().unwrap())
}

#[test]
fn names_beyond_the_budget_share_one_and_take_no_more_memory() {
    ours(|p| {
        let (domain, client) = (Domain::new(p, c"a").connect(), open(p));
        domain.task(c"known", || {});
        let name = |number: u32| CString::new(format!("{number:<4000}")).unwrap();
        (0..17_000).for_each(|number| _ = handle(&name(number)));
        // Short names still fit what is left.
        (0..100).for_each(|number| _ = handle(&CString::new(number.to_string()).unwrap()));
        let full = host::heap_bytes();
        (17_000..22_000).for_each(|number| _ = handle(&name(number)));
        assert!(host::heap_bytes() < full + (1 << 20));
        p.control_subscribe(Some(hear), c"wanted".as_ptr(), 0);
        [c"known", c"new", c"wanted"].into_iter().for_each(|name| domain.task(name, || {}));
        let names: Vec<_> = client.close().ranges().iter().map(|it| it.name).collect();
        assert_eq!(names, [c"known", c"known", c"<too many names>", c"wanted"]);
        assert_eq!(heard().len(), 2);
    });
}

#[test]
fn subscribers_hear_of_pauses_and_of_their_range_without_level_zero() {
    let [pause, resume, detach, begin, end] = [1, 2, 3, 4, 5];
    case().may_log().ours(|p| {
        let domain = Domain::new(p, c"a");
        assert_eq!(p.control_subscribe(Some(hear), null(), 1), code::SUCCESS);
        itt!(__itt_pause_ptr__3_0());
        itt!(__itt_resume_ptr__3_0());
        itt!(__itt_pause_scoped_ptr__3_0(1));
        itt!(__itt_resume_scoped_ptr__3_0(1));
        itt!(__itt_detach_ptr__3_0());
        assert_eq!(heard(), [pause, resume, pause, resume, detach].map(|event| (1, event)));

        domain.task(c"step", || {
            assert_eq!(p.control_subscribe(Some(hear), c"step".as_ptr(), 2), code::SUCCESS);
            domain.task(c"other", || domain.task(c"step", || assert_eq!(heard(), [(2, begin)])));
        });
        assert_eq!(heard(), [(2, end)], "it hears no end whose beginning it has missed");

        assert_eq!(p.control_unsubscribe(Some(hear), 1), code::SUCCESS);
        assert_eq!(p.control_unsubscribe(Some(hear), 1), code::BAD_ARGUMENT);
        itt!(__itt_pause_ptr__3_0());
        assert_eq!(heard(), [(2, pause)]);
        let mapped = std::fs::read_to_string("/proc/self/maps").unwrap();
        assert!(!mapped.contains("soft_device"), "the driver was loaded");
    });
}

#[test]
fn a_collective_is_a_range_too_and_has_the_one_around_it() {
    ours(|p| {
        let (ccl, client) = (Domain::new(p, ONECCL).connect(), open(p));
        p.range_push(null(), c"step".as_ptr());
        ccl.task(c"barrier", || {});
        client.switch(view::COMMUNICATION, true);
        ccl.task(c"allreduce", || ccl.add(c"send_size", UNSIGNED_64, &[8]));
        let records = client.close();
        let expected =
            [(c"step", c"", false), (c"barrier", c"step", true), (c"allreduce", c"step", true)];
        assert_eq!(tree(&records), expected);
        let [(Record::Communication(task), range, _)] = records.attributed()[..] else { panic!() };
        assert_eq!((task.name, task.sent_bytes, range), ("allreduce", 8, "step"));
    });
}

#[test]
fn a_forked_child_goes_on_without_records() {
    ours(|p| {
        let (domain, client) = (Domain::new(p, c"a").connect(), open(p));
        domain.begin(c"parent");
        let mut status = -1;
        // SAFETY: the child calls only the library, and leaves without running destructors.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                (0..100_000).for_each(|_| domain.task(c"child", || {}));
                domain.end();
                libc::_exit(0);
            }
            libc::waitpid(child, &mut status, 0);
        }
        domain.end();
        assert_eq!((status, tree(&client.close())), (0, vec![(c"parent", c"", true)]));
    });
}
