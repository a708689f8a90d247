//! Collection modes and environment variables.

use harness::prelude::*;

const MODE: &str = "PTI_COLLECTION_MODE";

#[test]
fn each_mode_traces_only_while_a_view_is_on() {
    for mode in ["0", "1", "2", "7"] {
        case().env(MODE, mode).compare(|p| {
            p.note("local", p.local_available());
            let gpu = Gpu::open();
            let (list, queue, kernel) = (gpu.immediate_list(), gpu.queue(), gpu.kernel("Square"));
            let work = || {
                list.launch(kernel);
                list.wait();
                queue.run(gpu.closed_list(|list| list.launch(kernel)));
            };
            for _ in 0..2 {
                work();
                assert_eq!(p.observe(&[view::KERNEL, view::DRIVER_API], work).names().len(), 2);
            }
        });
    }
}

#[test]
fn only_the_full_mode_knows_a_list_built_while_no_view_was_on() {
    for (mode, records) in [("0", 1), ("1", 0), ("2", 0)] {
        case().env(MODE, mode).compare(|p| {
            p.start(&[]);
            let gpu = Gpu::open();
            let (queue, kernel) = (gpu.queue(), gpu.kernel("Square"));
            let list = gpu.closed_list(|list| list.launch(kernel));
            let mut traced = p.trace(&[view::KERNEL, view::DRIVER_API], || queue.run(list));
            // That is `Difference::WholeRuns`.
            traced
                .0
                .retain(|it| !matches!(it, Record::Operation(it) if it.name == "[command list]"));
            p.note_records(&traced);
            assert_eq!(traced.operations().len(), records);
        });
    }
}

#[test]
fn the_programs_pools_keep_their_flags() {
    for mode in ["0", "1"] {
        case().env(MODE, mode).compare(|p| {
            p.start(&[view::KERNEL]);
            let flags = Gpu::open().event_pool(EventKind::Plain, 1).flags();
            let added = p.either(Difference::PoolFlags, 0, ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
            assert_eq!(flags, ZE_EVENT_POOL_FLAG_HOST_VISIBLE | added);
        });
    }
}

#[test]
fn a_variable_overrides_the_driver_filter() {
    for value in ["1", "ON", "yes", "OFF", "off", "0", "2"] {
        case().env("PTI_VIEW_DRIVER_API", value).compare(|p| {
            let gpu = Gpu::open();
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
            for views in [&[view::KERNEL][..], &[view::KERNEL, view::DRIVER_API]] {
                p.observe(views, || {
                    p.filter_driver_class(1, class::HOST_SYNCHRONIZATION, group::ALL);
                    list.launch(kernel);
                    list.wait();
                });
            }
        });
    }
}

#[test]
fn odd_clock_intervals_do_no_harm() {
    for value in ["0", "1000", "-5", "soon", "99999999999999999999"] {
        let case =
            case().env("PTI_CONV_CLOCK_SYNC_TIME_NS", value).env("PTI_DEVICE_SYNC_DELTA", value);
        case.compare(|p| {
            let gpu = Gpu::open();
            let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
            p.observe(&[view::KERNEL], || {
                list.launch(kernel);
                list.wait();
            });
        });
    }
}

#[test]
fn a_variable_forces_or_suppresses_the_start_of_sysman() {
    for (value, calls) in [("0", false), ("1", true)] {
        case().env("PTI_SYSMAN_ZESINIT", value).compare(|p| {
            p.start(&[view::KERNEL]);
            assert_eq!(p.device().call_count("zesInit") > 0, calls);
        });
    }
}

#[test]
fn diagnostics_stay_off_stdout() {
    let drop_a_record = |p: &Probe| {
        let gpu = Gpu::open();
        p.start(&[view::DRIVER_API]);
        p.take();
        buffers::offer(Offer::Null(0));
        gpu.device.properties();
        p.take();
    };
    // `ours` itself fails on any output.
    ours(drop_a_record);
    assert!(case().intel(drop_a_record).stdout.contains("PTI"), "{:?}", Difference::Diagnostics);
}

#[test]
fn image_copies_in_the_full_mode() {
    case().env(MODE, "0").compare(|p| {
        p.start(&[]);
        let gpu = Gpu::open();
        let (list, memory) = (gpu.immediate_list(), gpu.host_memory(4096));
        let [from, to] = [(); 2].map(|()| gpu.image(ZE_IMAGE_FORMAT_LAYOUT_32, 16, 8));
        let records = p.trace(view::OPERATIONS, || {
            list.copy_image(to, from);
            list.copy_image_region(to, from, [16, 8]);
            list.read_image(memory, to, [16, 8]);
            list.write_image(from, memory, [16, 8]);
            list.wait();
        });
        let mut copies = records.operations();
        copies.sort_by_key(|copy| copy.start);
        let short = |copy: &&Operation| {
            (copy.name.trim_start_matches("zeCommandListAppendImage"), copy.bytes)
        };
        let ours = [
            ("Copy(D2D)", 512),
            ("CopyRegion(D2D)", 512),
            ("CopyToMemory(D2H)", 512),
            ("CopyFromMemory(H2D)", 512),
        ];
        let intel = [
            ("Copy(M2M)", 512),
            ("CopyRegion(M2M)", 512),
            ("CopyRegion(M2H)", 512),
            ("CopyFromMemory(H2M)", 128),
        ];
        assert_eq!(
            Vec::from_iter(copies.iter().map(short)),
            p.either(Difference::ImageFields, ours, intel)
        );
    });
}
