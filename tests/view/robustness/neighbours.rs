//! Other tracers in the same process, and other users of the loader's tables.

use super::checked_work;
use harness::prelude::*;
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use workbench::Loader;
use workbench::packages::LOADERS;

static LAUNCHES_SEEN: AtomicUsize = AtomicUsize::new(0);
static QUERIES_SEEN: AtomicUsize = AtomicUsize::new(0);
static POOLS_SEEN: AtomicUsize = AtomicUsize::new(0);

/// Makes a tracer that counts launches, `zeDriverGetProperties` and new event pools. At each launch
/// it makes a call of its own. It sees nothing until the layer is switched on.
fn make_other_tracer() {
    type Data = *mut c_void;
    extern "C" fn launch<P>(_: *mut P, _: ze_result_t, _: Data, _: *mut Data) {
        ze_ok!(zeDriverGet(&mut 0, std::ptr::null_mut()));
        LAUNCHES_SEEN.fetch_add(1, SeqCst);
    }
    extern "C" fn query<P>(_: *mut P, _: ze_result_t, _: Data, _: *mut Data) {
        QUERIES_SEEN.fetch_add(1, SeqCst);
    }
    extern "C" fn pool<P>(_: *mut P, _: ze_result_t, _: Data, _: *mut Data) {
        POOLS_SEEN.fetch_add(1, SeqCst);
    }
    let desc = zel_tracer_desc_t {
        stype: ZEL_STRUCTURE_TYPE_TRACER_DESC,
        pUserData: std::ptr::dangling_mut(),
        ..Default::default()
    };
    let tracer = ze_get!(zelTracerCreate(&desc));
    let mut callbacks = zel_core_callbacks_t::default();
    callbacks.CommandList.pfnAppendLaunchKernelCb = Some(launch);
    callbacks.Driver.pfnGetPropertiesCb = Some(query);
    callbacks.EventPool.pfnCreateCb = Some(pool);
    ze_ok!(zelTracerSetEpilogues(tracer, &mut callbacks));
    ze_ok!(zelTracerSetEnabled(tracer, 1));
}

pub fn start_other_tracer() {
    ze_ok!(zelEnableTracingLayer());
    make_other_tracer();
}

/// The loaders that can switch their layer on at run time.
fn switching_loaders() -> impl Iterator<Item = harness::Case> {
    LOADERS[2..].iter().map(|version| case().loader(Loader::Version(version)))
}

#[test]
fn another_tracer_misses_nothing_and_neither_do_we() {
    let both_orders = |case| [(false, case), (true, case)];
    let cases: Vec<_> = switching_loaders().collect();
    for (other_is_first, case) in cases.iter().flat_map(both_orders) {
        case.ours(|p| {
            let gpu = Gpu::open();
            if other_is_first {
                start_other_tracer();
            }
            p.begin();
            if !other_is_first {
                start_other_tracer();
            }
            QUERIES_SEEN.store(0, SeqCst);
            ze_ok!(zeDriverGetProperties(gpu.driver(), &mut Default::default()));
            assert_eq!(QUERIES_SEEN.load(SeqCst), 1, "it missed a call that we do not hook");
            checked_work(gpu);
            p.verify(4);
            // Repeated disables must not switch off the layer that the other still uses.
            (0..3).for_each(|_| p.disable_all(view::OPERATIONS));
            checked_work(gpu);
            assert_eq!(LAUNCHES_SEEN.load(SeqCst), 4);
        });
    }
}

#[test]
fn neither_tracer_sees_the_calls_that_the_other_makes_in_a_callback() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::KERNEL, view::DRIVER_API]);
        start_other_tracer();
        let pools = p.device().call_count("zeEventPoolCreate");
        list.launch(kernel);
        assert!(p.device().call_count("zeEventPoolCreate") > pools);
        assert_eq!([&LAUNCHES_SEEN, &POOLS_SEEN].map(|seen| seen.load(SeqCst)), [1, 0]);
        assert_eq!(p.take().calls().len(), 1);
    });
}

