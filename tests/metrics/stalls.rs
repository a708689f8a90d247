//! `pti_pc_sampling.h`.

use crate::client::*;
use std::collections::BTreeMap;

/// Kernels that last for some tens of samples.
fn sampled() -> harness::Case {
    case().env(settings::KERNEL_NS, "3000000")
}

fn enable(p: &Probe) -> usize {
    p.start(&[view::KERNEL]);
    let mut session = 0usize;
    ok!(p, ptiPcSamplingEnable(&mut session));
    session
}

fn totals(p: &Probe, session: usize, device: Handle) -> pti_pc_sampling_device_status_t {
    get!(p, ptiPcSamplingGetDeviceStatus(session, device) -> pti_pc_sampling_device_status_t)
}

fn reasons(p: &Probe, session: usize) -> Vec<String> {
    let all =
        list!(p, ptiPcSamplingGetStallReasons(session) -> pti_pc_sampling_stall_reason_info_t);
    all.iter().map(|reason| text(reason._name)).collect()
}

/// Each kernel's instructions, with the reasons that were seen at each.
fn stalls(p: &Probe, session: usize, device: Handle) -> BTreeMap<String, Vec<(u64, Vec<String>)>> {
    let (reasons, mut total) = (reasons(p, session), 0);
    let describe = |kernel: u64| {
        let mut sums = vec![0u64; reasons.len()];
        let mut info = pti_pc_sampling_kernel_info_t {
            _struct_size: 56,
            _aggregated_samples: sums.as_mut_ptr(),
            ..blank()
        };
        ok!(p, ptiPcSamplingGetObservedKernelInfo(session, device, kernel, &mut info));
        let mut places =
            vec![blank::<pti_pc_sampling_instruction_t>(); info._instructions_with_samples_count];
        let mut counts = vec![0u64; places.len() * info._reason_count];
        ok!(
            p,
            ptiPcSamplingGetSamplesPerInstruction(
                session,
                device,
                kernel,
                places.as_mut_ptr(),
                places.len(),
                counts.as_mut_ptr(),
                counts.len()
            )
        );
        assert_eq!(counts.iter().sum::<u64>(), sums.iter().sum::<u64>());
        total += sums.iter().sum::<u64>();
        let seen = |row: &[u64]| {
            reasons
                .iter()
                .zip(row)
                .filter(|(_, count)| **count > 0)
                .map(|(name, _)| name.clone())
                .collect()
        };
        let rows = places
            .iter()
            .zip(counts.chunks(reasons.len()))
            .map(|(place, row)| (place._instruction_offset, seen(row)));
        (text(info._kernel_name), rows.collect())
    };
    let found = list!(p, ptiPcSamplingGetObservedKernelHandles(session, device) -> u64)
        .into_iter()
        .map(describe)
        .collect();
    assert_eq!(totals(p, session, device)._total_sample_count, total);
    found
}

#[test]
fn the_states_match() {
    compare(|p| {
        let device: Handle = Gpu::open().device.raw().cast();
        noted!(p, ptiPcSamplingEnable(NULL));
        noted!(p, ptiPcSamplingEnable(&mut 0usize));
        noted!(p, ptiMetricsGetDevices(NULL, &mut 0u32));
        let session = enable(p);
        noted!(p, ptiPcSamplingEnable(&mut 0usize));
        noted!(p, ptiPcSamplingConfigure(session, &mut [device], 0, 0));
        noted!(p, ptiPcSamplingConfigure(session, &mut [8usize], 1, 0));
        p.note("reasons", reasons(p, session));
        for step in [
            "StopCollection",
            "Configure",
            "Configure",
            "StopCollection",
            "StartCollection",
            "StartCollection",
            "Configure",
            "StopCollection",
            "StopCollection",
            "StartCollection",
            "Disable",
            "Disable",
        ] {
            p.note(step, call_by_name(p, &format!("ptiPcSampling{step}"), &[session]));
            let mut count = 0usize;
            noted!(p, ptiPcSamplingGetProfiledDevices(session, NULL, &mut count));
            noted!(p, ptiPcSamplingGetObservedKernelHandles(session, device, NULL, &mut count));
            noted!(p, ptiPcSamplingGetDeviceStatus(session, device, &mut [48usize; 6]));
            p.note("count", count);
        }
        assert_nothing_is_left(p);
    });
}

