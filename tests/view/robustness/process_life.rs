//! `fork`, `exit`, `pthread_exit`, `dlclose` and C++ exceptions.

use super::checked_work;
use super::neighbours::{start_built_in_loader, start_other_tracer};
use harness::host::in_forked_child;
use harness::prelude::*;
use harness::subscriber::{APPENDED, Subscriber};
use std::cell::OnceCell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::thread;
use std::time::Duration;
use workbench::packages::{DEFAULT_LOADER, LOADERS};
use workbench::{Driver, Loader, Program, Setup};

const VIEWS: &[u32] = &[view::KERNEL, view::DRIVER_API, view::SYNCHRONIZATION];

/// Starts threads that launch and wait until the process ends.
fn keep_busy(gpu: Gpu) {
    for _ in 0..2 {
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Busy"));
        thread::spawn(move || {
            loop {
                (0..10).for_each(|_| list.launch(kernel));
                list.wait();
            }
        });
    }
}

#[test]
fn a_flush_in_a_forked_child_returns() {
    case().fatal_to_intel(Difference::ForkedChild, End::Hang, |p| {
        let gpu = Gpu::open();
        p.start(VIEWS);
        checked_work(gpu);
        in_forked_child(|| assert_eq!(p.flush(), code::SUCCESS));
        assert_eq!(p.take().operations().len(), 2);
    });
}

#[test]
fn fork_at_any_moment() {
    ours(|p| {
        let gpu = Gpu::open();
        buffers::only_count();
        buffers::offer(Offer::Bytes(1000));
        p.start(VIEWS);
        let (list, kernel, pti) = (gpu.immediate_list(), gpu.kernel("Square"), **p);
        // The loader's look-ups take a lock, which a fork must not find held.
        // SAFETY: these are the header's signatures.
        let (flush, enable, disable) = unsafe {
            type Switch = extern "C" fn(u32) -> u32;
            let flush = pti.export::<extern "C" fn() -> u32>("ptiFlushAllViews");
            (flush, pti.export::<Switch>("ptiViewEnable"), pti.export::<Switch>("ptiViewDisable"))
        };
        let launches = thread::scope(|scope| {
            let forker = scope.spawn(|| {
                gpu.device.properties();
                for _ in 0..200 {
                    in_forked_child(|| {
                        ze_ok!(zeDriverGetApiVersion(gpu.driver(), &mut 0));
                        assert_ne!(enable(view::KERNEL), code::SUCCESS);
                        disable(view::KERNEL);
                        assert_eq!(flush(), code::SUCCESS);
                    });
                }
            });
            let mut launches = 0;
            while !forker.is_finished() {
                list.launch(kernel);
                list.wait();
                enable(view::COPY);
                disable(view::COPY);
                flush();
                launches += 1;
            }
            launches
        });
        assert_eq!((buffers::count(view::KERNEL), p.losses()), (launches, vec![]));
    });
}

#[test]
fn a_child_forked_before_the_start_can_trace() {
    ours(|p| {
        assert_eq!(p.string("ptiVersionString"), "1.2.0");
        in_forked_child(|| {
            p.begin();
            checked_work(Gpu::open());
            p.verify(4);
        });
    });
}

#[test]
fn a_child_can_trace_although_its_parent_has_set_a_clock() {
    extern "C" fn clock() -> u64 {
        host::real_clock()
    }
    ours(|p| {
        assert_eq!(p.set_clock(Some(clock)), code::SUCCESS);
        in_forked_child(|| {
            p.begin();
            checked_work(Gpu::open());
            p.verify(4);
        });
    });
}

#[test]
fn a_child_is_told_why_the_start_fails_that_failed_in_its_parent() {
    case().loader(workbench::Loader::None).ours(|p| {
        assert_eq!(p.local_available(), code::DRIVER);
        in_forked_child(|| assert_eq!(p.local_available(), code::DRIVER));
    });
}

#[test]
fn dlclose_with_work_in_flight_and_threads_still_calling() {
    ours(|_| {
        extern "C" fn allocate(buffer: *mut *mut u8, size: *mut usize) {
            // SAFETY: the library passes two valid outputs.
            unsafe { (*buffer, *size) = (libc::malloc(4096).cast(), 4096) };
        }
        extern "C" fn discard(buffer: *mut u8, _: usize, _: usize) {
            // SAFETY: the buffer came from `malloc`.
            unsafe { libc::free(buffer.cast()) };
        }
        type SetCallbacks =
            extern "C" fn(harness::client::RequestBuffer, harness::client::CompleteBuffer) -> u32;
        let gpu = Gpu::open();
        for _ in 0..5 {
            // SAFETY: these are the header's signatures, and nothing calls them after the close.
            let library = unsafe {
                let library = libloading::Library::new(host::LIBRARY).unwrap();
                assert_eq!(
                    library.get::<SetCallbacks>(b"ptiViewSetCallbacks").unwrap()(allocate, discard),
                    0
                );
                let enable = library.get::<extern "C" fn(u32) -> u32>(b"ptiViewEnable").unwrap();
                assert!(VIEWS.iter().all(|&kind| enable(kind) == code::SUCCESS));
                library
            };
            let (list, gate) = (gpu.immediate_list(), gpu.gate());
            list.after(gate).launch(gpu.kernel("InFlight"));
            thread::scope(|scope| {
                scope.spawn(|| (0..10).for_each(|_| checked_work(gpu.on_device(1))));
                library.close().unwrap();
            });
            gate.signal();
            list.wait();
        }
    });
}

