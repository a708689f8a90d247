//! The tables of idle time, ranges, lines, calls and memory, and the choice of a part.

use super::Desk;
use super::captures::{Capture, PID, START};
use anyhow::Result;
use itertools::Itertools;
use pti_capture::CallKind::{Communication, Driver, Runtime, Wait};
use pti_capture::*;

const MS: u64 = 1_000_000;

/// The lines of a report, with one space between their words.
pub fn report(capture: &[u8], options: &str) -> Result<Vec<String>> {
    let text =
        Desk::with(&[("a", capture)])?.run(&format!("COLUMNS=200 report a {options}"))?.stdout;
    Ok(text.lines().map(|line| line.split_whitespace().join(" ")).collect())
}

/// The rows of one table.
pub fn rows(capture: &[u8], options: &str) -> Result<Vec<String>> {
    Ok(report(capture, &format!("--table {options}"))?.split_off(3))
}

/// In these helpers, times are milliseconds.
impl Capture {
    pub fn ran(&mut self, name: &str, submit: u64, start: u64, end: u64) -> &mut Operation {
        let kernel = self.kernel(name, start * MS, (end - start) * MS);
        kernel.since_submit = Some((start - submit) * MS);
        kernel
    }

    pub fn was_in(&mut self, kind: CallKind, name: &str, start: u64, end: u64) -> &mut Call {
        self.call(kind, name, 0, start * MS, (end - start) * MS)
    }

    pub fn phase(&mut self, id: u32, parent: u32, name: &str, start: u64, end: u64) {
        let (name, start) = (self.name(name), START + start * MS);
        self.add(Record::Range(Range { id, parent, name, start, ..Range::default() }));
        self.add(Record::RangeEnd(RangeEnd { id, time: START + end * MS }));
    }

    /// Frames are given from the outermost inwards. Those with a module are native.
    fn stack_of(&mut self, id: u32, frames: &[(&str, &str, u32)]) {
        let mut stack = Stack { id, ..Stack::default() };
        for (frame, &(path, file, line)) in (id * 100..).zip(frames) {
            let module = if path.is_empty() { 0 } else { frame };
            let innermost = if module == 0 { &mut stack.python } else { &mut stack.native };
            let (caller, function) = (std::mem::replace(innermost, frame), self.name("solve"));
            let file = if file.is_empty() { 0 } else { self.name(file) };
            self.add(Record::Module(Module { id: frame, path: path.into(), ..Module::default() }));
            self.add(Record::Frame(Frame {
                id: frame,
                caller,
                function,
                file,
                line,
                module,
                offset: 0,
            }));
        }
        self.add(Record::Stack(stack));
    }

    fn allocated(&mut self, time: u64, address: u64, bytes: u64, range: u32) {
        let (time, kind) = (START + time * MS, Memory::Device.into());
        let allocation =
            Allocation { time, address, bytes, kind, device: 1, range, ..Allocation::default() };
        self.add(Record::Allocation(allocation));
    }

    fn freed(&mut self, time: u64, address: u64) {
        self.add(Record::Free(Free { time: START + time * MS, address, ..Free::default() }));
    }
}