/// Launches on two threads for as long as `meanwhile` runs. Each launch must have one record.
fn assert_none_is_missed(p: &Probe, gpu: Gpu, meanwhile: impl Fn() + Sync) {
    buffers::only_count();
    p.start(&[view::KERNEL]);
    let launches = AtomicUsize::new(0);
    thread::scope(|scope| {
        let other = std::sync::Arc::new(scope.spawn(|| {
            while launches.load(SeqCst) < 20_000 {
                meanwhile();
            }
        }));
        for other in [other.clone(), other] {
            let (list, kernel, launches) = (gpu.immediate_list(), gpu.kernel("Square"), &launches);
            scope.spawn(move || {
                while !other.is_finished() {
                    (0..10).for_each(|_| list.launch(kernel));
                    list.wait();
                    launches.fetch_add(10, SeqCst);
                }
            });
        }
    });
    p.flush();
    let recorded = buffers::count(view::KERNEL) as usize;
    assert_eq!((recorded, p.losses()), (launches.into_inner(), vec![]));
}

#[test]
fn another_tracer_comes_and_goes_beside_running_calls() {
    ours(|p| {
        let gpu = Gpu::open();
        make_other_tracer();
        let (list, kernel) = (gpu.regular_list(0), gpu.kernel("NeverRun"));
        assert_none_is_missed(p, gpu, || {
            ze_ok!(zelEnableTracingLayer());
            let seen = LAUNCHES_SEEN.load(SeqCst);
            list.launch(kernel);
            assert!(LAUNCHES_SEEN.load(SeqCst) > seen);
            ze_ok!(zelDisableTracingLayer());
            list.reset();
        });
    });
}

#[test]
fn the_set_of_hooks_changes_beside_running_calls() {
    for layer in ["0", "1"] {
        case().env("ZE_ENABLE_TRACING_LAYER", layer).ours(|p| {
            let pti = **p;
            assert_none_is_missed(p, Gpu::open(), || {
                pti.enable_all(&[view::DRIVER_API]);
                pti.disable_all(&[view::DRIVER_API]);
            });
        });
    }
}

/// The loader counts enables and disables, so ours would keep the layer on after the other's pair.
#[test]
fn alone_the_library_leaves_the_layer_off() {
    for case in switching_loaders() {
        case.ours(|p| {
            let gpu = Gpu::open();
            p.begin();
            make_other_tracer();
            checked_work(gpu);
            ze_ok!(zelEnableTracingLayer());
            checked_work(gpu);
            ze_ok!(zelDisableTracingLayer());
            checked_work(gpu);
            p.verify(12);
            assert_eq!(LAUNCHES_SEEN.load(SeqCst), 2);
        });
    }
}

/// Does to the shared loader what a runtime with a loader built in does as it starts.
pub fn start_built_in_loader() {
    type Getter = extern "C" fn(ze_api_version_t, *mut [usize; 256]) -> ze_result_t;
    macro_rules! getters {
        ($($getter:ident $table:tt $slots:tt)*) => { [$(stringify!($getter)),*] };
    }
    let mut components = [zel_component_version_t::default(); 8];
    let mut count = 0;
    ze_ok!(zelLoaderGetVersions(&mut count, std::ptr::null_mut()));
    ze_ok!(zelLoaderGetVersions(&mut count, components.as_mut_ptr()));
    for name in for_each_dispatch_table!(getters).iter().filter(|name| name.starts_with("zeGet")) {
        // SAFETY: every getter has this type.
        if let Some(getter) = unsafe { loader().export::<Getter>(name) } {
            getter(components[0].spec_version, &mut [0; 256]);
        }
    }
    let mut wanted = ze_init_driver_type_desc_t {
        stype: ZE_STRUCTURE_TYPE_INIT_DRIVER_TYPE_DESC,
        flags: ZE_INIT_DRIVER_TYPE_FLAG_GPU,
        ..Default::default()
    };
    ze_ok!(zeInit(0));
    ze!(zeInitDrivers(&mut 0, std::ptr::null_mut(), &mut wanted));
}

#[test]
fn the_tables_are_filled_again_while_a_view_is_on() {
    for case in switching_loaders() {
        for with_other_tracer in [false, true] {
            case.ours(|p| {
                p.begin();
                if with_other_tracer {
                    start_other_tracer();
                }
                start_built_in_loader();
                ze!(zesInit(0));
                checked_work(Gpu::open());
                p.verify(4);
                assert_eq!(LAUNCHES_SEEN.load(SeqCst), 2 * usize::from(with_other_tracer));
            });
        }
    }
}

