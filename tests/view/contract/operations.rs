//! Which calls give which records.

use harness::prelude::*;
use std::ptr::null_mut;

const EVERYTHING: &[u32] = &[
    view::KERNEL,
    view::COPY,
    view::FILL,
    view::PEER_COPY,
    view::SYNCHRONIZATION,
    view::DRIVER_API,
];

#[test]
fn every_launch_call_gives_a_kernel() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel, counts) =
            (gpu.immediate_list(), gpu.kernel("Square"), gpu.host_memory(12));
        let records = p.observe(EVERYTHING, || {
            for call in [
                Launch::Plain,
                Launch::WithParameters,
                Launch::WithArguments([2, 1, 1]),
                Launch::Cooperative,
                Launch::Indirect(counts),
            ] {
                list.launch_by(call, kernel, [2, 1, 1]);
            }
            list.wait();
        });
        assert_eq!(records.names(), ["Square"; 5]);
    });
}

#[test]
fn copies_fills_and_barriers_on_each_kind_of_list() {
    for (is_immediate, copy_only) in [(true, false), (true, true), (false, false), (false, true)] {
        compare(|p| {
            let records = p.observe(EVERYTHING, || {
                let gpu = if copy_only { Gpu::open().on_copy_engine() } else { Gpu::open() };
                let (host, device, done) =
                    (gpu.host_memory(256), gpu.device_memory(256), gpu.gate());
                let append = |list: List| {
                    list.copy(device, host);
                    list.copy_from_context(device, gpu.context, host.first(100));
                    list.copy_region(host, device, [8, 4, 2], 16);
                    list.signalling(done).fill(device, &[7]);
                    list.after(done).barrier();
                    list.memory_barrier(device);
                };
                if is_immediate {
                    let list = gpu.immediate_list();
                    append(list);
                    list.wait();
                } else {
                    gpu.queue().run(gpu.closed_list(append));
                }
            });
            assert_eq!((records.operations().len(), records.synchronizations().len()), (4, 3));
        });
    }
}

#[test]
fn each_view_gives_only_its_own_records() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let (near, far) = (gpu.device_memory(64), gpu.on_device(1).device_memory(64));
        for &kind in EVERYTHING {
            p.observe(&[kind], || {
                list.launch(kernel);
                list.fill(near, &[1]);
                list.copy(far, near);
                list.copy(near, Memory::unregistered(64));
                list.barrier();
                list.wait();
            });
        }
    });
}

#[test]
fn without_peer_access_a_copy_is_ordinary() {
    compare(|p| {
        let gpu = Gpu::open();
        let (near, far) = (gpu.device_memory(64), gpu.on_device(1).device_memory(64));
        let list = gpu.immediate_list();
        p.device().fail("zeDeviceCanAccessPeer", When::Always, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
        let records = p.observe(view::OPERATIONS, || {
            list.copy(far, near);
            list.wait();
        });
        assert_eq!(records.operations()[0].kind, view::COPY);
    });
}

#[test]
fn every_host_wait_gives_a_record_also_at_a_timeout() {
    for made_under_tracing in [false, true] {
        compare(|p| {
            if made_under_tracing {
                p.start(&[view::SYNCHRONIZATION]);
            }
            let gpu = Gpu::open();
            let (list, queue, gate) = (gpu.immediate_list(), gpu.queue(), gpu.gate());
            let fence = queue.fence();
            let records = p.observe(&[view::SYNCHRONIZATION, view::DRIVER_API], || {
                list.wait_on_event(gate);
                queue.execute_with_fence(&[gpu.closed_list(|l| l.wait_on_event(gate))], fence);
                for timeout in [0, 1000, FOREVER] {
                    if timeout == FOREVER {
                        gate.signal();
                    }
                    gate.wait_for(timeout);
                    ze!(zeFenceHostSynchronize(fence.raw(), timeout));
                    ze!(zeCommandListHostSynchronize(list.raw(), timeout));
                    ze!(zeCommandQueueSynchronize(queue.raw(), timeout));
                }
                gpu.device.wait();
            });
            assert_eq!(records.synchronizations().len(), 13);
        });
    }
}

#[test]
fn a_failed_append_gives_only_its_call() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let records = p.observe(EVERYTHING, || {
            let error = ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
            p.device().fail("zeCommandListAppendLaunchKernel", When::Nth(1), error);
            let count = ze_group_count_t { groupCountX: 1, groupCountY: 1, groupCountZ: 1 };
            let (raw, none) = (list.raw(), null_mut());
            let result = ze!(zeCommandListAppendLaunchKernel(
                raw,
                kernel.raw(),
                &count,
                none,
                0,
                null_mut()
            ));
            assert_eq!(result, error);
            list.launch(kernel);
            list.wait();
        });
        assert_eq!(records.names(), ["Square"]);
    });
}

#[test]
fn other_appends_give_only_their_calls() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, event, memory) = (gpu.immediate_list(), gpu.gate(), gpu.shared_memory(64));
        let records = p.observe(EVERYTHING, || {
            let (raw, time) = (list.raw(), memory.raw().cast());
            list.signal_event(event);
            list.wait_on_event(event);
            list.reset_event(event);
            ze!(zeCommandListAppendMemoryPrefetch(raw, memory.raw(), 64));
            ze!(zeCommandListAppendWriteGlobalTimestamp(raw, time, null_mut(), 0, null_mut()));
            list.wait();
        });
        assert!(records.operations().is_empty());
    });
}

