//! `pti_metrics.h` as it was before 1.0, through `libpti_view.so.0`.

use crate::client::*;
use workbench::packages::OLD_PTI_RELEASES;

/// `pti_metrics_group_collection_params_t`.
#[repr(C)]
struct Parameters {
    size: usize,
    group: Handle,
    interval: u32,
    window: u32,
}

fn old(release: &'static str) -> harness::Case {
    case().old(release).env("ZET_ENABLE_METRICS", "1")
}

fn parameters(group: &Group, window: u32) -> Parameters {
    Parameters { size: 0, group: group.handle, interval: 100_000, window }
}

#[test]
fn an_old_collection_gives_intels_totals() {
    for release in OLD_PTI_RELEASES {
        old(release).compare(|p| {
            let gpu = Gpu::open();
            let device: Handle = gpu.device.raw().cast();
            p.note("devices", list!(p, ptiMetricsGetDevices() -> pti_device_properties_t).len());
            let group = Group::basic(p, device);
            noted!(p, ptiMetricsConfigureCollection(device, NULL, 1));
            ok!(p, ptiMetricsConfigureCollection(device, &mut parameters(&group, 0), 1));
            ok!(p, ptiMetricsStartCollection(device));
            // Intel's 0.16 can return before its thread has begun to sample.
            host::wait_until(|| p.device().call_count("zetMetricStreamerReadData") > 0);
            run(gpu, "Square", &[3, 40]);
            group.stop(p);
            assert_eq!(group.work_groups(&group.values(p)), 43);
        });
    }
}

#[test]
fn an_array_has_the_old_stride_and_window_and_values_have_their_old_name() {
    old(OLD_PTI_RELEASES[0]).env(settings::PROFILE, "pvc").ours(|p| {
        let gpu = Gpu::open();
        let device: Handle = gpu.device.raw().cast();
        let (basic, trace) =
            (Group::basic(p, device), Group::find(p, device, "KernelTrace", TRACE_BASED));
        let window = 3 * MILLISECOND;
        let mut both = [parameters(&basic, 0), parameters(&trace, window as u32)];
        ok!(p, ptiMetricsConfigureCollection(device, both.as_mut_ptr(), 2));
        ok!(p, ptiMetricsStartCollection(device));
        run(gpu.on_sub_device(0), "Square", &[20]);
        basic.stop(p);
        let values = list!(p, ptiMetricGetCalculatedData(device, basic.handle) -> u64);
        assert_eq!(basic.work_groups(&values), 20);
        let [starts, _, from, to, ..] = trace.values(p)[..] else { panic!("there is no window") };
        assert_eq!((starts, to - from), (20, window));
    });
}
