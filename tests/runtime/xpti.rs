//! Hand-made notifications through the real dispatcher, for what the runtime seldom sends.

use crate::function;
use harness::client::own::{Client, Habits};
use harness::host::DISPATCHER;
use harness::prelude::*;
use std::ffi::c_char;
use std::ptr::null;

const CREATE_CONTEXT: u32 = 1;
const LAUNCH: u32 = 17;
const COPY: u32 = 33;
const RUN_GRAPH: u32 = 242;
const UNKNOWN: u32 = 9999;

type Notify = extern "C" fn(u8, u16, *const u8, *const u8, u64, &[usize; 5]) -> i32;

#[derive(Clone, Copy)]
struct Calls(u8, Notify);

impl Calls {
    /// Opens the runtime's streams, after the library has named itself.
    fn open(p: &Probe) -> Self {
        p.string("ptiVersionString");
        type Initialize = extern "C" fn(*const c_char, u32, u32, *const c_char) -> i32;
        // SAFETY: the signatures are XPTI's.
        unsafe {
            function::<extern "C" fn()>(DISPATCHER, "xptiFrameworkInitialize")();
            let register: extern "C" fn(*const c_char) -> u8 =
                function(DISPATCHER, "xptiRegisterStream");
            for stream in [c"ur.call", c"sycl"] {
                register(stream.as_ptr());
                function::<Initialize>(DISPATCHER, "xptiInitialize")(
                    stream.as_ptr(),
                    1,
                    0,
                    c"1".as_ptr(),
                );
            }
            Self(register(c"ur.call".as_ptr()), function(DISPATCHER, "xptiNotifySubscribers"))
        }
    }

    fn notify(self, trace_point: u16, api: u32, result: u32) {
        let data = [api as usize, c"call".as_ptr().addr(), 0, (&raw const result).addr(), 0];
        self.1(self.0, trace_point, null(), null(), 0, &data);
    }

    fn begin(self, api: u32) {
        self.notify(28, api, 0);
    }

    fn end(self, api: u32) {
        self.notify(29, api, 0);
    }

    fn call(self, api: u32, inside: impl FnOnce()) {
        self.begin(api);
        inside();
        self.end(api);
    }
}

fn is_tracing() -> bool {
    // SAFETY: the signature is XPTI's.
    unsafe { function::<extern "C" fn() -> bool>(DISPATCHER, "xptiTraceEnabled")() }
}

/// In the order in which they began.
fn apis(records: &Records) -> Vec<u32> {
    let mut calls = records.calls();
    calls.sort_by_key(|call| call.correlation);
    calls.iter().map(|call| call.api).collect()
}

#[test]
fn once_a_context_exists_the_dispatcher_is_on_only_while_the_view_is() {
    case().with_dispatcher().compare(|p| {
        Calls::open(p).call(CREATE_CONTEXT, || {});
        assert!(!is_tracing());
        p.trace(&[view::RUNTIME_API], || assert!(is_tracing()));
        assert!(!is_tracing());
    });
}

#[test]
fn a_failed_call_has_its_result_and_an_unknown_one_no_record() {
    case().with_dispatcher().compare(|p| {
        let calls = Calls::open(p);
        let records = p.observe(&[view::RUNTIME_API], || {
            calls.call(UNKNOWN, || {});
            calls.begin(LAUNCH);
            calls.notify(29, LAUNCH, 42);
        });
        assert_eq!((apis(&records), records.calls()[0].result), (vec![LAUNCH], 42));
    });
}

#[test]
fn a_variable_overrides_the_runtime_filter() {
    for (value, expected) in [("1", &[LAUNCH, COPY, UNKNOWN][..]), ("0", &[])] {
        case().with_dispatcher().env("PTI_VIEW_RUNTIME_API", value).compare(|p| {
            let calls = Calls::open(p);
            let records = p.trace(&[view::RUNTIME_API], || {
                p.filter_runtime_api(1, group::SYCL, LAUNCH);
                [LAUNCH, COPY, UNKNOWN].into_iter().for_each(|api| calls.call(api, || {}));
            });
            assert_eq!(apis(&records), expected);
        });
    }
}

#[test]
fn nested_calls_keep_their_own_ids() {
    case().with_dispatcher().compare(|p| {
        let calls = Calls::open(p);
        let records =
            p.trace(&[view::RUNTIME_API], || calls.call(LAUNCH, || calls.call(COPY, || {})));
        let [inner, outer] = records.calls()[..] else { panic!("{records:?}") };
        let expected = p.either(Difference::NestedRuntimeCalls, (LAUNCH, false), (COPY, true));
        assert_eq!((outer.api, outer.correlation == inner.correlation), expected);
    });
}

