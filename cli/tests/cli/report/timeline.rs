//! The timeline's order, and what it shows of ranges, gaps, memory and stacks.

use super::Desk;
use super::captures::{Capture, PID, START};
use super::perfetto::{FORMATS, query};
use anyhow::Result;
use itertools::Itertools;
use pti_capture::*;
use serde_json::json;
use std::collections::HashMap;

const MS: u64 = 1_000_000;
const ADD: &str =
    "dpctl::tensor::kernels::add::add_contig_kernel<float, float, float, (unsigned char)4>";

/// A step with two inner ranges on two queues, a wait and a long gap, and work on a tile.
fn annotated(rank: Option<u32>) -> Vec<u8> {
    let mut capture = Capture::new("node", rank);
    let pci_address = "0:4b:0.0".into();
    capture.add(Record::Device(Device { id: 2, pci_address, tile: Some(1), ..Device::default() }));
    capture.add(Record::Queue(Queue { id: 3, device: 2, ..Queue::default() }));
    capture.add(Record::Thread(Thread { id: PID, name: b"python".into() }));
    capture.call(CallKind::Driver, "zeInit", 0, 1, 5).thread = PID - 1;

    let domain = capture.name("solver");
    for (id, parent, kind, name, start, end) in [
        (1, 0, RangeKind::Task, "step", MS, 40 * MS),
        (2, 1, RangeKind::Task, "sweep", 2 * MS, 3 * MS),
        (3, 1, RangeKind::Task, "=check", 3 * MS, 9 * MS),
        (4, 3, RangeKind::Marker, "converged", 8 * MS + 1, 0),
        (5, 0, RangeKind::Event, "loading", MS / 2, 5 * MS),
    ] {
        let (kind, name, start) = (kind.into(), capture.name(name), START + start);
        capture.add(Record::Range(Range { id, parent, kind, name, domain, thread: PID, start }));
        if end != 0 {
            capture.add(Record::RangeEnd(RangeEnd { id, time: START + end }));
        }
    }

    capture.add(Record::Module(Module { id: 1, path: b"/lib/libx.so".into(), build_id: vec![] }));
    let file = capture.name("/src/solve.py");
    for (id, function, line) in [(1, "main", 30), (2, "sweep", 17)] {
        let function = capture.name(function);
        let frame = Frame { id, caller: id - 1, function, file, line, ..Frame::default() };
        capture.add(Record::Frame(frame));
    }
    capture.add(Record::Frame(Frame { id: 3, module: 1, offset: 0x2a, ..Frame::default() }));
    capture.add(Record::Stack(Stack { id: 1, python: 2, native: 3 }));
    let kernel =
        Kernel { id: 1, simd_width: 16, spill_bytes: 64, registers: 128, ..Kernel::default() };
    capture.add(Record::Kernel(kernel));

    for (kind, id) in [(2, 7), (4, 40), (2, 7)] {
        capture.add(Record::ExternalId(ExternalId { correlation: 1, kind, id }));
    }
    capture.call(CallKind::Driver, "zeCommandListAppendLaunchKernel", 1, 2 * MS, 100).range = 2;
    let add = capture.launched(ADD, 1, 2 * MS, 4 * MS, 2 * MS);
    (add.range, add.stack, add.kernel) = (2, 1, 1);
    let copy = capture.launched("zeCopy(D2H)", 2, 3 * MS, 5 * MS, 2 * MS);
    (copy.kind, copy.queue, copy.range) = (OperationKind::Copy.into(), 2, 3);
    (copy.source, copy.destination) = (Memory::Device.into(), Memory::Host.into());
    capture.call(CallKind::Wait, "zeEventHostSynchronize", 3, 4 * MS, 3 * MS + 10).range = 3;
    capture.call(CallKind::Driver, "zeCommandListAppendLaunchKernel", 4, 30 * MS - 50, 40);
    capture.launched("scale", 4, 30 * MS - 20, 30 * MS, MS).range = 1;
    capture.kernel("on_tile", 32 * MS, MS).queue = 3;

    for (time, address, bytes, kind, device) in [
        (10, 0x1000, 500, Memory::Device, 1),
        (20, 0x2000, 200, Memory::Device, 1),
        (30, 0x3000, 64, Memory::Host, 0),
        (40, 0x4000, 1, Memory::Shared, 2),
    ] {
        let (time, kind) = (START + time, kind.into());
        let block = Allocation { time, address, bytes, kind, device, ..Allocation::default() };
        capture.add(Record::Allocation(Allocation { thread: PID, stack: 1, ..block }));
    }
    for address in [0x1000, 0x9000] {
        capture.add(Record::Free(Free { time: START + 35 * MS, address, ..Free::default() }));
    }

    let counters =
        ["ReportReason", "GPU_BUSY"].map(|name| Counter { name: name.into(), unit: "".into() });
    let (group, counters) = ("Basic".into(), counters.into());
    capture.add(Record::CounterSet(CounterSet { id: 1, device: 1, tile: None, group, counters }));
    capture.add(Record::Sample(Sample { set: 1, time: START + MS, values: vec![1.0, 50.0] }));
    for (time, is_open) in [(41 * MS, false), (50 * MS, true)] {
        capture.add(Record::Window(Window { time: START + time, is_open }));
    }
    capture.finish()
}

