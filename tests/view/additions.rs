//! The views of `ptix.h` for memory, kernels, executing devices and polls.

use crate::devices::{on_each_device, software};
use harness::client::Synchronization;
use harness::client::additions::{Addition, MemoryChange};
use harness::client::own::{Client, Habits};
use harness::prelude::*;
use std::ptr::{null, null_mut};

const HOST: u32 = 1;
const DEVICE: u32 = 2;
const SHARED: u32 = 3;

fn open(p: &Probe, views: &[u32]) -> Client {
    Client::open(**p, views, Habits::default())
}

fn changes(records: &Records) -> Vec<&MemoryChange> {
    let all = records.additions().into_iter();
    all.filter_map(|it| if let Addition::Memory(change) = it { Some(change) } else { None })
        .collect()
}

#[test]
fn the_programs_allocations_and_frees_are_recorded_and_not_the_librarys() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (earlier, kernel) = (gpu.device_memory(8), gpu.kernel("Square"));
        let (client, alone) =
            (open(p, &[view::MEMORY, view::KERNEL, view::DRIVER_API]), open(p, &[view::MEMORY]));
        let [device, host, shared] =
            [gpu.device_memory(100), gpu.host_memory(200), gpu.shared_memory(300)];
        let list = gpu.immediate_list();
        list.replay(list.capture(|| list.launch(kernel)).instantiate());
        list.wait();
        let description = ze_host_mem_alloc_desc_t::default();
        let refused = ze!(zeMemAllocHost(gpu.context.raw(), &description, 0, 8, &mut null_mut()));
        assert_ne!(refused, ZE_RESULT_SUCCESS);
        gpu.free(earlier);
        let stype = ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC;
        let policy = ze_memory_free_ext_desc_t { stype, ..Default::default() };
        ze_ok!(zeMemFreeExt(gpu.context.raw(), &policy, host.raw()));

        let (records, own) = (client.close(), gpu.device.raw().addr());
        let expected = [
            (false, device.raw().addr(), 100, DEVICE, own),
            (false, host.raw().addr(), 200, HOST, 0),
            (false, shared.raw().addr(), 300, SHARED, own),
            (true, earlier.raw().addr(), 0, 0, 0),
            (true, host.raw().addr(), 0, 0, 0),
        ];
        for records in [&records, &alone.close()] {
            let facts = |c: &MemoryChange| (c.is_free, c.address, c.bytes, c.kind, c.device.handle);
            assert_eq!(changes(records).into_iter().map(facts).collect::<Vec<_>>(), expected);
        }
        assert_eq!(changes(&records)[0].device, records.operations()[0].device);
        for change in changes(&records) {
            let calls = records.calls();
            let call = calls.iter().find(|call| call.correlation == change.correlation).unwrap();
            let time = if change.is_free { call.start } else { call.end };
            assert_eq!((change.api, change.thread, change.time), (call.api, call.thread, time));
            assert_eq!(change.context, gpu.context.raw().addr());
        }
    });
}

#[cfg(feature = "all-suites")]
#[test]
fn physical_memory_is_recorded_by_its_handle() {
    on_each_emulated_gpu(|p| {
        let (gpu, size) = (Gpu::open(), 2 << 20);
        let client = open(p, &[view::MEMORY]);
        let stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC;
        let mut description = ze_physical_mem_desc_t { stype, size, ..Default::default() };
        let memory: ze_physical_mem_handle_t =
            ze_get!(zePhysicalMemCreate(gpu.context.raw(), gpu.device.raw(), &mut description));
        ze_ok!(zePhysicalMemDestroy(gpu.context.raw(), memory));
        let records = client.close();
        let [made, freed] = changes(&records)[..] else { panic!("{records:?}") };
        assert_eq!((made.address, made.bytes, made.kind), (memory.addr(), size as u64, DEVICE));
        assert_eq!((freed.is_free, freed.address), (true, memory.addr()));
    });
}

#[test]
fn a_kernels_properties_are_the_drivers_and_are_asked_for_once() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let (plain, client) = (open(p, &[view::KERNEL]), open(p, &[view::KERNEL, view::OVERHEAD]));
        list.launch(kernel);
        list.wait();
        assert!(client.take().additions().is_empty());
        client.switch(view::KERNEL_PROPERTIES, true);
        (0..3).for_each(|_| list.launch(kernel));
        list.wait();
        let records = client.close();

        let stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES;
        let mut truth = ze_kernel_properties_t { stype, ..Default::default() };
        ze_ok!(zeKernelGetProperties(kernel.raw(), &mut truth));
        assert!([8, 16, 32].contains(&truth.maxSubgroupSize));
        assert_eq!(records.additions().len(), 3);
        for pair in records.0.windows(2) {
            let Record::Operation(operation) = &pair[1] else { continue };
            let expected = Addition::KernelProperties {
                kernel_id: operation.id,
                simd_width: truth.maxSubgroupSize,
                memory: [truth.privateMemSize, truth.spillMemSize, truth.localMemSize],
                registers: 128,
            };
            assert_eq!(pair[0], Record::Addition(expected));
        }
        let calls = records.overheads().into_iter().map(|it| p.api_name(group::LEVEL_ZERO, it.api));
        assert_eq!(calls.filter(|name| *name == Ok("zeKernelGetProperties")).count(), 1);
        assert!(plain.close().additions().is_empty());
    });
}