#[test]
fn each_moment_of_a_gap_has_its_cause() -> Result<()> {
    let mut capture = Capture::new("node", None);
    capture.add(Record::Device(Device { id: 2, pci_address: "1".into(), ..Device::default() }));
    capture.add(Record::Queue(Queue { id: 3, device: 2, ..Queue::default() }));
    capture.ran("a", 0, 0, 10);
    capture.was_in(Runtime, "urProgramBuild", 10, 60);
    capture.was_in(Driver, "zeModuleCreate", 20, 50);
    capture.was_in(Driver, "zeMemAllocDevice", 60, 67);
    capture.ran("b", 70, 72, 80);
    capture.was_in(Wait, "zeEventHostSynchronize", 75, 81);
    capture.was_in(Communication, "allreduce", 100, 111);
    capture.ran("c", 120, 120, 130);
    capture.ran("d", 125, 134, 140).queue = 2;
    // A helper thread's wait holds up nothing.
    capture.was_in(Wait, "zeEventHostSynchronize", 135, 141).thread = PID + 1;
    capture.ran("e", 150, 150, 160);
    capture.ran("other", 160, 160, 180).queue = 3;
    capture.was_in(Wait, "zeEventHostSynchronize", 160, 180);
    capture.ran("f", 180, 180, 200);
    let capture = capture.finish();
    let expected = [
        "GPU 0 compiling 1 50.0 ms 50.0 ms 50.0 ms 25.0%",
        "GPU 0 host code after a wait 1 29.0 ms 29.0 ms 29.0 ms 14.5%",
        "GPU 0 other queue or device 2 24.0 ms 4.00 ms 20.0 ms 12.0%",
        "GPU 0 slow launches 2 13.0 ms 3.00 ms 10.0 ms 6.5%",
        "GPU 0 in a collective 1 11.0 ms 11.0 ms 11.0 ms 5.5%",
        "GPU 0 allocating 1 7.00 ms 7.00 ms 7.00 ms 3.5%",
        "GPU 0 launch latency 1 2.00 ms 2.00 ms 2.00 ms 1.0%",
    ];
    assert_eq!(rows(&capture, "idle")?, expected);
    assert!(rows(&capture, "devices")?[0].ends_with("6 64.0 ms 136 ms 200 ms 32.0%"));
    assert!(rows(&capture, "gaps")?[1].starts_with("b GPU 0 host code after a wait 1 29.0 ms"));
    Ok(())
}

#[test]
fn no_moment_of_a_thread_counts_twice() -> Result<()> {
    let mut capture = Capture::new("node", None);
    capture.ran("a", 0, 0, 1);
    capture.was_in(Driver, "zeCommandListAppendMemoryCopy", 1, 4);
    capture.was_in(Wait, "zeEventHostSynchronize", 4, 9);
    capture.was_in(Runtime, "urEnqueueUSMMemcpy", 0, 10);
    for (thread, end) in [(PID, 30), (PID + 1, 90)] {
        capture.was_in(Driver, "zeEventHostSynchronize", 20, end).thread = thread;
        capture.was_in(Runtime, "urEventWait", 20, end).thread = thread;
    }
    let capture = capture.finish();
    let calls = [
        "zeCommandListAppendMemoryCopy 1 3.00 ms 3.00 ms 3.00 ms 60.0%",
        "urEnqueueUSMMemcpy 1 2.00 ms 2.00 ms 2.00 ms 40.0%",
    ];
    assert_eq!(rows(&capture, "calls")?, calls);
    let waits = [
        "100 main urEventWait 1 10.0 ms 10.0 ms 10.0 ms",
        "100 main zeEventHostSynchronize 1 5.00 ms 5.00 ms 5.00 ms",
        "101 helper urEventWait 1 70.0 ms 70.0 ms 70.0 ms",
    ];
    assert_eq!(rows(&capture, "waits")?, waits);
    Ok(())
}

/// Five steps of 20 ms after a setup of 10, each of which ends with a copy to the host.
pub fn steps(check: &str, script: &str) -> Capture {
    let mut capture = Capture::new("node", None);
    capture.stack_of(1, &[("", script, 3), ("", "/env/lib/site-packages/dpnp/add.py", 90)]);
    capture.stack_of(2, &[("", script, 40), ("", script, 7), ("/lib/libdpnp.so", "copy.cpp", 5)]);
    capture.ran("setup", 0, 0, 10);
    capture.allocated(0, 0x100, 1000, 0);
    for step in 0..5 {
        let (id, time) = (step as u32 * 2 + 1, 10 + step * 20);
        capture.phase(id, 0, "step", time, time + 20);
        capture.phase(id + 1, id, check, time + 4, time + 20);
        let kernel = capture.ran("sweep", time, time, time + 4);
        (kernel.range, kernel.stack) = (id, 1);
        let copy = capture.ran("copy", time + 4, time + 4, time + 5);
        (copy.kind, copy.range, copy.stack) = (OperationKind::Copy.into(), id + 1, 2);
        (copy.source, copy.destination) = (Memory::Device.into(), Memory::Host.into());
        capture.was_in(Wait, "zeEventHostSynchronize", time + 4, time + 5).range = id + 1;
        // The record of a free may come before that of its allocation.
        capture.freed(time + 19, 0x200);
        capture.allocated(time + 5, 0x200, 100 * (5 - step), id + 1);
    }
    capture.ran("last", 110, 110, 120);
    capture
}

