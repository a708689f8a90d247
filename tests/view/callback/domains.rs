//! The domains of objects, waits, calls and the library itself.

use harness::prelude::*;
use harness::subscriber::*;

#[test]
fn kernels_are_created_and_destroyed() {
    compare(|p| {
        let gpu = Gpu::open();
        p.start(&[view::KERNEL]);
        let subscriber = Subscriber::new(p).hearing(&[KERNEL_CREATED, KERNEL_DESTROYED]);
        let kernel = gpu.kernel("_Z3fooPfi");
        kernel.destroy();
        let heard = subscriber.take();
        for it in &heard {
            let handles = (
                it.kernel == kernel.raw() as usize,
                it.module != 0,
                it.device == gpu.device.handle(),
            );
            p.note("heard", (it.domain, it.phase, it.api, it.result, handles, &it.text));
        }
        let identified =
            heard[1..].iter().map(|it| (it.context, it.correlation != 0, it.kernel_number != 0));
        let expected = p.either(
            Difference::KernelDomainFields,
            (gpu.context.handle(), true, true),
            (0, false, false),
        );
        assert_eq!(identified.collect::<Vec<_>>(), [expected; 3]);
        assert_eq!(heard[1].kernel_number, heard[2].kernel_number);
    });
}

#[test]
fn all_twelve_can_be_enabled() {
    compare(|p| {
        p.start(&[view::KERNEL]);
        let subscriber = Subscriber::new(p);
        for domain in [
            CONTEXT_CREATED,
            MODULE_LOADED,
            MODULE_UNLOADED,
            DISPATCHED,
            HOST_WAIT,
            API,
            THREADS,
            EVENT,
        ] {
            assert_eq!(
                subscriber.enable(domain, 1, 1),
                p.either(Difference::AllDomains, code::SUCCESS, code::NOT_IMPLEMENTED)
            );
        }
        assert_eq!(subscriber.unsubscribe(), code::SUCCESS);
    });
}

#[test]
fn contexts_and_modules() {
    ours(|p| {
        let gpu = Gpu::open();
        let subscriber =
            Subscriber::new(p).hearing(&[CONTEXT_CREATED, MODULE_LOADED, MODULE_UNLOADED]);
        let gpu = gpu.in_new_context();
        gpu.kernel("Square").destroy();
        let heard = subscriber.take();
        let (context, device, module) =
            (gpu.context.handle(), gpu.device.handle(), heard[3].module);
        assert_ne!(module, 0);
        let expected = [
            (CONTEXT_CREATED, ENTER, 0, 0, 0),
            (CONTEXT_CREATED, EXIT, context, 0, 0),
            (MODULE_LOADED, ENTER, context, device, 0),
            (MODULE_LOADED, EXIT, context, device, module),
            (MODULE_UNLOADED, ENTER, context, device, module),
            (MODULE_UNLOADED, EXIT, context, device, module),
        ];
        assert_eq!(
            heard
                .iter()
                .map(|it| (it.domain, it.phase, it.context, it.device, it.module))
                .collect::<Vec<_>>(),
            expected
        );
    });
}

#[test]
fn host_waits_share_their_records_ids() {
    ours(|p| {
        let gpu = Gpu::open();
        p.start(&[view::SYNCHRONIZATION]);
        let subscriber = Subscriber::new(p).hearing(&[HOST_WAIT]);
        gpu.immediate_list().wait();
        gpu.queue().wait();
        gpu.device.wait();
        assert_eq!(gpu.gate().wait_for(0), ZE_RESULT_NOT_READY);
        let (heard, records) = (subscriber.take(), p.take());
        let expected = records.synchronizations().into_iter().flat_map(|wait| {
            [
                (ENTER, wait.correlation, wait.context, 0),
                (EXIT, wait.correlation, wait.context, wait.result),
            ]
        });
        assert_eq!(heard.len(), 8);
        assert!(
            heard.iter().map(|it| (it.phase, it.correlation, it.context, it.result)).eq(expected),
            "{heard:#?}"
        );
    });
}

#[test]
fn every_call_with_its_arguments() {
    ours(|p| {
        let kernel = Gpu::open().kernel("Square");
        // SAFETY: the signature is the header's.
        let arguments: extern "C" fn() -> *const ze_kernel_set_group_size_params_t =
            unsafe { p.export("ptixCallbackGetArguments") };
        let subscriber = Subscriber::new(p).hearing(&[API]).reacting(move |_, _| {
            // SAFETY: the only call that is made has these parameters.
            assert_eq!(unsafe { *(*arguments()).pgroupSizeY }, 4);
        });
        kernel.set_group_size([2, 4, 1]);
        assert!(arguments().is_null());
        assert_eq!(subscriber.unsubscribe(), code::SUCCESS);
        kernel.set_group_size([1, 1, 1]);
        let heard: Vec<_> = subscriber.take().iter().map(|it| (it.api, it.phase)).collect();
        assert_eq!(heard, [("zeKernelSetGroupSize", ENTER), ("zeKernelSetGroupSize", EXIT)]);
    });
}

#[test]
fn the_librarys_thread_starts_and_stops_with_the_views() {
    ours(|p| {
        let subscriber = Subscriber::new(p).hearing(&[THREADS]);
        p.start(&[view::KERNEL]);
        host::wait_until(|| subscriber.count() >= 1);
        p.disable_all(&[view::KERNEL]);
        host::wait_until(|| subscriber.count() >= 2);
        let heard = subscriber.take();
        assert_eq!([heard[0].phase, heard[1].phase], [3, 4]);
        assert!(heard.iter().all(|it| it.detail == it.thread && it.thread != host::thread_id()));
    });
}

#[test]
fn lost_records_raise_an_event() {
    ours(|p| {
        let gpu = Gpu::open();
        let (queue, old) = (gpu.queue(), gpu.closed_list(|list| list.launch(gpu.kernel("Square"))));
        p.start(&[view::KERNEL]);
        let subscriber = Subscriber::new(p).hearing(&[EVENT]);
        queue.run(old);
        p.take();
        host::wait_until(|| subscriber.count() > 0);
        p.take();
        let [event] = &subscriber.take()[..] else { panic!("one loss is one event") };
        assert_eq!((event.phase, event.detail), (5, 1));
        assert!(event.text.as_ref().is_some_and(
            |text| text.starts_with("1 lost.") && text.contains("PTI_COLLECTION_MODE")
        ));
    });
}