/// Zero; a new object, for the handles that a tracer looks into; or the address of zeros.
fn blank<T>(gpu: Gpu) -> T {
    let word = match std::any::type_name::<T>() {
        name if name == std::any::type_name::<ze_event_handle_t>() => gpu.gate().handle(),
        name if name == std::any::type_name::<ze_command_list_handle_t>() => {
            gpu.regular_list(0).handle()
        }
        name if name == std::any::type_name::<ze_command_queue_handle_t>() => gpu.queue().handle(),
        name if name.starts_with('*') => Memory::unregistered(4096).raw() as usize,
        _ => 0,
    };
    // SAFETY: Level Zero's parameters are integers, pointers and plain structures of up to 64 bytes.
    unsafe { std::mem::transmute_copy(&[word; 8]) }
}

/// The device fails each call before it looks at the arguments, so they can be blank.
#[test]
#[allow(non_snake_case, unused_variables)]
fn every_call_that_the_loader_traces_gives_a_record() {
    macro_rules! call_each {
        ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty, $params:ty, $register:ident;)*) => {
            [$((stringify!($name), (|p, gpu| {
                $(let $parameter = blank::<$type>(gpu);)*
                p.device().fail(stringify!($name), When::Always, ZE_RESULT_ERROR_NOT_AVAILABLE);
                ze!($name($($parameter),*));
                p.device().clear_failures();
            }) as fn(&Probe, Gpu))),*]
        };
    }
    // The loader or a tracer reads the arguments of these before the driver can refuse them.
    let need_arguments = ["zeInit", "zeDriverGet"];
    let families = ["zeInitDrivers", "zer", "zeCommandListAppend", "zeCommandQueueExecute"];
    compare(|p| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        let mut recorded = 0;
        for (name, call) in for_each_traced_call!(call_each) {
            if need_arguments.contains(&name) || families.iter().any(|f| name.starts_with(f)) {
                continue;
            }
            p.note("calling", name);
            call(p, gpu);
            let records = p.take();
            recorded += usize::from(
                records
                    .calls()
                    .last()
                    .is_some_and(|call| p.api_name(call.group, call.api) == Ok(name)),
            );
            p.note_records(&records);
        }
        assert!(recorded > 150, "only {recorded} calls were recorded");
    });
}

#[test]
fn the_with_parameters_calls_give_operations() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, memory, kernel) =
            (gpu.immediate_list(), gpu.device_memory(64), gpu.kernel("Square"));
        let records = p.trace(view::OPERATIONS, || {
            list.copy_with_parameters(memory, Memory::unregistered(32));
            list.fill_with_parameters(memory, &[1]);
            list.execute_with_parameters(gpu.closed_list(|list| list.launch(kernel)));
            list.wait();
        });
        let all = vec![
            "zeCommandListAppendMemoryCopyWithParameters(M2D)",
            "zeCommandListAppendMemoryFillWithParameters(M2D)",
            "Square",
        ];
        assert_eq!(records.names(), p.either(Difference::WithParameters, all, vec![]));
    });
}

#[test]
fn image_copies_give_records_and_signal_their_events() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, memory, done) = (gpu.immediate_list(), gpu.host_memory(4096), gpu.gate());
        let records = p.trace(view::OPERATIONS, || {
            let [from, to] = [(); 2].map(|()| gpu.image(ZE_IMAGE_FORMAT_LAYOUT_16, 16, 8));
            list.write_image(from, memory, [4, 2]);
            list.copy_image_region(to, from, [4, 4]);
            list.read_image(memory, to, [2, 2]);
            list.signalling(done).copy_image(to, from);
            list.wait();
        });
        let mut operations = records.operations();
        operations.sort_by_key(|operation| operation.start);
        let bytes: Vec<_> = operations.iter().map(|operation| operation.bytes).collect();
        assert_eq!(bytes, p.either(Difference::ImageCopies, vec![16, 32, 8, 256], vec![]));
        let status = p.either(Difference::ImageCopies, ZE_RESULT_SUCCESS, ZE_RESULT_NOT_READY);
        assert_eq!(done.status(), status);
    });
}

#[test]
fn image_copies_with_a_pitch_give_records() {
    case().env("PTI_COLLECTION_MODE", "0").compare(|p| {
        p.start(&[]);
        let gpu = Gpu::open();
        let (list, memory) = (gpu.immediate_list(), gpu.host_memory(4096).raw());
        let (raw, image) = (list.raw(), gpu.image(ZE_IMAGE_FORMAT_LAYOUT_32, 16, 8).raw());
        let region = &ze_image_region_t { width: 4, height: 2, depth: 1, ..Default::default() };
        let (signal, waits) = (null_mut(), null_mut());
        let records = p.trace(view::OPERATIONS, || {
            ze_ok!(zeCommandListAppendImageCopyFromMemoryExt(
                raw, image, memory, region, 64, 0, signal, 0, waits
            ));
            ze_ok!(zeCommandListAppendImageCopyToMemoryExt(
                raw, memory, image, region, 64, 0, signal, 0, waits
            ));
            list.wait();
        });
        let bytes: Vec<_> = records.operations().iter().map(|copy| copy.bytes).collect();
        assert_eq!(bytes, p.either(Difference::PitchedImageCopies, vec![32, 32], vec![]));
    });
}

#[test]
fn an_image_from_before_tracing_can_be_destroyed() {
    case().fatal_to_intel(Difference::OldImageDestroyed, End::Crash, |p| {
        let image = Gpu::open().image(ZE_IMAGE_FORMAT_LAYOUT_32, 4, 4);
        assert_eq!(p.trace(&[view::DRIVER_API], || image.destroy()).calls().len(), 1);
    });
}

#[test]
fn a_call_with_no_result_code_reports_whether_it_gave_a_handle() {
    compare(|p| {
        let gpu = Gpu::open();
        p.observe(&[view::DRIVER_API], || {
            p.note("null", ze!(zeDriverGetDefaultContext(gpu.driver())).is_null());
        });
    });
}
