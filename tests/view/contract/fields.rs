//! The fields of each kind of record.

use harness::prelude::*;

/// The one operation that `append` puts on an immediate list.
fn only_operation(p: &Probe, gpu: Gpu, append: impl FnOnce(List)) -> Operation {
    let list = gpu.immediate_list();
    let records = p.observe(view::OPERATIONS, || {
        append(list);
        // On Lunar Lake, the event that Intel's library gives a fill makes the wait return early.
        assert!(p.device().wait_idle());
        list.wait();
    });
    let [operation] = records.operations()[..] else { panic!("{records:#?}") };
    operation.clone()
}

#[test]
fn kernels_name_their_device_and_engine() {
    case().env(settings::PROFILE, "pvc").compare(|p| {
        let first = Gpu::open();
        for gpu in [first, first.on_device(1), first.on_sub_device(1), first.in_new_context()] {
            let kernel = only_operation(p, gpu, |list| list.launch(gpu.kernel("Square")));
            assert_eq!(
                (kernel.device.handle, kernel.device.uuid),
                (gpu.device.handle(), gpu.device.uuid())
            );
            assert_eq!((kernel.context, kernel.thread), (gpu.context.handle(), host::thread_id()));
        }
        let (copier, memory) = (first.on_copy_engine().on_engine_index(1), first.device_memory(8));
        let fill = only_operation(p, copier, |list| list.fill(memory, &[1]));
        assert_eq!(fill.engine, [copier.engine.ordinal, 1]);
    });
}

#[test]
fn a_failed_pci_query_gives_a_zero_address() {
    case().env(settings::FAIL, "zeDevicePciGetPropertiesExt:0:0x78000001").compare(|p| {
        let gpu = Gpu::open();
        only_operation(p, gpu, |list| list.launch(gpu.kernel("Square")));
    });
}

/// The name in the record of a kernel.
fn recorded_name(p: &Probe, gpu: Gpu, kernel: &str) -> String {
    let records = p.trace(&[view::KERNEL], || {
        let list = gpu.immediate_list();
        list.launch(gpu.kernel(kernel));
        list.wait();
    });
    let [name] = records.names()[..] else { panic!("{records:#?}") };
    name.to_owned()
}

#[test]
fn kernel_names_are_demangled() {
    compare(|p| {
        let gpu = Gpu::open();
        let long = "x".repeat(5000);
        let keeps_names =
            system() == System::Windows && p.either(Difference::MangledNames, false, true);
        for (name, readable) in [
            ("_ZTSN2ns4GemmIfEE", "ns::Gemm<float>"),
            ("_Z3fooPfi", "foo(float*, int)"),
            (
                "_ZTSZZ4mainENKUlRN4sycl3_V17handlerEE_clES2_EUlNS0_2idILi1EEEE_",
                "main::{lambda(sycl::_V1::handler&)#1}::operator()(sycl::_V1::handler&) const::\
                 {lambda(sycl::_V1::id<1>)#1}",
            ),
            ("_ZTS6ReduceILm4EdE", "Reduce<4ul, double>"),
            ("_Znot_a_mangled_name", "_Znot_a_mangled_name"),
            ("plain_name", "plain_name"),
            (&long, &long),
        ] {
            assert_eq!(recorded_name(p, gpu, name), if keeps_names { name } else { readable });
        }
    });
}

#[test]
fn a_name_that_looks_like_a_type_is_kept() {
    compare(|p| {
        let demangles = system() == System::Linux && p.either(Difference::PlainNames, false, true);
        assert_eq!(recorded_name(p, Gpu::open(), "f"), if demangles { "float" } else { "f" });
    });
}

#[test]
fn copies_between_all_types_of_memory() {
    compare(|p| {
        let (gpu, size) = (Gpu::open(), 96);
        let other = gpu.on_device(1);
        let each_type = || {
            let on_host = [Memory::unregistered(size), gpu.host_memory(size)];
            let on_devices = [gpu, other].map(|g| [g.device_memory(size), g.shared_memory(size)]);
            [on_host, on_devices[0], on_devices[1]].concat()
        };
        let destinations = each_type();
        for from in each_type() {
            for &to in &destinations {
                assert_eq!(only_operation(p, gpu, |list| list.copy(to, from)).bytes, 96);
            }
        }
    });
}

