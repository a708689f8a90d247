//! ITT calls that oneCCL's build for CPUs does not make.

use harness::itt::*;
use harness::prelude::*;
use ittapi_sys::*;
use std::sync::Barrier;

const UNSIGNED_32: u32 = 3;

fn names(records: &Records) -> Vec<&'static str> {
    records.communications().iter().map(|task| task.name).collect()
}

#[test]
fn nested_tasks_have_their_own_sizes_and_communicators() {
    compare(|p| {
        let ccl = Domain::new(p, ONECCL).connect();
        let records = p.observe(&[view::COMMUNICATION], || {
            ccl.end();
            ccl.task(c"allreduce", || {
                ccl.add(c"send_size", UNSIGNED_64, &[1]);
                ccl.task(c"send", || ccl.add(c"recv_size", UNSIGNED_64, &[5]));
                for (key, value) in
                    [(c"send_size", 10), (c"recv_size", 20), (c"comm_id", 30), (c"rank", 9)]
                {
                    ccl.add(key, UNSIGNED_64, &[value]);
                }
                ccl.add(c"send_size", UNSIGNED_32, &[2]);
                ccl.add(c"recv_size", UNSIGNED_64, &[3, 4]);
            });
        });
        let [inner, outer] = records.communications()[..] else { panic!("{records:?}") };
        let facts =
            [inner, outer].map(|t| (t.name, t.sent_bytes, t.received_bytes, t.communicator));
        assert_eq!(facts, [("send", 0, 5, 0), ("allreduce", 10, 20, 30)]);
        assert!([outer.start, inner.start, inner.end, outer.end].is_sorted());
        assert_eq!((outer.process, outer.thread), (std::process::id(), host::thread_id()));
    });
}

#[test]
fn the_view_may_come_first_and_only_its_periods_are_recorded() {
    compare(|p| {
        p.start(&[view::COMMUNICATION]);
        let ccl = Domain::new(p, ONECCL).connect();
        ccl.task(c"first", || {});
        p.disable_all(&[view::COMMUNICATION]);
        ccl.task(c"unseen", || {});
        p.enable_all(&[view::COMMUNICATION]);
        ccl.task(c"second", || {});
        assert_eq!(names(&p.take()), ["first", "second"]);
    });
}

#[test]
fn the_domain_is_on_only_while_the_view_is() {
    compare(|p| {
        let ccl = Domain::new(p, ONECCL).connect();
        for _ in 0..2 {
            assert!(ccl.if_enabled().is_none());
            p.trace(&[view::KERNEL], || assert!(ccl.if_enabled().is_none()));
            p.trace(&[view::COMMUNICATION], || assert!(ccl.if_enabled().is_some()));
        }
    });
}

#[test]
fn threads_have_stacks_of_their_own() {
    ours(|p| {
        let ccl = Domain::new(p, ONECCL).connect();
        let work = || {
            for _ in 0..5000 {
                ccl.task(c"allreduce", || {
                    ccl.add(c"comm_id", UNSIGNED_64, &[host::thread_id().into()])
                });
            }
        };
        let records = p.trace(&[view::COMMUNICATION], || {
            std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
        });
        let tasks = records.communications();
        assert_eq!(tasks.len(), 20_000);
        assert!(tasks.iter().all(|task| task.communicator == u64::from(task.thread)));
    });
}

#[test]
fn a_task_left_open_by_a_disable_never_meets_a_later_end() {
    compare(|p| {
        let (ccl, turn) = (Domain::new(p, ONECCL).connect(), Barrier::new(2));
        p.start(&[view::COMMUNICATION]);
        std::thread::scope(|scope| {
            scope.spawn(|| ccl.task(c"stale", || (0..2).for_each(|_| _ = turn.wait())));
            turn.wait();
            p.disable_all(&[view::COMMUNICATION]);
            p.enable_all(&[view::COMMUNICATION]);
            turn.wait();
        });
        assert_eq!(names(&p.take()), p.either(Difference::OpenTasks, vec![], vec!["stale"]));
    });
}

#[test]
fn other_domains_give_no_records_and_keep_their_flags() {
    compare(|p| {
        let (other, ccl) = (Domain::new(p, c"other"), Domain::new(p, ONECCL).connect());
        let records =
            p.trace(&[view::COMMUNICATION], || ccl.task(c"outer", || other.task(c"inner", || {})));
        assert_eq!(names(&records), ["outer"]);
        assert_eq!(other.if_enabled().is_some(), p.either(Difference::OtherIttUsers, true, false));
    });
}

