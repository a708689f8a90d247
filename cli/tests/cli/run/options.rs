//! What the options choose.

use super::sandbox::{STEPS, Sandbox, Start, Table};
use anyhow::{Result, bail};
use serde_json::Value;
use std::collections::HashSet;
use std::time::{Duration, Instant};
use std::{fs, thread};
use workbench::Driver;

const WORK: &str = "open increment 2 scramble 1 transfer";

fn table_with(options: &str) -> Result<Table> {
    let sandbox = Sandbox::new()?;
    sandbox.steps(&format!("{options} -o t.csv"), WORK)?.end()?.clean();
    sandbox.table("t.csv")
}

fn events(sandbox: &Sandbox, name: &str) -> Result<Vec<Value>> {
    let mut trace: Value = serde_json::from_slice(&fs::read(sandbox.path(name))?)?;
    Ok(serde_json::from_value(trace["traceEvents"].take())?)
}

/// The tests of `report` hold each format against other readers.
#[test]
fn each_format_is_what_report_makes_of_the_captures() -> Result<()> {
    for extension in ["pftrace", "json", "csv", "JSON"] {
        let sandbox = Sandbox::new()?;
        let [now, later] = ["now", "later"].map(|name| format!("{name}.{extension}"));
        let outcome = sandbox.steps(&format!("--captures kept -o {now}"), WORK)?.end()?.clean();
        outcome.says("3 kernels").says(&format!("wrote {now}")).says("the captures are kept in");
        sandbox.report(&["kept", "-o", &later])?;
        let [now, later] = [now, later].map(|name| fs::read(sandbox.path(&name)).unwrap());
        assert!(now == later && String::from_utf8_lossy(&now).contains("Scramble"), "{extension}");
    }
    Ok(())
}

#[test]
fn an_arrow_leads_from_each_launch_to_its_kernel() -> Result<()> {
    let sandbox = Sandbox::new()?;
    sandbox.steps("-o t.json", WORK)?.end()?.clean();
    let events = events(&sandbox, "t.json")?;
    let kernels: Vec<_> = events.iter().filter(|event| event["cat"] == "kernel").collect();
    assert_eq!(kernels.len(), 3);
    for kernel in kernels {
        let is_tail = |it: &&Value| it["flow_out"] == true && it["bind_id"] == kernel["bind_id"];
        let launch = events.iter().find(is_tail).unwrap();
        assert_eq!(launch["name"], "zeCommandListAppendLaunchKernel");
        assert!(launch["tid"] != kernel["tid"] && launch["ts"].as_f64() <= kernel["ts"].as_f64());
    }
    Ok(())
}

#[test]
fn views_choose_the_kinds_of_record() -> Result<()> {
    for (views, kinds) in [
        ("--views kernels", "kernel"),
        ("--views Memory,KERNEL", "copy fill kernel"),
        ("--views sync --views kernels --views sync", "barrier kernel wait"),
        ("--views driver", "driver"),
        ("--views all", "allocation barrier copy driver fill kernel wait"),
    ] {
        assert_eq!(table_with(views)?.kinds(), kinds);
    }
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.adopt(crate::pti_trace(Driver::SoftwareEmptyKernels)?);
    command.args(["run", "--views", "kernels, memory", "-o", "t.csv"]).arg(&*STEPS);
    command.args(WORK.split(' ')).end()?.clean();
    assert_eq!(sandbox.table("t.csv")?.kinds(), "copy fill kernel");
    Ok(())
}

#[test]
fn kernels_are_chosen_by_a_part_of_their_name() -> Result<()> {
    for (options, kernels) in [
        ("--kernel cram", "1 Scramble"),
        ("--kernel cram --kernel Inc", "2 Increment, 1 Scramble"),
        ("--exclude-kernel cram", "2 Increment"),
        ("--kernel cr --exclude-kernel ment", "1 Scramble"),
    ] {
        let table = table_with(options)?;
        assert_eq!((table.kernels(), table.column("copy", "bytes").len()), (kernels.into(), 1));
    }
    Ok(())
}

/// Runs `Increment` before the time that the option names, and `Scramble` after it, once from a list
/// that was built before. A machine that is too slow for that gets more time.
fn kernels_around(option: &str) -> Result<String> {
    for seconds in [1, 4, 16, 64] {
        let sandbox = Sandbox::new()?;
        let options = format!("{option} {seconds} -o t.csv");
        let mut command =
            sandbox.steps(&options, "open increment 2 record await scramble 2 replay")?;
        let start = Instant::now();
        let mut running = command.start()?;
        running.printed("waiting")?;
        if start.elapsed().as_secs() < seconds {
            thread::sleep(Duration::from_secs(seconds + 2));
            running.end()?.clean();
            return Ok(sandbox.table("t.csv")?.kernels());
        }
    }
    bail!("the program takes over a minute to start")
}

#[test]
fn the_delay_leaves_out_the_start() -> Result<()> {
    assert_eq!(kernels_around("--delay")?, "3 Scramble");
    assert_eq!(kernels_around("--duration 1h --delay")?, "3 Scramble");
    Ok(())
}

#[test]
fn the_duration_leaves_out_the_end() -> Result<()> {
    assert_eq!(kernels_around("--duration")?, "2 Increment");
    Ok(())
}

#[test]
fn metrics_give_counter_tracks_that_cover_the_kernels() -> Result<()> {
    for (profile, tiles) in [("bmg", 1), ("pvc", 2)] {
        let sandbox = Sandbox::new()?;
        let options = "--metrics computebasic --metrics-interval 5ms --captures kept -o t.csv";
        let mut command = sandbox.steps(options, "open sleep-ms 50 increment 4 sleep-ms 50")?;
        command.env("SOFT_DEVICE_PROFILE", profile).env("SOFT_DEVICE_KERNEL_NS", "10000000");
        command.end()?.clean().says("counter samples");
        let table = sandbox.table("t.csv")?;
        let number = |text: &str| text.parse::<f64>().unwrap();
        let busy = table.0.iter().filter(|row| row["name"].contains("GPU_BUSY"));
        let busy: Vec<_> = busy.filter(|row| number(&row["value"]) > 0.0).collect();
        let starts = table.column("kernel", "unix_ns");
        let first = busy.iter().map(|row| number(&row["unix_ns"])).fold(f64::MAX, f64::min);
        assert!((first - number(starts[0])).abs() < 20e6, "{first} and {starts:?}");
        assert!(busy.len() >= 7 * tiles, "{busy:?}");
        assert_eq!(busy.iter().map(|row| &row["name"]).collect::<HashSet<_>>().len(), tiles);
        let calls = table.distinct("driver", "name");
        assert!(!calls.iter().any(|name| name.starts_with("zet")), "{calls:?}");

        sandbox.report(&["kept", "-o", "t.json"])?;
        assert!(events(&sandbox, "t.json")?.iter().any(|event| event["ph"] == "C"));
    }
    Ok(())
}

#[test]
fn counters_that_are_not_permitted_do_not_stop_the_program() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.steps("--metrics ComputeBasic", WORK)?;
    let outcome = command.env("SOFT_DEVICE_METRICS", "no_permission").end()?;
    outcome.ok().says("3 kernels").says("There are no counters").says("perf_stream_paranoid");
    Ok(())
}

#[test]
fn metrics_work_on_a_driver_that_needs_its_variable() -> Result<()> {
    let sandbox = Sandbox::new()?;
    let mut command = sandbox.steps("--metrics ComputeBasic", "open increment 1 sleep-ms 50")?;
    command.env("SOFT_DEVICE_PROFILE", "old").end()?.clean().says("counter samples");
    Ok(())
}
