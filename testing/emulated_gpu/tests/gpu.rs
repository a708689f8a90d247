//! Intel's driver on the emulated GPU, with no tracing: its work completes, and the controls tell
//! the truth about it.

use emulated_gpu_control::{OperationKind, settings};
use harness::prelude::*;
use std::ptr::null_mut;
use workbench::process::stdout_of;
use workbench::{Driver, Setup};

const MEGABYTE: usize = 1 << 20;

#[test]
fn the_driver_sees_the_chosen_product() {
    for (product, pci_id, is_integrated) in
        [(Emulated::ArcB580, 0xe20b, false), (Emulated::LunarLake, 0x64a0, true)]
    {
        case().emulated(product).ours(|_| {
            let properties = Gpu::open().device.properties();
            assert_eq!((properties.deviceId, properties.timerResolution), (pci_id, 19_200_000));
            assert_eq!(properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED != 0, is_integrated);
        });
    }
}

#[test]
fn a_kernel_is_logged_with_its_name_its_groups_and_the_times_of_its_event() {
    on_each_emulated_gpu(|p| {
        let gpu = Gpu::open();
        let (list, kernels) = (gpu.immediate_list(), [gpu.kernel("First"), gpu.kernel("Second")]);
        let (first, event) = (host::raw_clock(), gpu.event(EventKind::Timestamp));
        p.device().log_ground_truth(true);
        p.device().set_kernel_ns(1_000_000);
        list.signalling(event).launch(kernels[0]);
        list.launch(kernels[1]);
        list.wait();
        let log = p.device().take_ground_truth();
        let summary = log.iter().map(|kernel| (kernel.name, kernel.end_ns - kernel.start_ns));
        assert_eq!(Vec::from_iter(summary), [("First", 1_000_000), ("Second", 1_000_000)]);
        assert!([first, log[0].start_ns, log[0].end_ns, log[1].start_ns].is_sorted());
        assert!(log[1].end_ns <= host::raw_clock());
        assert_eq!(event.ticks().kernelEnd - event.ticks().kernelStart, 19_200);

        for call in [Launch::Plain, Launch::Indirect(gpu.host_memory(12))] {
            list.launch_by(call, kernels[0], [2, 3, 7]);
            list.wait();
            let [kernel] = p.emulator().take_ground_truth()[..] else { panic!("{call:?}") };
            assert_eq!((kernel.kind, kernel.groups), (OperationKind::Kernel, 42));
        }
    });
}

#[test]
fn transfers_move_their_bytes_on_both_engines_and_are_logged_whole() {
    on_each_emulated_gpu(|p| {
        let compute = Gpu::open();
        p.device().log_ground_truth(true);
        for (gpu, longest_pattern) in [(compute, 8), (compute.on_copy_engine(), 1)] {
            let run = |kind, bytes: usize, append: &dyn Fn(List)| {
                gpu.queue().run(gpu.closed_list(append));
                let log = p.emulator().take_ground_truth();
                let summary = Vec::from_iter(log.iter().map(|one| (one.kind, one.bytes as usize)));
                assert_eq!(summary, [(kind, bytes)], "on {:?}", gpu.engine);
            };
            for size in [1, 16, 1000, 4096, 100_003] {
                let [from, to] = [(); 2].map(|()| gpu.host_memory(size));
                let (device, bytes) =
                    (gpu.device_memory(size), Vec::from_iter((0..251).cycle().take(size)));
                from.write(&bytes);
                run(OperationKind::Copy, size, &|list| list.copy(device, from));
                run(OperationKind::Copy, size, &|list| list.copy(to, device));
                assert!(to.read() == bytes, "a copy of {size} bytes");
                for pattern in [1, 2, 4, 8].map(|length| &[9, 8, 7, 6, 5, 4, 3, 2][..length]) {
                    if size % pattern.len() == 0 && pattern.len() <= longest_pattern {
                        run(OperationKind::Fill, size, &|list| list.fill(to, pattern));
                        assert!(to.read() == pattern.repeat(size / pattern.len()), "{pattern:?}");
                    }
                }
            }
            let [from, to] = [(); 2].map(|()| gpu.host_memory(64));
            from.write(&[1; 64]);
            to.write(&[0; 64]);
            run(OperationKind::Copy, 32, &|list| list.copy_region(to, from, [8, 4, 1], 16));
            assert_eq!(to.read(), [[1; 8], [0; 8]].as_flattened().repeat(4));
        }
    });
}

