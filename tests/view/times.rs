//! Right times, against the device's ground truth. `harness::truth` holds the error bound.

use harness::prelude::*;
use harness::{Case, truth};
use std::thread::sleep;
use std::time::Duration;

/// The widths of the device's clock and of kernel timestamps.
const WIDTHS: [(&str, &str); 4] = [("32", "32"), ("36", "32"), ("36", "36"), ("64", "64")];

fn with_widths((clock, kernel): (&str, &str)) -> Case {
    case().env(settings::CLOCK_BITS, clock).env(settings::KERNEL_CLOCK_BITS, kernel)
}

/// Launches on an in-order list, with each kind of event in turn, and checks all that must hold.
fn launch_and_check(p: &Probe, gpu: Gpu, count: usize) {
    let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
    p.enable_all(&[view::DRIVER_API]);
    for index in 0..count {
        list.signalling(EventKind::ALL.get(index % 8).map(|&kind| gpu.event(kind))).launch(kernel);
    }
    list.wait();
    let records = p.verify(count);
    truth::check_in_order(&records);
    let calls = records.calls();
    for kernel in records.operations() {
        let launch = calls.iter().find(|call| call.correlation == kernel.correlation).unwrap();
        assert!(launch.start <= kernel.start, "{kernel:?} starts before {launch:?}");
        assert!(kernel.end <= calls.last().unwrap().end, "{kernel:?} ends after the wait");
    }
}

#[test]
fn across_a_wrap_of_each_width() {
    for widths in WIDTHS {
        let case = with_widths(widths).env(settings::CLOCK_WRAP_AFTER_US, "300000");
        case.env(settings::KERNEL_NS, "1000000").ours(|p| {
            let gpu = Gpu::open();
            let first_call = host::raw_clock();
            p.begin();
            while host::raw_clock() < first_call + 400_000_000 {
                launch_and_check(p, gpu, 40);
            }
        });
    }
}

#[test]
fn with_drift() {
    for ppm in ["200", "-200"] {
        for widths in [WIDTHS[1], WIDTHS[3]] {
            with_widths(widths).env(settings::CLOCK_DRIFT_PPM, ppm).ours(|p| {
                let gpu = Gpu::open();
                p.begin();
                launch_and_check(p, gpu, 500);

                // 60 µs of drift build up during this kernel, and again before it is read.
                p.device().set_kernel_ns(300_000_000);
                gpu.immediate_list().launch(gpu.kernel("Long"));
                p.device().wait_idle();
                sleep(Duration::from_millis(300));
                p.verify(1);
            });
        }
    }
}

#[test]
fn kernels_of_one_tick_still_have_a_duration_and_an_order() {
    for engine in ["thread", "on_sync", "on_append"] {
        case().env(settings::KERNEL_NS, "0").env(settings::ENGINE, engine).ours(|p| {
            p.begin();
            launch_and_check(p, Gpu::open(), 2000);
        });
    }
}

#[cfg(unix)]
#[test]
fn after_hours_of_idle_time() {
    let preload = |command: &mut std::process::Command| {
        let shim =
            workbench::Program::new("skip_time.so").source("tests/view/programs/skip_time.c");
        command.env("LD_PRELOAD", shim.flag("-shared").flag("-fPIC").build().unwrap());
    };
    for widths in WIDTHS {
        with_widths(widths).env(settings::CLOCK_DRIFT_PPM, "100").prepare(preload).ours(|p| {
            let shim = libloading::os::unix::Library::this();
            // SAFETY: this is the shim's signature.
            let skip_time = unsafe { shim.get::<extern "C" fn(i64)>(b"skip_time") }.unwrap();
            let gpu = Gpu::open();
            p.begin();
            for seconds in [0, 200, 350, 3 * 3600, 30 * 24 * 3600] {
                skip_time(seconds);
                launch_and_check(p, gpu, 20);
            }
        });
    }
}

#[test]
fn more_than_a_wrap_passes_before_the_start_or_before_the_wait() {
    // At this rate 32 bits last 4.3 seconds.
    with_widths(WIDTHS[0]).env(settings::CLOCK_HZ, "1000000000").ours(|p| {
        let gpu = Gpu::open();
        let (early, late, gate) = (gpu.immediate_list(), gpu.immediate_list(), gpu.gate());
        p.begin();
        early.launch(gpu.kernel("Early"));
        late.after(gate).launch(gpu.kernel("Late"));
        sleep(Duration::from_secs(5));
        gate.signal();
        gpu.device.wait();
        p.verify(2);
    });
}

#[test]
fn a_wait_before_the_kernel_is_not_part_of_it() {
    ours(|p| {
        let gpu = Gpu::open();
        let (kernel, gate) = (gpu.kernel("Square"), gpu.gate());
        p.begin();
        for kind in EventKind::ALL {
            gpu.immediate_list().after(gate).signalling(gpu.event(kind)).launch(kernel);
            let list =
                gpu.closed_list(|l| l.after(gate).signalling(gpu.event(kind)).launch(kernel));
            gpu.queue().execute(&[list]);
        }
        sleep(Duration::from_millis(20));
        gate.signal();
        gpu.device.wait();
        p.verify(2 * EventKind::ALL.len());
    });
}

#[test]
fn two_devices_and_their_tiles_share_one_timeline() {
    case().env(settings::PROFILE, "pvc").ours(|p| {
        let first = Gpu::open();
        p.begin();
        for gpu in [first, first.on_device(1), first.on_sub_device(1), first] {
            launch_and_check(p, gpu, 50);
        }
    });
}

/// The emulated GPU logs no barriers.
#[test]
fn barriers_carry_the_devices_times() {
    case().software_only().ours(|p| {
        let gpu = Gpu::open();
        let (list, gate) = (gpu.immediate_list(), gpu.gate());
        p.begin();
        p.enable_all(&[view::SYNCHRONIZATION]);
        list.after(gate).barrier();
        sleep(Duration::from_millis(5));
        gate.signal();
        p.device().wait_idle();
        let records = p.take();
        let [record] = records.synchronizations()[..] else { panic!("{records:?}") };
        let is_near = |time: u64, truth| time.abs_diff(truth) <= truth::error_bound();
        let commands = p.device().take_ground_truth();
        let matches = |c: &_| {
            let soft_device_control::Executed { start_ns, end_ns, .. } = *c;
            is_near(record.start, start_ns) && is_near(record.end, end_ns)
        };
        assert!(commands.iter().any(matches), "{record:?} against {commands:#?}");
    });
}

#[test]
fn records_from_before_a_change_of_clock_stay_on_one_clock() {
    ours(|p| {
        let gpu = Gpu::open();
        let (list, kernel) = (gpu.immediate_list(), gpu.kernel("Square"));
        let before = host::real_clock();
        p.start(&[view::KERNEL, view::DRIVER_API]);
        list.launch(kernel);
        list.wait();
        let after = host::real_clock();
        p.set_clock(Some(host::raw_clock));
        let records = p.take();
        let (kernel, call) = (records.operations()[0], records.calls()[0]);
        assert!([before, call.start, kernel.start, kernel.end, after].is_sorted(), "{records:?}");
    });
}