#[test]
fn fills_of_all_types_of_memory() {
    compare(|p| {
        let gpu = Gpu::open();
        for to in [gpu.host_memory(64), gpu.device_memory(64), gpu.shared_memory(64)] {
            assert_eq!(only_operation(p, gpu, |list| list.fill(to, &[1, 2])).bytes, 64);
        }
    });
}

#[test]
fn a_fill_reports_its_pattern() {
    compare(|p| {
        let gpu = Gpu::open();
        let (memory, pattern) = (gpu.device_memory(64), Vec::from_iter(1..=16));
        for (length, value) in [(1, 0x01), (4, 0x0403_0201), (16, 0x0807_0605_0403_0201)] {
            let fill = only_operation(p, gpu, |list| list.fill(memory, &pattern[..length]));
            assert_eq!(fill.fill_value, p.either(Difference::FillValue, value, 0));
        }
    });
}

#[test]
fn a_region_copy_reports_the_bytes_it_moves() {
    compare(|p| {
        let gpu = Gpu::open();
        let (to, from) = (gpu.device_memory(4096), gpu.device_memory(4096));
        for (depth, slices) in [(0, 1), (3, 3)] {
            let copy = only_operation(p, gpu, |list| list.copy_region(to, from, [8, 4, depth], 16));
            let moved = 8 * 4 * slices;
            assert_eq!(copy.bytes, p.either(Difference::RegionBytes, moved, moved * 16));
        }
    });
}

#[test]
fn uploads_and_fills_name_a_device() {
    compare(|p| {
        let gpu = Gpu::open();
        let (host, device) = (gpu.host_memory(64), gpu.device_memory(64));
        let upload = only_operation(p, gpu, |list| list.copy(device, host));
        let fill = only_operation(p, gpu, |list| list.fill(device, &[1]));
        let host_fill = only_operation(p, gpu, |list| list.fill(host, &[1]));
        let difference = Difference::DeviceOfUploadsAndFills;
        for operation in [&upload, &fill, &host_fill] {
            assert_eq!(operation.device.handle, p.either(difference, gpu.device.handle(), 0));
        }
        assert_eq!(host_fill.device.uuid, p.either(difference, gpu.device.uuid(), [0; 16]));

        let (far, list) = (gpu.on_device(1).device_memory(64), gpu.immediate_list());
        let records = p.trace(&[view::FILL], || {
            list.fill(far, &[1]);
            list.wait();
        });
        let named = &records.operations()[0].device;
        assert_eq!(named.uuid, gpu.on_device(1).device.uuid());
        assert_eq!(named.pci_address == fill.device.pci_address, p.either(difference, false, true));
    });
}

#[test]
fn overhead_records_describe_the_librarys_own_calls() {
    compare(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        p.start(&[view::KERNEL]);
        let before = p.device().call_counts();
        let records = p.trace(&[view::KERNEL, view::OVERHEAD], || {
            list.launch(kernel);
            list.wait();
        });
        let after = p.device().call_counts();
        let mut names = Vec::new();
        for overhead in records.overheads() {
            assert_eq!((overhead.kind, overhead.count), (5, 1));
            assert_eq!(overhead.duration, overhead.end - overhead.start);
            assert_ne!(overhead.thread, 0);
            names.push(p.api_name(group::LEVEL_ZERO, overhead.api).expect("a driver call"));
        }
        // SAFETY: the function is not called.
        let is_in_loader = |name| unsafe { loader().export::<usize>(name) }.is_some();
        // Intel's library also reports a call that it gives up because the loader lacks it.
        names.retain(|name| p.is_ours() || is_in_loader(*name));
        // A graph call that is looked up by name reaches the driver in its `Exp` form.
        for name in names.iter().filter(|name| !name.contains("Graph")) {
            let made = after.get(name).unwrap_or(&0) - before.get(name).unwrap_or(&0);
            assert!(names.iter().filter(|other| *other == name).count() as u64 <= made, "{name}");
        }
        assert!(names.contains(&"zeEventQueryKernelTimestamp"));
        let polls_status = names.contains(&"zeEventQueryStatus");
        assert_eq!(polls_status, p.either(Difference::OverheadCalls, false, true));
    });
}