#[test]
fn a_client_without_oneccl_gets_only_the_functions_of_ranges_and_control() {
    ours(|p| {
        Domain::new(p, c"other").connect();
        // SAFETY: no other thread uses the client.
        let (begin, metadata, lock) = unsafe {
            (__itt_task_begin_ptr__3_0, __itt_metadata_add_ptr__3_0, __itt_sync_acquired_ptr__3_0)
        };
        assert!(begin.is_some() && metadata.is_none() && lock.is_none());
    });
}

/// The place of the list of domains among the words of `__itt_global`.
const DOMAINS: usize = 18;

/// A second copy of oneCCL, as the words of its `__itt_global` and its domain.
fn second_client(p: &Probe, client: &mut [usize; 32]) -> Domain {
    let domain = Box::leak(Box::new([1, ONECCL.as_ptr().addr(), 0, 0, 0, 0]));
    let no_functions = Box::leak(Box::new([0usize; 5]));
    (client[15], client[DOMAINS]) =
        (no_functions.as_ptr().addr(), domain.as_mut_ptr().expose_provenance());
    // SAFETY: the signature is ITT's.
    unsafe {
        p.export::<extern "C" fn(*mut usize, i32)>("__itt_api_init")(client.as_mut_ptr(), -1)
    };
    Domain(client[DOMAINS])
}

#[test]
fn the_domain_of_a_client_that_has_freed_it_or_is_unloaded_is_left_alone() {
    ours(|p| {
        let (size, flags) = (4096, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new page, which is not used here after it is closed.
        let (unloaded, result) = unsafe {
            let page = libc::mmap(std::ptr::null_mut(), size, access, flags, -1, 0);
            let domain = second_client(p, &mut *page.cast());
            (domain, libc::mprotect(page, size, libc::PROT_NONE))
        };
        assert_eq!(result, 0);
        let client = Box::leak(Box::default());
        let freed = second_client(p, client);
        client[DOMAINS] = 0;
        let living = second_client(p, Box::leak(Box::default()));
        p.start(&[view::COMMUNICATION]);
        let are_on = [unloaded, freed, living].map(|domain| domain.if_enabled().is_some());
        assert_eq!(are_on, [false, false, true]);
    });
}

#[test]
fn two_copies_of_oneccl_are_followed() {
    compare(|p| {
        let first = Domain::new(p, ONECCL).connect();
        let second = second_client(p, Box::leak(Box::default()));
        let records = p.trace(&[view::COMMUNICATION], || {
            first.task(c"first", || {});
            second.task(c"second", || {});
        });
        let expected = p.either(Difference::SecondOneCcl, vec!["first", "second"], vec!["first"]);
        assert_eq!(names(&records), expected);
    });
}

#[test]
fn a_name_outlives_the_clients_memory() {
    ours(|p| {
        let ccl = Domain::new(p, ONECCL);
        let early = handle(c"early");
        ccl.connect();
        let records = p.trace(&[view::COMMUNICATION], || {
            // SAFETY: the arguments are a domain and a handle, whose text the client allocated.
            unsafe {
                __itt_task_begin_ptr__3_0.unwrap()(ccl.if_enabled().unwrap(), NO_ID, NO_ID, early);
                ccl.end();
                *(*early).strA.cast_mut() = 0;
            }
        });
        assert_eq!(names(&records), ["early"]);
    });
}

#[test]
fn another_collector_is_left_in_place_and_the_log_says_so() {
    let outcome = case().env("INTEL_LIBITTNOTIFY64", "libother.so").log("warn").ours(|p| {
        p.start(&[view::COMMUNICATION]);
        assert_eq!(std::env::var("INTEL_LIBITTNOTIFY64").unwrap(), "libother.so");
    });
    assert!(outcome.stderr.contains("INTEL_LIBITTNOTIFY64 names another tool"), "{outcome}");
}

#[test]
fn a_forked_child_goes_on_unrecorded() {
    ours(|p| {
        let ccl = Domain::new(p, ONECCL).connect();
        p.start(&[view::COMMUNICATION]);
        ccl.begin(c"parent");
        let mut status = -1;
        // SAFETY: the child calls only the library, and leaves without running destructors.
        unsafe {
            let child = libc::fork();
            if child == 0 {
                // More than the rings hold, with nobody to drain them.
                (0..200_000).for_each(|_| ccl.task(c"child", || {}));
                libc::_exit(p.take().0.len().min(1) as i32);
            }
            libc::waitpid(child, &mut status, 0);
        }
        ccl.end();
        assert_eq!((status, names(&p.take())), (0, vec!["parent"]));
    });
}