#[test]
fn the_samples_match_and_come_sorted() {
    sampled().compare(|p| {
        let gpu = Gpu::open();
        let (session, device) = (enable(p), gpu.device.raw() as Handle);
        ok!(p, ptiPcSamplingStartCollection(session));
        run(gpu, p.name_to_show("_Z6Squarev", "Square()"), &[1]);
        run(gpu, "Cube", &[1, 1]);
        ok!(p, ptiPcSamplingStopCollection(session));
        let found = stalls(p, session, device);
        assert_eq!(found.keys().collect::<Vec<_>>(), ["Cube", "Square()"]);
        for (name, mut rows) in found {
            assert_eq!(rows.is_sorted(), p.either(Difference::StallResults, true, false));
            rows.sort();
            assert_eq!(rows[1], (0x10, vec!["SendStall".into()]));
            p.note(&name, rows);
        }
        let status = totals(p, session, device);
        p.note("status", (status._samples_dropped, status._total_pc_count));
        p.note("kernels", {
            let mut all = list!(p, ptiPcSamplingGetObservedKernelHandles(session, device) -> u64);
            all.sort();
            all
        });
        let mut roomy = [blank::<pti_pc_sampling_stall_reason_info_t>(); 20];
        ok!(p, ptiPcSamplingGetStallReasons(session, &mut roomy, &mut 20usize));
        assert_eq!(roomy[0]._name.is_null(), p.either(Difference::StallResults, false, true));
    });
}

#[test]
fn all_listed_devices_earlier_kernels_and_the_buffer_size_count() {
    sampled().compare(|p| {
        let gpu = Gpu::open();
        let early = gpu.kernel("Early");
        let session = enable(p);
        let mut devices: [Handle; 2] = [gpu, gpu.on_device(1)].map(|gpu| gpu.device.raw().cast());
        let mut size = 0usize;
        let sizing = [
            pti!(p, ptiPcSamplingSetCollectionBufferSize(session, 65_536)),
            pti!(p, ptiPcSamplingQueryCollectionBufferSize(session, &mut size)),
        ];
        assert_eq!(
            (sizing, size),
            p.either(Difference::StallCoverage, ([0, 0], 65_536), ([2, 2], 0))
        );
        ok!(p, ptiPcSamplingConfigure(session, &mut devices, 2, 0));
        ok!(p, ptiPcSamplingStartCollection(session));
        let list = gpu.immediate_list();
        list.launch(early);
        list.wait();
        run(gpu.on_device(1), "Other", &[1]);
        ok!(p, ptiPcSamplingStopCollection(session));
        let sampled = list!(p, ptiPcSamplingGetProfiledDevices(session) -> Handle);
        let names: Vec<_> =
            sampled.into_iter().flat_map(|device| stalls(p, session, device).into_keys()).collect();
        assert_eq!(names.join(" "), p.either(Difference::StallCoverage, "Early Other", ""));
    });
}

#[test]
fn snapshots_tiles_reruns_and_losses_are_available() {
    sampled().env(settings::PROFILE, "pvc").ours(|p| {
        let gpu = Gpu::open();
        let unknown = gpu.closed_list(|list| list.launch(gpu.kernel("Unknown")));
        let (session, device) = (enable(p), gpu.device.raw() as Handle);
        let status =
            || get!(p, ptixPcSamplingGetStatus(session, device) -> ptix_pc_sampling_status);
        let counters = Group::basic(p, device);
        counters.start(p);
        ok!(p, ptiPcSamplingStartCollection(session));
        run(gpu.on_sub_device(1), "Square", &[9]);
        ok!(p, ptixPcSamplingSnapshot(session));
        let first = totals(p, session, device)._total_sample_count;
        let ran: u64 = p.take().operations().iter().map(|kernel| kernel.end - kernel.start).sum();
        assert!(
            first.abs_diff(ran / u64::from(status()._sampling_period)) <= 1,
            "{first} samples in {ran} ns"
        );
        let kernel = list!(p, ptiPcSamplingGetObservedKernelHandles(session, device) -> u64)[0];
        let on_tile = |tile: u32| {
            list!(p, ptixPcSamplingGetTileSamples(session, device, tile, kernel) -> u64)
                .iter()
                .sum::<u64>()
        };
        assert_eq!((status()._tile_count, on_tile(0), on_tile(1)), (2, 0, first));
        counters.stop(p);
        assert_eq!(counters.work_groups(&counters.values(p)), 9);

        ok!(p, ptiPcSamplingStopCollection(session));
        ok!(p, ptixPcSamplingResume(session));
        gpu.queue().run(unknown);
        ok!(p, ptixPcSamplingSnapshot(session));
        p.device().overflow_metrics();
        ok!(p, ptiPcSamplingStopCollection(session));
        let totals_now = totals(p, session, device);
        assert_eq!((totals_now._total_sample_count, totals_now._samples_dropped), (first, 1));
        assert!(status()._unattributed_samples > 0);

        ok!(p, ptixPcSamplingReset(session));
        ok!(p, ptiPcSamplingStartCollection(session));
        ok!(p, ptiPcSamplingStopCollection(session));
        assert!(stalls(p, session, device).is_empty());
    });
}