#[test]
fn a_first_zes_init_that_removes_the_hooks_is_counted_and_repaired() {
    case().env("PTI_SYSMAN_ZESINIT", "0").ours(|p| {
        let gpu = Gpu::open();
        p.begin();
        ze!(zesInit(0));
        host::wait_until(|| gpu.is_hooked());
        let records = p.trace(view::OPERATIONS, || checked_work(gpu));
        assert_eq!(records.operations().len(), 4);
        assert!(p.lost(loss::DRIVER_ERROR) > 0);
    });
}

/// As Intel's library does, it times a launch with an event of its own, and then signals the one that
/// it found there. That one gets the times of the signal.
#[test]
fn a_launch_whose_event_another_tracer_takes_is_counted() {
    type Launch = ze_command_list_append_launch_kernel_params_t;
    static ITS_EVENT: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn take(call: *mut Launch, _: ze_result_t, _: *mut c_void, found: *mut *mut c_void) {
        let its_own = std::ptr::with_exposed_provenance_mut(ITS_EVENT.load(SeqCst));
        // SAFETY: the layer passes the call's arguments, and a word for this call.
        unsafe { *found = (*call).phSignalEvent.replace(its_own).cast() };
    }
    extern "C" fn relay(
        call: *mut Launch,
        _: ze_result_t,
        _: *mut c_void,
        found: *mut *mut c_void,
    ) {
        // SAFETY: as above.
        let (list, event) = unsafe { (*(*call).phCommandList, (*found).cast()) };
        ze_ok!(zeCommandListAppendBarrier(list, event, 0, std::ptr::null_mut()));
    }
    ours(|p| {
        let gpu = Gpu::open();
        let (list, queue, kernel) = (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
        ITS_EVENT.store(gpu.event(EventKind::Timestamp).raw().expose_provenance(), SeqCst);
        p.begin();
        ze_ok!(zelEnableTracingLayer());
        let (stype, data) = (ZEL_STRUCTURE_TYPE_TRACER_DESC, std::ptr::dangling_mut());
        let tracer = ze_get!(zelTracerCreate(&zel_tracer_desc_t {
            stype,
            pUserData: data,
            ..Default::default()
        }));
        let mut callbacks = zel_core_callbacks_t::default();
        callbacks.CommandList.pfnAppendLaunchKernelCb = Some(take);
        ze_ok!(zelTracerSetPrologues(tracer, &mut callbacks));
        callbacks.CommandList.pfnAppendLaunchKernelCb = Some(relay);
        ze_ok!(zelTracerSetEpilogues(tracer, &mut callbacks));
        ze_ok!(zelTracerSetEnabled(tracer, 1));
        list.launch(kernel);
        list.signalling(gpu.event(EventKind::Timestamp)).launch(kernel);
        list.wait();
        queue.run(gpu.closed_list(|list| list.launch(kernel)));
        assert_eq!((p.take().0.len(), p.losses()), (0, vec![(loss::UNSUPPORTED_OPERATION, 3)]));
    });
}

/// A Python wheel holds the library under three names, as three files.
#[test]
fn a_second_copy_of_the_library() {
    let copy_library = |command: &mut std::process::Command| {
        let copy = workbench::output_dir("second-copy").unwrap().join("libpti_view.so");
        std::fs::copy(workbench::built::library_dir().unwrap().join("libpti_view.so"), &copy)
            .unwrap();
        command.env("SECOND_COPY", copy);
    };
    case().prepare(copy_library).ours(|p| {
        let gpu = Gpu::open();
        p.begin();
        let second = Pti::open(std::env::var_os("SECOND_COPY").unwrap());
        second.set_clock(Some(host::raw_clock));
        second.start(view::OPERATIONS);
        for _ in 0..3 {
            checked_work(gpu);
            p.device().wait_idle();
            // Both deliver through the same callbacks, and neither buffer fills up.
            let truth = harness::truth::operations(p.device().take_ground_truth());
            for pti in [**p, second] {
                harness::truth::check(&pti.take(), &truth);
            }
        }
        second.disable_all(view::OPERATIONS);
        checked_work(gpu);
        p.verify(4);
    });
}