#[test]
fn exit_with_work_in_flight_and_threads_still_calling() {
    for delay in 0..10 {
        ours(|p| {
            let gpu = Gpu::open();
            buffers::only_count();
            buffers::offer(Offer::Bytes(1000));
            // Handlers run in reverse, so this one follows the library's. It ends the process before
            // the loader's destructor, which no thread of any program survives calling into.
            extern "C" fn finish() {
                thread::sleep(Duration::from_millis(20));
                host::exit_at_once(0)
            }
            // SAFETY: the handler is a plain function.
            unsafe { libc::atexit(finish) };
            p.start(VIEWS);
            gpu.on_device(1)
                .immediate_list()
                .after(gpu.gate())
                .launch(gpu.on_device(1).kernel("Never"));
            keep_busy(gpu);
            thread::sleep(Duration::from_millis(delay));
        });
    }
}

/// Registers an exit handler. The case fails unless it returns.
fn at_exit(handler: impl FnOnce() + 'static) {
    static HANDLER: AtomicPtr<Box<dyn FnOnce()>> = AtomicPtr::new(std::ptr::null_mut());
    extern "C" fn run() {
        // SAFETY: it is the box below, and the process ends here.
        let handler = unsafe { Box::from_raw(HANDLER.load(SeqCst)) };
        handler();
        host::exit_at_once(0)
    }
    HANDLER.store(Box::into_raw(Box::new(Box::new(handler))), SeqCst);
    // SAFETY: the handler is a plain function.
    unsafe { libc::atexit(run) };
}