#[test]
fn a_module_build_and_a_kernel_creation_name_their_kernel() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let client = open(p, &[view::DRIVER_API, view::KERNEL_NAME]);
        let (plain, without_calls) = (open(p, &[view::DRIVER_API]), open(p, &[view::KERNEL_NAME]));
        gpu.kernel("_ZTSN2ns4GemmIfEE");
        let records = client.close();
        let named = records.0.windows(2).filter_map(|pair| match pair {
            [Record::Addition(Addition::KernelName { correlation, name }), Record::Call(call)] => {
                assert_eq!(*correlation, call.correlation);
                Some((p.api_name(call.group, call.api).unwrap(), *name))
            }
            _ => None,
        });
        let expected = ["zeModuleCreate", "zeKernelCreate"].map(|call| (call, "ns::Gemm<float>"));
        assert_eq!(named.collect::<Vec<_>>(), expected);
        assert!(plain.close().additions().is_empty() && without_calls.close().0.is_empty());
    });
}

/// Has `runner` fill and copy the memory of `owner`, and run a barrier.
fn check_executing_device(p: &Probe, runner: Gpu, owner: Gpu) {
    let (list, [from, to]) =
        (runner.immediate_list(), [owner.device_memory(64), owner.host_memory(64)]);
    let client = open(p, &[view::COPY, view::FILL, view::SYNCHRONIZATION, view::EXECUTING_DEVICE]);
    list.fill(from, &[1]);
    list.copy(to, from);
    list.barrier();
    list.wait();
    let records = client.close();
    assert_eq!(records.additions().len(), 3);
    for pair in records.0.windows(2) {
        let Record::Addition(Addition::ExecutingDevice { correlation, engine, device }) = &pair[0]
        else {
            continue;
        };
        assert_eq!(
            (device.handle, device.uuid),
            (runner.device.raw().addr(), runner.device.uuid())
        );
        assert_eq!(*engine, [runner.engine.ordinal, runner.engine.index]);
        match &pair[1] {
            Record::Operation(it) => {
                assert_eq!((it.correlation, it.device.uuid), (*correlation, owner.device.uuid()))
            }
            Record::Synchronization(it) => {
                assert!(it.is_barrier() && it.correlation == *correlation)
            }
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn a_copy_fill_or_barrier_names_the_device_that_ran_it() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        check_executing_device(p, gpu, gpu);
    });
    software("pvc").ours(|p| {
        let gpu = Gpu::open();
        check_executing_device(p, gpu.on_sub_device(1), gpu.on_sub_device(0));
    });
}

#[test]
fn a_client_can_leave_out_polls() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let (list, kernel, done) = (gpu.immediate_list(), gpu.kernel("Square"), gpu.gate());
        let views = [view::KERNEL, view::SYNCHRONIZATION, view::DRIVER_API];
        let (client, plain) = (open(p, &views), open(p, &views));
        client.switch(view::SKIP_POLLS, true);
        list.signalling(done).launch(kernel);
        done.wait_for(0);
        done.wait();
        done.poll();
        ze!(zeCommandListHostSynchronize(list.raw(), 0));
        let (records, all) = (client.close(), plain.close());
        let names = records.calls().into_iter().map(|it| p.api_name(it.group, it.api).unwrap());
        let expected = ["zeCommandListAppendLaunchKernel", "zeEventHostSynchronize"];
        assert_eq!(names.collect::<Vec<_>>(), expected);
        assert_eq!((records.names(), records.synchronizations().len()), (vec!["Square"], 1));
        assert!(all.calls().len() >= 5 && all.synchronizations().len() >= 3);

        // The choice ends with its client.
        let next = open(p, &[view::SYNCHRONIZATION]);
        done.wait_for(0);
        assert_eq!(next.close().synchronizations().len(), 1);
    });
}

#[test]
fn a_spin_is_one_wait_for_a_client_that_leaves_out_polls() {
    on_each_device(|p| {
        let gpu = Gpu::open();
        let client = open(p, &[view::SYNCHRONIZATION, view::SKIP_POLLS]);
        // Many polls fail, and then `between` has the event signalled.
        let spin = |poll: fn(Event) -> ze_result_t, between: fn(Event)| {
            let (gate, before) = (gpu.gate(), host::raw_clock());
            (0..20_000).for_each(|_| assert_eq!(poll(gate), ZE_RESULT_NOT_READY));
            let failed = host::raw_clock();
            between(gate);
            (0..2).for_each(|_| assert_eq!(poll(gate), ZE_RESULT_SUCCESS));
            let records = client.take();
            let describe = |wait: &Synchronization| {
                assert!([before, wait.start, failed, wait.end].is_sorted());
                assert_eq!((wait.event, wait.thread), (gate.raw().addr(), host::thread_id()));
                p.api_name(wait.group, wait.api).unwrap()
            };
            records.synchronizations().into_iter().map(describe).collect::<Vec<_>>()
        };
        let elsewhere = |gate: Event| host::on_new_thread(|| gate.signal());
        assert_eq!(spin(Event::status, elsewhere), ["zeEventQueryStatus"]);
        assert_eq!(spin(|gate| gate.wait_for(0), elsewhere), ["zeEventHostSynchronize"]);
        assert!(spin(Event::status, Event::signal).is_empty(), "another call ends a spin");

        let gate = gpu.gate();
        (0..3).for_each(|_| _ = gate.status());
        std::thread::sleep(std::time::Duration::from_millis(5));
        elsewhere(gate);
        gate.poll();
        assert_eq!(client.close().0, [], "slow polls are no spin");
    });
}

#[test]
fn null_names_and_callbacks_are_refused() {
    case().may_log().ours(|p| {
        let results = [
            p.range_push(null(), null()),
            p.range_mark(null(), null()),
            p.control_subscribe(None, null(), 0),
            p.control_unsubscribe(None, 0),
        ];
        assert_eq!(results, [code::BAD_ARGUMENT; 4]);
    });
}
