//! What a capture says beyond the work itself: ranges, ids, memory, kernels and devices.

use super::recorded::{Recorded, all};
use super::sandbox::{PROGRAMS, Sandbox, Start};
use anyhow::Result;
use itertools::Itertools;
use pti_capture::{CallKind, Memory, Range, RangeKind, Record};
use std::path::PathBuf;
use std::sync::LazyLock;
use workbench::{Program, assemble_spirv, packages, root};

static DETAILS: LazyLock<PathBuf> = LazyLock::new(|| {
    assemble_spirv("samples/workload.spvasm", "run-details.spv").unwrap();
    let program = Program::new("run-details").source(format!("{PROGRAMS}/details.c"));
    program.link_loader().link_itt().unwrap().build().unwrap()
});

/// Runs one step of `details.c`, and gives what it printed too.
fn run(options: &str, step: &str, variables: &[(&str, &str)]) -> Result<(Recorded, String)> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.run(&format!("--captures kept {options}"))?;
    let outcome = command.arg(&*DETAILS).arg(step).envs(variables.iter().copied()).end()?.clean();
    Ok((Recorded::of(&sandbox)?, outcome.stdout))
}

fn record(step: &str) -> Result<Recorded> {
    Ok(run("", step, &[])?.0)
}

fn range(recorded: &Recorded, id: u32) -> Option<&Range> {
    (id != 0).then(|| all!(recorded, Range).find(|range| range.id == id).unwrap())
}

/// Such as `main/step`.
fn path(recorded: &Recorded, id: u32) -> String {
    let ranges = std::iter::successors(range(recorded, id), |it| range(recorded, it.parent));
    ranges.map(|it| recorded.name(it.name)).collect_vec().iter().rev().join("/")
}

fn paths_of_operations(recorded: &Recorded) -> Vec<String> {
    let operations = all!(recorded, Operation).sorted_by_key(|it| it.start);
    operations.map(|it| path(recorded, it.range)).collect()
}

#[test]
fn itt_ranges_nest_and_name_the_work_in_them() -> Result<()> {
    let recorded = record("ranges")?;
    let end = |range: &Range| all!(recorded, RangeEnd).find(|it| it.id == range.id);
    let describe = |it: &Range| {
        (path(&recorded, it.id), recorded.name(it.domain), it.kind(), end(it).is_some())
    };
    assert_eq!(
        all!(recorded, Range).map(describe).collect_vec(),
        [
            ("main".into(), "app", RangeKind::Task, false),
            ("main/step".into(), "app", RangeKind::Task, true),
            ("main/step/operator".into(), "library", RangeKind::Task, true),
            ("main/step/operator/mark".into(), "app", RangeKind::Marker, false),
            ("main/step/event".into(), "", RangeKind::Event, true),
        ]
    );
    assert_eq!(paths_of_operations(&recorded), ["main/step", "", "main/step/operator", "main"]);
    let allocations = all!(recorded, Allocation).map(|it| path(&recorded, it.range));
    assert_eq!(allocations.collect_vec(), ["main", "main/step/operator"]);
    let waits = all!(recorded, Call).filter(|call| call.kind() == CallKind::Wait);
    assert_eq!(
        waits.map(|it| path(&recorded, it.range)).collect_vec(),
        ["main/step/event", "main"]
    );
    for call in all!(recorded, Call) {
        if let Some(range) = range(&recorded, call.range) {
            let until = end(range).map_or(u64::MAX, |end| end.time);
            assert!([range.start, call.start, call.start + call.duration, until].is_sorted());
            assert_eq!(range.thread, call.thread);
        }
    }
    Ok(())
}

#[test]
fn the_ranges_of_pythons_ittapi_name_the_work_in_them() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.run("--captures kept")?;
    command.args(["python3", "-B"]).arg(root().join(PROGRAMS).join("ranges.py"));
    command.env("PYTHONPATH", packages::ittapi()?).end()?.clean();
    let recorded = Recorded::of(&sandbox)?;
    assert_eq!(paths_of_operations(&recorded), ["outer", "outer/decorated", "outer/event", ""]);
    assert_eq!(recorded.name(all!(recorded, Range).next().unwrap().domain), "model");
    assert_eq!(all!(recorded, RangeEnd).count(), 3);
    Ok(())
}

#[test]
fn views_choose_ranges_and_allocations() -> Result<()> {
    for (views, counts) in
        [("kernels", [0, 0]), ("kernels,ranges", [5, 0]), ("allocations", [0, 2])]
    {
        let (it, _) = run(&format!("--views {views}"), "ranges", &[])?;
        assert_eq!([all!(it, Range).count(), all!(it, Allocation).count()], counts, "{views}");
    }
    Ok(())
}

#[test]
fn counters_stacks_and_properties_outlast_a_pause() -> Result<()> {
    let options = "--capture-range measured --capture-count 2 --stacks --stalls --kernel-metrics ComputeBasic";
    let (recorded, _) = run(options, "phases", &[("SOFT_DEVICE_KERNEL_NS", "2000000")])?;
    assert_eq!(paths_of_operations(&recorded), ["main/measured"; 2]);
    assert!(all!(recorded, Operation).all(|it| it.stack != 0 && it.kernel != 0));
    let measured = all!(recorded, KernelSample).map(|it| (it.set, recorded.name(it.name)));
    assert_eq!(measured.collect_vec(), [(1, "Scramble"); 2]);
    assert_eq!(all!(recorded, CounterSet).count(), 1);
    assert!(all!(recorded, Stalls).flat_map(|it| &it.counts).sum::<u64>() >= 38);
    Ok(())
}