#[test]
fn time_goes_to_ranges_and_to_the_users_lines() -> Result<()> {
    let capture = steps("check", "/home/me/app.py").finish();
    let ranges = [
        "step 5 100 ms 10 25.0 ms 20.0 ms 75.0 ms 55.6%",
        "(no range) - - 2 20.0 ms 20.0 ms 0 ns 44.4%",
        "step/check 5 80.0 ms 5 5.00 ms 5.00 ms 75.0 ms 11.1%",
    ];
    assert_eq!(rows(&capture, "ranges")?, ranges);
    let lines = [
        "app.py:7 solve 5 5.00 ms 75.0 ms 11.1%",
        "(unknown) - 2 20.0 ms 0 ns 44.4%",
        "app.py:3 solve 5 20.0 ms 0 ns 44.4%",
    ];
    assert_eq!(rows(&capture, "lines")?, lines);
    let finding = "75.0 ms A loop makes round trips to the host: the GPU sat idle after 5 copies to \
                   the host, above all in step/check at app.py:7. Do that work on the GPU, or copy less often.";
    assert_eq!(report(&capture, "")?[2..4], [finding, ""]);
    Ok(())
}

#[test]
fn a_range_that_is_too_deep_for_a_row_adds_no_time() -> Result<()> {
    let mut capture = Capture::new("node", None);
    (1..=40).for_each(|id| capture.phase(id, id - 1, "r", 0, 5));
    capture.ran("a", 0, 0, 3).range = 40;
    let rows = rows(&capture.finish(), "ranges")?;
    assert!(rows.len() == 32 && rows.iter().all(|row| row.contains(" 1 5.00 ms ")), "{rows:#?}");
    Ok(())
}

#[test]
fn ranges_without_gpu_work_are_shown_only_when_asked_for() -> Result<()> {
    let mut capture = Capture::new("node", None);
    capture.phase(1, 0, "tbb_parallel_for", 0, 5);
    capture.ran("a", 0, 0, 3);
    let capture = capture.finish();
    assert!(!report(&capture, "")?.concat().contains("tbb_parallel_for"));
    assert!(rows(&capture, "ranges")?[1].starts_with("tbb_parallel_for 1 5.00 ms"));
    Ok(())
}

#[test]
fn a_native_stack_gives_the_first_line_outside_runtimes_and_headers() -> Result<()> {
    let mut capture = Capture::new("node", None);
    let inner = [("/app", "/opt/include/sycl/queue.hpp", 8), ("/lib/libsycl.so.8", "queue.cpp", 9)];
    capture
        .stack_of(1, &[&[("/app", "main.cpp", 1), ("/app", "gemm.cpp", 20)][..], &inner].concat());
    capture.stack_of(2, &[("/app", "", 0), ("/lib/libze_loader.so.1", "", 0)]);
    capture.ran("a", 0, 0, 3).stack = 1;
    capture.ran("b", 0, 3, 5).stack = 2;
    let file = capture.name("/src/told.cpp");
    let told = capture.ran("c", 0, 5, 6);
    (told.file, told.line) = (file, 12);
    let rows = rows(&capture.finish(), "lines")?;
    let lines = rows.iter().map(|row| row.split(' ').next().unwrap()).collect_vec();
    assert_eq!(lines, ["gemm.cpp:20", "solve", "told.cpp:12"]);
    Ok(())
}

#[test]
fn memory_has_its_peak_and_what_was_never_freed() -> Result<()> {
    let capture = steps("check", "app.py").finish();
    assert_eq!(rows(&capture, "memory")?, ["GPU 0 device 6 2.50 kB 1.50 kB 1.00 kB 1.00 kB"]);
    assert_eq!(
        rows(&capture, "allocations")?[1],
        "GPU 0 device step/check 5 1.50 kB 500 B 0 B 0 B"
    );
    let window = rows(&capture, "memory --from 50ms --to 80ms")?;
    assert_eq!(window, ["GPU 0 device 2 500 B 1.30 kB 1.20 kB 1.00 kB"]);
    assert_eq!(rows(&capture, "memory --range check")?, ["GPU 0 device 5 1.50 kB 500 B 0 B 0 B"]);
    Ok(())
}