/// The rows that Perfetto's page shows at first, by the query that it makes for them.
const FIRST_SCREEN: &str = "include perfetto module viz.summary.track_event;
    select name from _track_event_tracks_ordered_groups
    where parent_id in (select id from track where parent_id is null) order by order_id";

#[test]
fn the_devices_come_first_and_the_main_thread_before_the_others() -> Result<()> {
    let devices = [
        "GPU 0 work",
        "GPU 0 idle",
        "GPU 0 queue 1 (engine 0.0)",
        "GPU 0 queue 2 (engine 1.0)",
        "GPU 0 ranges",
        "GPU 0 memory",
        "GPU 0 Basic counters",
        "GPU 1 tile 1 work",
        "GPU 1 tile 1 queue 3 (engine 0.0)",
    ];
    let host = ["host memory", "Pauses", "Markers", "python (main) 100", "thread 99"];
    let [rows] = query(&[annotated(None)], "pftrace", [FIRST_SCREEN])?;
    assert_eq!(rows, json!(devices.iter().chain(&host).map(|row| [row]).collect_vec()));

    // Of a JSON file, the page puts the process `Gpu` first, and orders its threads by their ids.
    let threads = "select thread.name from thread join process using (upid)
        where process.name = 'Gpu' and thread.name not like '%, row _' order by tid";
    let [rows] = query(&[annotated(None)], "json", [threads])?;
    let slices = devices.iter().filter(|row| !row.contains("memory") && !row.contains("counters"));
    assert_eq!(rows, json!(slices.map(|row| [row]).collect_vec()));
    Ok(())
}

#[test]
fn several_processes_share_a_devices_row_and_fold_the_rest() -> Result<()> {
    let [rows] = query(&[annotated(Some(0)), annotated(Some(1))], "pftrace", [FIRST_SCREEN])?;
    let rows = rows.as_array().into_iter().flatten().filter_map(|row| row[0].as_str()).join("; ");
    assert!(
        rows.starts_with("GPU 0 work; GPU 0 idle; GPU 0 queues; GPU 0 ranges, rank 0;"),
        "{rows}"
    );
    let end = "tile 1 queues; app (rank 0, pid 100 on node); app (rank 1, pid 100 on node)";
    assert!(rows.ends_with(end), "{rows}");
    Ok(())
}

#[test]
fn memory_ends_with_its_process() -> Result<()> {
    let mut longer = Capture::new("node", Some(1));
    longer.kernel("late", 60 * MS, MS);
    let last = format!(
        "select ts - {START}, value from counter join counter_track track on track.id = track_id
         where name = 'GPU 0 memory, rank 0' order by ts desc limit 1"
    );
    let [last] = query(&[annotated(Some(0)), longer.finish()], "pftrace", [&last])?;
    assert_eq!(last, json!([[50 * MS, 0.0]]));
    Ok(())
}