#[test]
fn an_external_id_comes_once_and_just_before_its_call() -> Result<()> {
    let recorded = record("external_ids")?;
    let records = recorded.records.iter().filter(|record| !matches!(record, Record::Name(_)));
    let labelled = records.tuple_windows().filter_map(|pair| match pair {
        (Record::ExternalId(id), Record::Call(call)) if id.correlation == call.correlation => {
            Some((id.id, recorded.name(call.name)))
        }
        (Record::ExternalId(id), _) => Some((id.id, "no call")),
        _ => None,
    });
    let calls = ["zeCommandListAppendLaunchKernel", "zeCommandListHostSynchronize"];
    assert_eq!(labelled.collect_vec(), calls.map(|call| (42, call)));
    Ok(())
}

#[test]
fn allocations_have_their_size_kind_and_device() -> Result<()> {
    let (recorded, freed) = run("", "allocations", &[])?;
    let allocations = all!(recorded, Allocation).map(|it| (it.bytes, it.kind(), it.device));
    let expected = [(262_144, Memory::Device, 1), (100, Memory::Host, 0), (200, Memory::Shared, 1)];
    assert_eq!(allocations.collect_vec(), expected);
    let (host, free) =
        (all!(recorded, Allocation).nth(1).unwrap(), all!(recorded, Free).collect_vec());
    assert_eq!(free.iter().map(|it| it.address).collect_vec(), [freed.parse::<u64>()?]);
    assert!(host.address == free[0].address && host.time <= free[0].time);
    let call = all!(recorded, Call).find(|call| call.correlation == host.correlation).unwrap();
    assert_eq!(recorded.name(call.name), "zeMemAllocHost");
    Ok(())
}

#[test]
fn kernels_have_their_properties_and_name_their_builds() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.steps("--captures kept", "open increment 2 scramble 1 record replay")?.end()?.clean();
    let recorded = Recorded::of(&sandbox)?;
    assert_eq!(all!(recorded, Kernel).count(), 2);
    for operation in all!(recorded, Operation) {
        let kernel = all!(recorded, Kernel).find(|it| it.id == operation.kernel).unwrap();
        assert!(kernel.name == operation.name && kernel.simd_width >= 8, "{kernel:?}");
    }
    let named = all!(recorded, Call).filter(|call| call.subject != 0);
    let lines = |name| recorded.name(name).lines().sorted().join(" ");
    assert_eq!(
        named
            .map(|call| format!("{} {}", recorded.name(call.name), lines(call.subject)))
            .collect_vec(),
        [
            "zeModuleCreate Increment Scramble",
            "zeKernelCreate Increment",
            "zeKernelCreate Scramble"
        ]
    );
    Ok(())
}

#[test]
fn a_spin_of_polls_is_one_wait_and_other_polls_are_left_out() -> Result<()> {
    let (recorded, _) = run("", "polls", &[("SOFT_DEVICE_KERNEL_NS", "500000000")])?;
    let polls =
        all!(recorded, Call).filter(|it| recorded.name(it.name) == "zeEventHostSynchronize");
    let [spin] = polls.collect_vec()[..] else { panic!("there is not one wait") };
    let signal =
        all!(recorded, Call).find(|it| recorded.name(it.name) == "zeEventHostSignal").unwrap();
    assert!(spin.kind() == CallKind::Wait && spin.start >= signal.start, "{spin:?}");
    assert!(spin.duration > 50_000_000, "{spin:?}");
    Ok(())
}

#[test]
fn a_transfer_belongs_to_the_gpu_that_ran_it() -> Result<()> {
    let recorded = record("foreign_memory")?;
    let (own, other) = all!(recorded, Allocation).map(|it| it.device).collect_tuple().unwrap();
    assert_ne!(own, other);
    assert_eq!(all!(recorded, Queue).map(|queue| queue.device).collect_vec(), [own]);
    let peers = all!(recorded, Operation).map(|it| (it.bytes, it.peer)).sorted();
    assert_eq!(peers.collect_vec(), [(0, 0), (1, 0), (2, 0), (3, other), (4, other), (5, 0)]);
    Ok(())
}

#[test]
fn a_tile_has_its_number_and_its_share_of_the_threads() -> Result<()> {
    let (recorded, _) = run("", "second_tile", &[("SOFT_DEVICE_PROFILE", "pvc")])?;
    let [gpu, tile] = all!(recorded, Device).collect_vec()[..] else { panic!("not two devices") };
    assert_eq!((gpu.tile, tile.tile, &gpu.pci_address), (None, Some(1), &tile.pci_address));
    assert!(tile.hardware_threads > 0 && gpu.hardware_threads == 2 * tile.hardware_threads);
    assert_eq!(all!(recorded, Queue).map(|queue| queue.device).collect_vec(), [tile.id]);
    Ok(())
}