/// Runs `body` for each way in which calls reach the hooks. It gets a function to call after the start.
fn for_each_route(body: impl Fn(&'static Probe, fn())) {
    on_route(case(), || {}, &body);
    for_each_route_through_the_layer(body);
}

fn for_each_route_through_the_layer(body: impl Fn(&'static Probe, fn())) {
    on_route(case(), start_other_tracer, &body);
    for version in [LOADERS[0], LOADERS[1], LOADERS[2], DEFAULT_LOADER] {
        let case = case().loader(Loader::Version(version)).env("ZE_ENABLE_TRACING_LAYER", "1");
        on_route(case, start_built_in_loader, &body);
    }
}

fn on_route(case: harness::Case, after_start: fn(), body: impl Fn(&'static Probe, fn())) {
    case.ours(|p| {
        // SAFETY: the process ends before this closure returns.
        body(unsafe { &*std::ptr::from_ref(p) }, after_start);
        host::exit(1);
    });
}

#[test]
fn work_in_an_exit_handler_is_recorded() {
    // Handlers run in reverse, so one that is registered first follows the library's.
    for follows_ours in [false, true] {
        for_each_route(|p, after_start| {
            let gpu = Gpu::open();
            let handler = move || {
                checked_work(gpu);
                p.verify(8);
            };
            if follows_ours {
                at_exit(handler);
            }
            p.begin();
            after_start();
            if !follows_ours {
                at_exit(handler);
            }
            checked_work(gpu);
        });
    }
}

#[test]
fn an_exit_handler_destroys_a_list_whose_work_was_not_collected() {
    for_each_route(|p, after_start| {
        let gpu = Gpu::open();
        p.begin();
        after_start();
        let (list, gate) = (gpu.unordered_immediate_list(), gpu.gate());
        list.after(gate).launch(gpu.kernel("Square"));
        p.disable_all(view::OPERATIONS);
        at_exit(move || {
            gate.signal();
            p.device().wait_idle();
            list.destroy();
            ze_ok!(zeContextDestroy(gpu.context.raw()));
            let calls = p.device().call_counts();
            // Long enough for the library's thread to look for finished work.
            thread::sleep(Duration::from_millis(300));
            p.verify(1);
            assert_eq!(p.device().call_counts(), calls, "the driver was called afterwards");
        });
    });
}

#[test]
fn no_subscriber_is_called_from_an_exit_handler() {
    for follows_ours in [true, false] {
        for_each_route(|p, after_start| {
            let gpu = Gpu::open();
            let subscriber: &OnceCell<&Subscriber> = Box::leak(Box::default());
            let handler = move || {
                checked_work(gpu);
                p.verify(8);
                assert_eq!(subscriber.get().unwrap().take(), []);
            };
            if follows_ours {
                at_exit(handler);
            }
            p.begin();
            after_start();
            let subscriber = subscriber.get_or_init(|| Subscriber::new(p).hearing(&[APPENDED]));
            checked_work(gpu);
            assert_eq!(subscriber.take().len(), 8);
            if !follows_ours {
                harness::require_linux(
                    "only Linux shows that the exit has begun before any handler",
                );
                at_exit(handler);
            }
        });
    }
}

#[test]
fn work_in_a_threads_last_destructor_is_recorded() {
    struct Work(Gpu);
    impl Drop for Work {
        fn drop(&mut self) {
            checked_work(self.0);
        }
    }
    thread_local!(static DESTROYED_LAST: OnceCell<Work> = const { OnceCell::new() });
    let body = |p: &'static Probe, after_start: fn()| {
        let gpu = Gpu::open();
        p.begin();
        after_start();
        let worker = thread::spawn(move || {
            DESTROYED_LAST.with(|work| _ = work.set(Work(gpu)));
            checked_work(gpu);
        });
        worker.join().unwrap();
        at_exit(|| drop(p.verify(8)));
    };
    on_route(case(), || {}, body);
    for_each_route_through_the_layer(|p, after_start| {
        harness::require_linux("a layer built with MinGW has freed its thread-locals by then");
        body(p, after_start);
    });
}

#[test]
fn exit_from_inside_the_completion_callback() {
    ours(|p| {
        let gpu = Gpu::open();
        buffers::on_delivery(|| host::exit(0));
        p.start(VIEWS);
        checked_work(gpu);
        p.flush();
        unreachable!("the flush delivers a buffer");
    });
}

#[test]
fn exit_runs_no_thread_local_destructor_of_the_clients_callbacks() {
    ours(|p| {
        struct Fatal;
        impl Drop for Fatal {
            fn drop(&mut self) {
                std::process::abort();
            }
        }
        thread_local!(static ON_CALLBACKS_THREAD: Fatal = const { Fatal });
        extern "C" fn linger() {
            thread::sleep(Duration::from_millis(200));
        }
        // SAFETY: the handler is a plain function.
        unsafe { libc::atexit(linger) };
        // No thread that the library knows is left after this.
        host::on_new_thread(|| p.start(VIEWS));
        p.flush();
        let requests = buffers::requests();
        buffers::on_request(|| ON_CALLBACKS_THREAD.with(|_| {}));
        checked_work(Gpu::open());
        host::wait_until(|| buffers::requests() > requests);
    });
}

#[test]
fn the_process_ends_with_the_programs_last_thread() {
    let program = Program::new("main_leaves").source("tests/view/programs/main_leaves.c");
    let program = program.link_loader().build().unwrap();
    let setup = Setup::new(workbench::Pti::Ours, Driver::SoftwareEmptyKernels);
    for loader in ["main", "thread"] {
        for (steps, records) in [
            ("", 0),
            ("enable", 100),
            ("enable disable", 0),
            ("sample", 0),
            ("sample enable", 100),
            ("enable no-descriptors", 100),
            ("enable worker-from-callback", 101),
        ] {
            let mut command = setup.command(&program).unwrap();
            // The other engine's thread would keep the program alive, traced or not.
            command.env("SOFT_DEVICE_ENGINE", "on_sync").arg(loader).args(steps.split_whitespace());
            let outcome = harness::run(&mut command, Duration::from_secs(60));
            assert!(outcome.end == End::Success, "{loader} {steps}: {outcome}");
            assert_eq!(outcome.stdout, format!("records: {records}\n"), "{loader} {steps}");
        }
    }
}

/// Runs a scenario of the C++ client, and gives what it printed.
fn cxx_client(scenario: &str) -> String {
    static CLIENT: LazyLock<std::path::PathBuf> = LazyLock::new(|| {
        let program = Program::new("cxx_client").source("tests/view/programs/cxx_client.cpp");
        program.link_pti().link_loader().build().unwrap()
    });
    let setup = Setup::new(workbench::Pti::Ours, Driver::SoftwareEmptyKernels);
    let outcome =
        harness::run(setup.command(&*CLIENT).unwrap().arg(scenario), Duration::from_secs(60));
    assert!(outcome.end == End::Success && outcome.stderr.is_empty(), "{scenario}: {outcome}");
    outcome.stdout
}

#[test]
fn a_request_callback_throws() {
    assert_eq!(cxx_client("request-throws"), "records: 10, lost: 10\n");
}

#[test]
fn a_completion_callback_throws() {
    assert_eq!(cxx_client("completion-throws"), "records: 1010, lost: 0\n");
}

#[test]
fn a_clock_callback_throws() {
    assert_eq!(cxx_client("clock-throws"), "records: 20, lost: 0\n");
}

#[test]
fn a_static_destructor_flushes() {
    assert_eq!(cxx_client("flush-in-destructor"), "records: 10, lost: 0\n");
}

#[test]
fn a_thread_local_destructor_calls_the_driver() {
    assert_eq!(cxx_client("thread-local-destructor"), "records: 20, lost: 0\n");
}

#[test]
fn main_returns_with_work_in_flight_and_after_a_fork() {
    assert_eq!(cxx_client("return-in-flight"), "");
}