#[test]
fn the_device_queries_an_events_timestamps() {
    on_each_emulated_gpu(|_| {
        let gpu = Gpu::open();
        let (list, event) = (gpu.immediate_list(), gpu.event(EventKind::Timestamp));
        let result = gpu.host_memory(32);
        list.signalling(event).launch(gpu.kernel("Square"));
        list.after(event).query_timestamps(result, event);
        list.wait();
        let times = [event.ticks().kernelStart, event.ticks().kernelEnd].map(u64::to_ne_bytes);
        assert_eq!(result.read(), times.as_flattened().repeat(2));
    });
}

#[test]
fn commands_and_submissions_are_counted() {
    on_each_emulated_gpu(|p| {
        let gpu = Gpu::open();
        let (list, queue, kernel) = (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
        let ten = gpu.closed_list(|list| (0..10).for_each(|_| list.launch(kernel)));
        let counted = |work: &dyn Fn()| {
            let [before, after] = [(); 2].map(|()| {
                work();
                assert!(p.device().wait_idle());
                p.emulator().counts()
            });
            after - before
        };
        let singly = counted(&|| (0..10).for_each(|_| list.launch(kernel)));
        assert_eq!((singly.kernels, singly.submissions), (10, 10), "{singly:?}");
        let together = counted(&|| queue.execute(&[ten]));
        assert_eq!((together.kernels, together.submissions), (10, 1), "{together:?}");
    });
}

#[test]
fn work_waits_for_the_resume_and_for_its_events() {
    on_each_emulated_gpu(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let (gate, done) = (gpu.gate(), gpu.event(EventKind::Plain));
        p.device().log_ground_truth(true);
        p.device().pause();
        list.signalling(done).launch(kernel);
        assert!(!p.device().wait_idle());
        assert_eq!(done.wait_for(10_000_000), ZE_RESULT_NOT_READY);
        let resumed = host::raw_clock();
        p.device().resume();
        done.wait();

        list.after(gate).launch(kernel);
        assert!(!p.device().wait_idle());
        let opened = host::raw_clock();
        gate.signal();
        assert!(p.device().wait_idle());
        let [first, second] = p.device().take_ground_truth()[..] else { panic!("two kernels") };
        assert!([resumed, first.start_ns, opened, second.start_ns].is_sorted());
    });
}

#[test]
fn memory_is_counted_and_limited() {
    const SIZE: usize = 1000 * MEGABYTE;
    for product in Emulated::ALL {
        let limit = (SIZE * 3 / 2).to_string();
        case().emulated(product).env(settings::MEMORY_LIMIT, limit).ours(|p| {
            let gpu = Gpu::open();
            let allocate = || {
                let stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC;
                let desc = ze_device_mem_alloc_desc_t { stype, ..Default::default() };
                let (context, device) = (gpu.context.raw(), gpu.device.raw());
                ze!(zeMemAllocDevice(context, &desc, SIZE, 64, device, &mut null_mut()))
            };
            let before = p.emulator().memory_held();
            assert_eq!(allocate(), ZE_RESULT_SUCCESS);
            let grown = (p.emulator().memory_held() - before) as usize;
            assert!((SIZE..SIZE + 16 * MEGABYTE).contains(&grown), "{grown}");
            // An integrated GPU's memory is the host's, which the driver hands out even if it
            // cannot map it for the GPU.
            let is_refused = allocate() == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
            assert_eq!(is_refused, product == Emulated::ArcB580);
            assert!(p.emulator().memory_held() as usize <= SIZE * 3 / 2);
            p.emulator().set_memory_limit(4 * SIZE as u64);
            assert_eq!(allocate(), ZE_RESULT_SUCCESS);
            assert!(p.emulator().memory_held() as usize > 2 * SIZE);
        });
    }
}

#[test]
fn a_script_and_its_python_child_reach_the_driver_and_know_their_own_files() {
    let python = "import ctypes, os, sys
print(ctypes.CDLL('libze_loader.so.1').zeInit(1), os.path.samefile(os.readlink('/proc/self/exe'), sys.executable))";
    let setup = Setup::new(workbench::Pti::None, Driver::Emulated(Emulated::ArcB580));
    let mut shell = setup.command("sh").unwrap();
    shell.args(["-c", r#"python3 -c "$1"; echo "$0""#, "a name", python]);
    assert_eq!(stdout_of(&mut shell).unwrap(), "0 True\na name\n");
}