#[test]
fn a_window_or_a_range_holds_for_summary_and_timeline() -> Result<()> {
    let capture = steps("check", "app.py").finish();
    for (options, heading, device, kernels) in [
        (
            "--from 12ms --to 40ms",
            "2 kernels, 2 transfers, 2 calls in 28.0 ms",
            "8.00 ms 20.0 ms 28.0 ms",
            2,
        ),
        ("--range step", "5 kernels, 5 transfers, 5 calls in 100 ms", "25.0 ms 75.0 ms 100 ms", 5),
        (
            "--range step/check --from 30ms",
            "4 transfers, 4 calls in 64.0 ms",
            "4.00 ms 60.0 ms 64.0 ms",
            0,
        ),
    ] {
        let lines = report(&capture, &format!("--table devices {options}"))?;
        assert!(
            lines[0].ends_with(&format!(": {heading}")) && lines[3].contains(device),
            "{lines:#?}"
        );
        let desk = Desk::with(&[("a", &capture)])?;
        desk.run(&format!("report a -o a.csv {options}"))?;
        assert_eq!(
            desk.read("a.csv")?.lines().filter(|it| it.starts_with("kernel,")).count(),
            kernels
        );
    }
    let desk = Desk::with(&[("a", &capture)])?;
    for (options, error) in [
        ("--range heck", "the trace has no range \"heck\"; its ranges include step, check"),
        ("--from 1", "--from is past the end of the trace, which lasts 120.000ms"),
        ("--from 2 --to 1", "--to must be later than --from, and above 0"),
    ] {
        assert_eq!(desk.error(&format!("report a {options}"))?, error);
    }
    Ok(())
}

#[test]
fn paused_time_is_in_neither_the_first_line_nor_the_span() -> Result<()> {
    let mut capture = Capture::new("node", None);
    for (time, is_open) in [(100, true), (130, false), (500, true), (520, false)] {
        capture.add(Record::Window(Window { time: START + time * MS, is_open }));
    }
    capture.ran("a", 110, 110, 120);
    capture.ran("a", 505, 505, 515);
    capture.add(Record::End(End { time: START + 9000 * MS, ..End::default() }));
    let lines = report(&capture.unfinished(), "--table devices")?;
    assert!(lines[0].ends_with("2 kernels in 50.0 ms"), "{lines:#?}");
    assert!(lines[3].ends_with("20.0 ms 15.0 ms 35.0 ms 57.1%"), "{lines:#?}");
    Ok(())
}

#[test]
fn kernels_have_their_shapes_counters_and_stalls() -> Result<()> {
    let mut capture = Capture::new("node", None);
    let name = capture.name("gemm");
    let kernel = Kernel {
        id: 1,
        name,
        simd_width: 16,
        spill_bytes: 64,
        registers: 128,
        ..Kernel::default()
    };
    capture.add(Record::Kernel(kernel));
    let ones = Geometry {
        groups_y: 1,
        groups_z: 1,
        size_x: 64,
        size_y: 1,
        size_z: 1,
        ..Geometry::default()
    };
    for (groups_x, time) in (1..=20).map(|time| (8, time)).chain([(2, 5)]) {
        let run = capture.ran("gemm", 0, time * 50, time * 51);
        (run.kernel, run.geometry) = (1, Some(Geometry { groups_x, ..ones }));
    }
    let counters = vec![Counter { name: "Active".into(), unit: "percent".into() }];
    capture.add(Record::CounterSet(CounterSet { id: 1, counters, ..CounterSet::default() }));
    for value in [10.0, f64::NAN, 25.0] {
        capture.add(Record::KernelSample(KernelSample { set: 1, name, values: vec![value] }));
    }
    let reasons = vec![capture.name("Active"), capture.name("SendStall")];
    for (offset, counts) in [(16, vec![1, 2]), (32, vec![0, 7])] {
        capture.add(Record::Stalls(Stalls {
            device: 1,
            name,
            offset,
            reasons: reasons.clone(),
            counts,
        }));
    }
    let capture = capture.finish();
    let shapes = [
        "gemm 8x1x1 64x1x1 20 210 ms 10.0 ms 19.0 ms 16 128 64 B 0 B 0 B",
        "gemm 2x1x1 64x1x1 1 5.00 ms 5.00 ms 5.00 ms 16 128 64 B 0 B 0 B",
    ];
    assert_eq!(rows(&capture, "shapes")?, shapes);
    assert_eq!(rows(&capture, "counters")?, ["gemm Active percent 2 17.5 10 25"]);
    assert_eq!(
        rows(&capture, "stalls")?,
        ["gemm SendStall 0x20 9 90.0%", "gemm Active 0x10 1 10.0%"]
    );
    assert_eq!(report(&capture, "--table ranges")?[2], "The table ranges has no rows.");
    Ok(())
}