#[test]
fn a_client_links_several_appends_to_their_call_though_another_records_the_driver_calls() {
    case().with_dispatcher().ours(|p| {
        let (calls, gpu) = (Calls::open(p), Gpu::open());
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let views = [view::KERNEL, view::RUNTIME_API, view::DRIVER_API];
        let other = Client::open(**p, &views, Habits::default());
        let records = p.trace(&views[..2], || {
            calls.call(LAUNCH, || (0..2).for_each(|_| list.launch(kernel)));
            list.wait();
        });
        let ids = |records: &Records| {
            Vec::from_iter(records.operations().iter().map(|it| it.correlation))
        };
        assert_eq!(ids(&records), [records.calls()[0].correlation; 2]);
        let records = other.close();
        assert_eq!(ids(&records), [0, 1].map(|index| records.calls()[index].correlation));
        assert_ne!(ids(&records)[0], ids(&records)[1]);
    });
}

#[test]
fn several_appends_in_one_call_share_its_id_unless_each_has_a_driver_record() {
    for views in [
        &[view::KERNEL, view::RUNTIME_API][..],
        &[view::KERNEL, view::RUNTIME_API, view::DRIVER_API],
    ] {
        case().with_dispatcher().compare(|p| {
            let (calls, gpu) = (Calls::open(p), Gpu::open());
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
            let records = p.trace(views, || {
                calls.call(LAUNCH, || (0..2).for_each(|_| list.launch(kernel)));
                list.wait();
            });
            let [first, second] = records.operations()[..] else { panic!("{records:?}") };
            assert_eq!(first.correlation == second.correlation, views.len() == 2);
            p.note("calls", records.calls().len());
        });
    }
}

#[test]
fn operations_first_seen_inside_a_graph_call_belong_to_it() {
    case().with_dispatcher().env("PTIX_COPY_OLD_WORK", "1").ours(|p| {
        let (calls, gpu) = (Calls::open(p), Gpu::open());
        let (runner, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let list = gpu.regular_list(ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING);
        list.build(|list| (0..2).for_each(|_| list.launch(kernel)));
        let records = p.trace(&[view::KERNEL, view::RUNTIME_API], || {
            calls.call(RUN_GRAPH, || runner.execute(list));
            runner.wait();
        });
        let call = records.calls()[0];
        let origin = |o: &&Operation| (o.correlation, o.sycl_task_begin, o.sycl_enqueue_begin);
        let origins: Vec<_> = records.operations().iter().map(origin).collect();
        assert_eq!(origins, [(call.correlation, call.start, call.start); 2]);
    });
}

#[test]
fn a_call_that_spans_a_switch_of_the_view_has_no_record() {
    case().with_dispatcher().ours(|p| {
        let calls = Calls::open(p);
        p.trace(&[view::RUNTIME_API], || calls.begin(LAUNCH));
        let records = p.trace(&[view::RUNTIME_API], || {
            calls.end(LAUNCH);
            calls.call(COPY, || {});
        });
        assert_eq!(apis(&records), [COPY]);
    });
}

#[test]
fn the_detail_level_is_basic_for_sycl_alone() {
    compare(|p| {
        // SAFETY: the signature is XPTI's.
        let query: extern "C" fn(*const c_char, Option<&mut u8>) -> bool =
            unsafe { p.export("xptiQuerySubscriberStreamDetailLevel") };
        assert!(!query(c"sycl".as_ptr(), None));
        for (stream, expected) in [(c"sycl".as_ptr(), 1), (c"ur.call".as_ptr(), 2), (null(), 2)] {
            let mut level = 0;
            assert_eq!((query(stream, Some(&mut level)), level), (true, expected));
        }
    });
}

#[test]
fn an_old_client_learns_the_result_of_a_runtime_call() {
    for release in workbench::packages::OLD_PTI_RELEASES {
        case().with_dispatcher().old(release).compare(|p| {
            let calls = Calls::open(p);
            let records = p.trace(&[view::RUNTIME_API], || {
                calls.begin(LAUNCH);
                calls.notify(29, LAUNCH, 0xbad_c0de);
            });
            let is_right = records.calls()[0].result == 0xbad_c0de;
            assert_eq!(is_right, p.either(Difference::RuntimeResults, true, false));
        });
    }
}

#[test]
fn a_runtime_call_has_its_range_and_the_tag_of_the_last_driver_call_inside_it() {
    extern "C" fn tag(_: u32, _: usize) -> u32 {
        7
    }
    case().with_dispatcher().ours(|p| {
        let (calls, gpu) = (Calls::open(p), Gpu::open());
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let views = [view::RUNTIME_API, view::KERNEL, view::RANGE];
        let client = Client::open(**p, &views, Habits::default());
        assert_eq!(p.client_set_tag_callback(client.handle, Some(tag), 0), code::SUCCESS);
        p.range_push(null(), c"step".as_ptr());
        calls.call(LAUNCH, || list.launch(kernel));
        calls.call(COPY, || {});
        p.range_pop();
        calls.call(COPY, || list.wait());
        let records = client.close();
        let mut found: Vec<_> = records.attributed();
        found.sort_by_key(|(record, ..)| matches!(record, Record::Operation(_)));
        let callers: Vec<_> = found.iter().map(|&(_, range, tag)| (range, tag)).collect();
        assert_eq!(callers, [("step", 7), ("step", 0), ("", 7), ("step", 7)]);
    });
}
