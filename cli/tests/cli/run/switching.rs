//! The program, the options or another shell choose what is recorded.

use super::recorded::{Recorded, all};
use super::sandbox::{Outcome, PROGRAMS, Running, Sandbox, Start, names_in};
use super::signals::records_in;
use anyhow::Result;
use itertools::Itertools;
use pti_capture::Record;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use workbench::{Driver, Program, assemble_spirv};

static SWITCHING: LazyLock<PathBuf> = LazyLock::new(|| {
    assemble_spirv("samples/workload.spvasm", "run-switching.spv").unwrap();
    let program = Program::new("run-switching").source(format!("{PROGRAMS}/switching.c"));
    program.link_loader().link_itt().unwrap().build().unwrap()
});

fn switching(sandbox: &Sandbox, options: &str, steps: &str) -> Result<Command> {
    let mut command = sandbox.run(options)?;
    command.arg(&*SWITCHING).args(steps.split_whitespace());
    Ok(command)
}

/// The kernels that are recorded, and the windows as `+` for open and `-` for closed.
fn recorded(options: &str, steps: &str) -> Result<(String, String)> {
    let sandbox = Sandbox::new()?;
    switching(&sandbox, &format!("{options} -o t.csv --captures c"), steps)?.end()?.clean();
    let windows = records_in(&sandbox.path("c"))?.into_iter().filter_map(|record| match record {
        Record::Window(window) => Some(if window.is_open { '+' } else { '-' }),
        _ => None,
    });
    Ok((sandbox.table("t.csv")?.kernels(), windows.collect()))
}

fn assert_recorded(options: &str, cases: &[(&str, &str)]) -> Result<()> {
    for (steps, windows) in cases {
        let wanted = ("3 Increment".into(), windows.to_string());
        assert_eq!(recorded(options, steps)?, wanted, "{options} {steps}");
    }
    Ok(())
}

/// `pti-trace` with these arguments, in another shell of the same user.
fn control(sandbox: &Sandbox, arguments: &str) -> Result<Outcome> {
    sandbox.adopt(crate::pti_trace(Driver::None)?).args(arguments.split_whitespace()).end()
}

fn go_on_to(running: &mut Running, label: &str) -> Result<()> {
    running.input(b"\n")?;
    running.printed(label).map(drop)
}

#[test]
fn itt_pauses_and_resumes_even_before_level_zero_starts() -> Result<()> {
    let cases = [
        ("open yes 3", ""),
        ("open yes 1 pause no pause resume yes 2", "+-+"),
        ("pause open no resume yes 3", "-+"),
        ("open yes 3 detach no resume no", "+-"),
    ];
    assert_recorded("", &cases)?;
    let cases = [("open no resume yes 3 pause no", "-+-"), ("resume open yes 3", "")];
    assert_recorded("--start-paused --views kernels", &cases)
}

#[test]
fn the_variable_of_unitrace_switches_a_run_that_was_started_paused() -> Result<()> {
    let put = "open putenv PTI_ENABLE_COLLECTION=1 yes 3 putenv PTI_ENABLE_COLLECTION=0 \
               putenv PTI_ENABLE_COLLECTIONS=1 no";
    let cases = [
        ("open no setenv 1 yes 1 setenv 0 set-if-unset 1 no setenv 1 yes 2 unsetenv no", "-+-+-"),
        (put, "-+-"),
        ("setenv 1 open yes 3", ""),
    ];
    assert_recorded("--start-paused", &cases)?;
    assert_recorded("", &[("open setenv 0 yes 3", "")])?;
    let sandbox = Sandbox::new()?;
    let mut command = switching(&sandbox, "--start-paused", "open yes 3")?;
    command.env("PTI_ENABLE_COLLECTION", "1").end()?.clean().says("3 kernels");
    Ok(())
}

#[test]
fn a_named_range_is_recorded_as_often_as_asked() -> Result<()> {
    let cases = [
        ("open no begin steps no end begin step yes 1 end no begin step yes 2 end no", "-+-+-"),
        ("begin step open begin step yes 1 end yes 2 end no", "+-"),
    ];
    assert_recorded("--capture-range step", &cases)?;
    let steps = "open begin step no end resume begin step yes 1 end begin step yes 2 end \
                 begin step no end";
    assert_recorded("--capture-range step --capture-count 2 --start-paused", &[(steps, "-+-+-")])
}

#[test]
fn a_time_that_is_over_or_ahead_leaves_a_closed_window() -> Result<()> {
    for options in ["--delay 1h", "--duration 1ns"] {
        assert_eq!(recorded(options, "open resume no")?, (String::new(), "-".into()));
    }
    Ok(())
}

#[test]
fn a_recording_that_never_began_says_why() -> Result<()> {
    for (options, reason) in [("--start-paused", "was paused"), ("--capture-range x", "`x`")] {
        switching(&Sandbox::new()?, options, "open no")?.end()?.ok().says(reason);
    }
    let sandbox = Sandbox::new()?;
    let mut command = switching(&sandbox, "--capture-range x", "open")?;
    command.env("INTEL_LIBITTNOTIFY64", "/other.so").end()?.ok().says("names another tool");
    Ok(())
}