#[test]
fn ranges_gaps_and_memory_are_drawn() -> Result<()> {
    for (format, origin) in FORMATS {
        let slices = |categories| {
            format!(
                "select name, (ts - {origin}) / {MS}, dur / {MS}, depth from slice
                 where category in ({categories}) order by ts, depth"
            )
        };
        let [thread, device, work, gaps, values, details] = query(
            &[annotated(None)],
            format,
            [
                &slices("'range', 'marker', 'wait'"),
                &slices("'device_range'"),
                &slices("'work'"),
                &slices("'idle', 'pause'"),
                "select replace(replace(name, ' bytes', ''), 'GPU 0 Basic.GPU_BUSY value', 'GPU_BUSY'), value from counter
                 join counter_track track on track.id = track_id order by ts",
                "select substr(key, instr(key, '.') + 1), display_value from slice
                 join args using (arg_set_id) where name like 'add_contig_kernel<%'
                 and category = 'kernel'",
            ],
        )?;
        let expected = json!([
            ["loading", 0, 4, 0],
            ["step", 1, 39, 0],
            ["sweep", 2, 1, 1],
            ["=check", 3, 6, 1],
            ["zeEventHostSynchronize", 4, 3, 2],
            ["converged", 8, 0, 2],
        ]);
        assert_eq!(thread, expected, "{format}");
        // The inner ranges overlap on the device, so the second has a row of its own.
        assert_eq!(device, json!([["step", 4, 27, 0], ["sweep", 4, 2, 1], ["=check", 5, 2, 0]]));
        let expected = json!([
            ["overlapping operations", 4, 3, 0],
            ["scale", 30, 1, 0],
            ["on_tile", 32, 1, 0]
        ]);
        assert_eq!(work, expected, "{format}");
        assert_eq!(
            gaps,
            json!([["host code after a wait", 7, 23, 0], ["not recorded", 41, 9, 0]]),
            "{format}"
        );
        let expected = json!([
            ["GPU 0 memory", 500.0],
            ["GPU 0 memory", 700.0],
            ["host memory", 64.0],
            ["GPU_BUSY", 50.0],
            ["GPU 0 memory", 200.0],
        ]);
        assert_eq!(values, expected, "{format}");

        let details: HashMap<String, String> =
            serde_json::from_value::<Vec<_>>(details)?.into_iter().collect();
        let stack = match format {
            "json" => "sweep (solve.py:17); main (solve.py:30)",
            _ => "sweep (/src/solve.py:17)\nmain (/src/solve.py:30)\n/lib/libx.so+0x2a",
        };
        for (key, value) in [
            ("full_name", ADD),
            ("range", "step/sweep"),
            ("external_ids", "custom_2=40 custom_0=7"),
            ("stack", stack),
            ("file", "/src/solve.py"),
            ("line", "17"),
            ("simd_width", "16"),
            ("spill_bytes", "64"),
            ("registers", "128"),
        ] {
            assert_eq!(details.get(key).map(String::as_str), Some(value), "{format}: {key}");
        }
    }
    Ok(())
}

/// The CSV's rows of those kinds, each as its cells in those columns.
fn cells(options: &str, kinds: &[&str], columns: &[&str]) -> Result<Vec<String>> {
    let desk = Desk::with(&[("a", &annotated(None))])?;
    desk.run(&format!("report a -o a.csv {options}"))?;
    let mut reader = csv::Reader::from_path(desk.path("a.csv"))?;
    let rows: Vec<HashMap<String, String>> = reader.deserialize().try_collect()?;
    let rows = rows.iter().filter(|row| kinds.contains(&&*row["kind"]));
    Ok(rows.map(|row| columns.iter().map(|column| &row[*column]).join("|")).collect())
}

#[test]
fn the_csv_has_each_new_record_once() -> Result<()> {
    assert_eq!(
        cells("", &["range", "marker"], &["kind", "name", "range", "domain"])?,
        [
            "range|loading|loading|solver",
            "range|step|step|solver",
            "range|sweep|step/sweep|solver",
            "range|'=check|step/=check|solver",
            "marker|converged|step/=check/converged|solver",
        ]
    );
    assert_eq!(
        cells(
            "",
            &["allocation", "free"],
            &["kind", "device", "address", "bytes", "memory", "line"]
        )?,
        [
            "allocation|GPU 0|0x1000|500|device|17",
            "allocation|GPU 0|0x2000|200|device|17",
            "allocation||0x3000|64|host|17",
            "allocation|GPU 1 tile 1|0x4000|1|shared|17",
            "free|GPU 0|0x1000|500|device|",
            "free||0x9000|||",
        ]
    );
    assert_eq!(
        cells("", &["copy", "work", "device_range", "launch"], &["name", "short_name"])?,
        ["zeCopy(D2H)|copy device to host"]
    );
    assert_eq!(
        cells("", &["counter"], &["name"])?,
        ["GPU 0 Basic.ReportReason", "GPU 0 Basic.GPU_BUSY"]
    );
    Ok(())
}

#[test]
fn a_part_of_a_trace_has_only_its_own_records() -> Result<()> {
    let kinds = ["kernel", "copy", "range", "allocation", "free", "pause"];
    assert_eq!(
        cells("--range sweep", &kinds, &["kind", "range"])?,
        ["range|step/sweep", "kernel|step/sweep", "pause|"]
    );
    assert_eq!(
        cells("--from 31.5ms --to 45ms", &kinds, &["name", "duration_ns", "bytes"])?,
        ["step|39000000|", "on_tile|1000000|", "free|0|500", "free|0|", "not recorded|4000000|"]
    );
    Ok(())
}