#[test]
fn the_default_fits_a_screen_and_names_stay_text() -> Result<()> {
    let mut capture = steps(&"=\x1b[2J\n\u{202e}".repeat(30), "/\x1b]0;x\x07.py");
    for n in 0..50 {
        capture.phase(100 + n as u32, 0, &format!("phase {n}"), 120 + n, 121 + n);
        capture.ran(&format!("k{n}"), 120 + n, 120 + n, 121 + n);
        capture.was_in(Driver, &format!("call{n}"), 120 + n, 121 + n);
    }
    let desk = Desk::with(&[("a", &capture.finish())])?;
    for columns in [80, 100, 200] {
        let text = desk.run(&format!("COLUMNS={columns} report a"))?.stdout;
        assert!(text.lines().count() <= 40 && text.contains("More with --table: "), "{text}");
        assert!(text.lines().all(|line| line.chars().count() <= columns), "{text}");
    }
    for options in ["", "--all", "--table findings,gaps,ranges,lines,allocations"] {
        let text = desk.run(&format!("report a {options}"))?.stdout;
        assert!(
            text.contains(r"=\u{1b}[2J\n\u{202e}") && text.contains(r"\u{1b}]0;x\u{7}.py:7"),
            "{text}"
        );
        assert!(
            !text.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'),
            "{text:?}"
        );
    }
    Ok(())
}

#[test]
fn a_process_that_was_told_to_end_has_not_crashed() -> Result<()> {
    for (signal, warning) in [
        (libc::SIGTERM, ""),
        (libc::SIGINT, ""),
        (libc::SIGSEGV, "pti-trace: warning: app (pid 100 on node) crashed with SIGSEGV\n"),
    ] {
        let mut capture = Capture::new("node", None);
        capture.add(Record::End(End { signal: signal as u32, ..End::default() }));
        assert_eq!(Desk::with(&[("a", &capture.unfinished())])?.run("report a")?.stderr, warning);
    }
    Ok(())
}

#[test]
fn absurd_ranges_stacks_and_sizes_are_survived() -> Result<()> {
    let mut capture = Capture::new("node", None);
    capture.add(Record::Frame(Frame { id: 1, caller: 1, ..Frame::default() }));
    capture.add(Record::Stack(Stack { id: 1, python: 1, native: 1 }));
    for id in (1..2000).chain([0, u32::MAX]) {
        let parent = id.wrapping_sub(1);
        capture.add(Record::Range(Range { id, parent, start: id.into(), ..Range::default() }));
    }
    for (time, is_open) in [(0, true), (1, true), (START, false), (START, true), (u64::MAX, false)]
    {
        capture.add(Record::Window(Window { time, is_open }));
        let (address, bytes) = (time, u64::MAX);
        capture.add(Record::Allocation(Allocation {
            time,
            address,
            bytes,
            ..Allocation::default()
        }));
        let kernel = capture.kernel("k", 0, time);
        (kernel.range, kernel.stack, kernel.since_submit) = (1999, 1, Some(time));
    }
    let desk = Desk::with(&[("a", &capture.finish())])?;
    for options in ["", "--all", "--range '(unnamed)' --from 1 --to 1e12"] {
        assert!(desk.run(&format!("report a {options}"))?.stdout.contains("5 kernels"));
    }
    Ok(())
}