#[test]
fn wrong_options_start_nothing() -> Result<()> {
    for (options, text) in [
        ("--capture-count 2", "--capture-range"),
        ("--capture-range x --capture-count 0", "above zero"),
        ("--capture-range=", "not empty"),
    ] {
        let outcome = Sandbox::new()?.script(options, "echo ran")?.end()?.code(2).says(text);
        assert_eq!(outcome.stdout, "");
    }
    Ok(())
}

#[test]
fn a_paused_launch_runs_no_instruction_of_ours() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = switching(&sandbox, "--start-paused", "open count resume count pause count")?;
    let outcome = command.env("SOFT_DEVICE_ENGINE", "on_sync").end()?.clean();
    assert_eq!(outcome.stdout, "bare\nhooked\nbare\n");
    Ok(())
}

#[test]
fn another_shell_controls_every_process_of_a_server() -> Result<()> {
    let sandbox = Sandbox::new()?;
    // Each step of the first process starts a later one.
    let script = r#"mkfifo fifo
        "$0" open no await a yes 1 await b no await c yes 2 await d no await e < fifo &
        exec 3> fifo
        for step in 'yes 10' no 'yes 20' no; do read line; "$0" open $step; echo >&3; done
        read line; echo >&3; wait; exit 7"#;
    let mut command = sandbox.run("--start-paused -o t.csv --captures c")?;
    let mut running = command.args(["sh", "-c", script]).arg(&*SWITCHING).start()?;
    running.printed("a\n")?;
    for (order, label) in [("resume", "b\n"), ("pause", "c\n"), ("resume", "d\n")] {
        control(&sandbox, order)?.ok();
        go_on_to(&mut running, label)?;
    }
    control(&sandbox, "stop")?.ok().says("results are written");
    assert_eq!(sandbox.table("t.csv")?.kernels(), "33 Increment");
    let records = records_in(&sandbox.path("c"))?;
    control(&sandbox, "resume")?.code(1).says("has been stopped");
    go_on_to(&mut running, "e\n")?;
    let outcome = running.end()?.code(7).lacks("warning").lacks("lost");
    assert_eq!(outcome.stderr.matches("33 kernels").count(), 1, "{outcome:#?}");
    assert!(records_in(&sandbox.path("c"))? == records);
    assert_eq!(names_in(sandbox.temporary.path())?, [""; 0]);
    Ok(())
}

#[test]
fn an_order_keeps_its_place_among_changes_before_level_zero_starts() -> Result<()> {
    for (options, order, steps) in [
        ("--start-paused --capture-range step", "resume", "begin step open yes 3 end no"),
        ("", "pause", "resume open yes 3"),
        ("--start-paused", "resume", "pause open no resume yes 3"),
        ("--start-paused", "pause", "setenv 1 open yes 3"),
    ] {
        let sandbox = Sandbox::new()?;
        let (options, steps) = (format!("{options} -o t.csv"), format!("await a {steps}"));
        let mut running = switching(&sandbox, &options, &steps)?.start()?;
        running.printed("a\n")?;
        control(&sandbox, order)?.ok();
        running.end()?.ok();
        assert_eq!(sandbox.table("t.csv")?.kernels(), "3 Increment", "{steps}");
    }
    Ok(())
}

#[test]
fn ranges_from_before_level_zero_starts_are_recorded_once_and_whole() -> Result<()> {
    let steps = "pause begin hidden end resume begin job begin load end begin start open end \
                 begin step yes 1 end end";
    let paused = "begin job begin load end pause open end";
    for (steps, wanted) in [(steps, "job load start step"), (paused, "job load")] {
        let sandbox = Sandbox::new()?;
        switching(&sandbox, "--captures kept", steps)?.end()?.ok();
        let recorded = Recorded::of(&sandbox)?;
        let ranges: Vec<_> = all!(recorded, Range).collect();
        assert_eq!(ranges.iter().map(|it| recorded.name(it.name)).join(" "), wanted);
        let end = |id| all!(recorded, RangeEnd).filter(|it| it.id == id).exactly_one().ok();
        let (job, job_end) = (ranges[0], end(ranges[0].id).unwrap().time);
        assert!(job_end - job.start < 600_000_000_000);
        for range in &ranges[1..] {
            assert_eq!(range.parent, job.id);
            assert!([job.start, range.start, end(range.id).unwrap().time, job_end].is_sorted());
        }
    }
    Ok(())
}

#[test]
fn a_free_during_a_pause_makes_no_leak_and_no_peak() -> Result<()> {
    for (steps, figures) in [
        ("allocate 0 pause free 0", "1,1000,1000,1000,"),
        ("allocate 0 pause allocate 1 free 0 resume allocate 2 free 2", "2,2000,1000,0,"),
        ("allocate 0 pause resume allocate 1 free 0", "2,2000,2000,1000,1000"),
    ] {
        let sandbox = Sandbox::new()?;
        let steps = format!("open resume {steps}");
        switching(&sandbox, "--start-paused --captures c", &steps)?.end()?.ok();
        let table = control(&sandbox, "report c --table memory --format csv")?.ok().stdout;
        assert_eq!(table.lines().last(), Some(&*format!("host,{figures}")), "{steps}");
    }
    Ok(())
}

#[test]
fn the_timeline_of_memory_does_not_climb_with_frees_during_pauses() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let steps = "open resume allocate 0 pause free 0 allocate 1 resume allocate 2 allocate 3";
    switching(&sandbox, "--start-paused -o t.json", steps)?.end()?.ok();
    let timeline: serde_json::Value =
        serde_json::from_slice(&std::fs::read(sandbox.path("t.json"))?)?;
    let levels = timeline["traceEvents"].as_array().unwrap().iter().filter(|it| it["ph"] == "C");
    let levels = levels.flat_map(|it| it["args"].as_object().unwrap().values());
    let levels = levels.filter_map(|level| level.as_f64()).skip_while(|&level| level == 0.0);
    assert_eq!(levels.take(4).collect_vec(), [1000.0, 0.0, 1000.0, 2000.0]);
    Ok(())
}

#[test]
fn kernels_that_run_on_into_a_pause_keep_their_stall_samples() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let steps = "open begin step unawaited unawaited end yes 0 begin step unawaited end yes 0";
    let mut command = switching(&sandbox, "--stalls --capture-range step --captures c", steps)?;
    command.env("SOFT_DEVICE_KERNEL_NS", "50000000").end()?.clean();
    let samples = records_in(&sandbox.path("c"))?.into_iter().map(|record| match record {
        Record::Stalls(stalls) => stalls.counts.iter().sum(),
        _ => 0,
    });
    // The software device takes one for about each 100 microseconds.
    let samples: u64 = samples.sum();
    assert!(samples >= 1450, "{samples}");
    Ok(())
}

#[test]
fn a_stop_counts_the_operations_that_it_cuts_short() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = switching(&sandbox, "", "open unawaited await a")?;
    let mut running = command.env("SOFT_DEVICE_KERNEL_NS", "600000000000").start()?;
    running.printed("a\n")?;
    control(&sandbox, "stop")?.ok().says("pti-trace report");
    running.end()?.ok().says("1 record lost: The recording was stopped");
    Ok(())
}

#[test]
fn a_stop_tells_of_a_timeline_that_cannot_be_written() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut running = switching(&sandbox, "-o t.csv", "open yes 1 await a")?.start()?;
    running.printed("a\n")?;
    std::fs::create_dir(sandbox.path("t.csv"))?;
    control(&sandbox, "stop")?.code(1).says("stopped, but").says("t.csv");
    running.end()?.code(125).says("the captures are kept in");
    Ok(())
}

#[test]
fn several_runs_are_listed_and_told_apart() -> Result<()> {
    let sandbox = Sandbox::new()?;
    control(&sandbox, "pause")?.code(1).says("you have no `pti-trace run`");
    let start = |steps| -> Result<Running> {
        let mut running = switching(&sandbox, "", steps)?.start()?;
        running.printed("a\n").map(|_| running)
    };
    let (first, second) = (start("open await a yes 1")?, start("open await a yes 2")?);
    for name in names_in(sandbox.temporary.path())?.iter().filter(|it| it.ends_with(".control")) {
        assert_eq!(sandbox.temporary.path().join(name).metadata()?.mode() & 0o777, 0o600);
    }
    let [one, two] = [&first, &second].map(|running| running.child.id().to_string());
    control(&sandbox, "pause")?.code(1).says("2 runs").says(&one).says(&two).says("await a yes 2");
    let own = std::process::id();
    control(&sandbox, &format!("pause {two} {own}"))?.code(1).says("is not a `pti-trace run`");
    // That shell has another TMPDIR.
    control(&Sandbox::new()?, &format!("pause {one}"))?.ok().says("paused");
    first.end()?.ok().says("No kernel");

    let killed = start("await a")?;
    killed.signal(libc::SIGKILL);
    killed.end()?;
    control(&sandbox, "resume")?.ok().says(&two);
    second.end()?.clean().says("2 kernels");
    Ok(())
}

#[test]
fn a_program_on_opencl_is_told_that_this_is_not_traced() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let run = |steps: &[&str]| -> Result<Outcome> {
        Ok(sandbox.run_on(Driver::None, "")?.arg(&*SWITCHING).args(steps).end()?.ok())
    };
    for steps in [&["init", "2"][..], &["seek-npu"]] {
        run(steps)?.says("Work through OpenCL").lacks("could not start");
    }
    std::fs::write(sandbox.path("empty.c"), "int placeholder;")?;
    let opencl = Program::new("libOpenCL-run.so").source(sandbox.path("empty.c"));
    let opencl = opencl.flag("-shared").build()?;
    run(&["dlopen", opencl.to_str().unwrap(), "init", "0"])?.says("OpenCL is not traced");
    switching(&sandbox, "", "seek-npu open yes 3")?.end()?.clean().says("3 kernels").lacks("NPU");
    Ok(())
}
