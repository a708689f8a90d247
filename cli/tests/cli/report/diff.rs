//! `pti-trace diff`, on the captures of a simulated program.

use super::captures::{Capture, PID, START};
use super::{Desk, captures};
use anyhow::Result;
use fastrand::Rng;
use itertools::Itertools;
use pti_capture::*;
use serde_json::Value;

const MS: f64 = 1e6;

/// A loop that launches two kernels in the range `step/sweep`, and waits for each.
#[derive(Clone, Copy)]
struct Program {
    steps: u32,
    /// The nanoseconds of the kernel `stencil`. The other takes 0.1 ms.
    stencil: f64,
    /// The nanoseconds of host code after each step's copy, if it makes one.
    round_trip: Option<f64>,
    /// The nanoseconds of host code after every third step.
    stall: f64,
    /// The part of all calls, kernels and host code that is held up.
    load: f64,
}

const PLAIN: Program =
    Program { steps: 40, stencil: 0.9 * MS, round_trip: None, stall: 0.0, load: 0.0 };

struct Machine {
    capture: Capture,
    random: Rng,
    load: f64,
    now: u64,
    ids: u32,
}

impl Machine {
    /// Lets time pass, with 1% of jitter and at times a delay, and gives the start and the duration.
    fn spend(&mut self, length: f64) -> (u64, u64) {
        let is_held_up = self.random.f64() < self.load;
        let delay = if is_held_up { 0.01 * MS * 2000f64.powf(self.random.f64()) } else { 0.0 };
        let duration = (length * (1.0 + 0.01 * self.random.f64()) + delay) as u64;
        self.now += duration;
        (self.now - duration, duration)
    }

    fn launch(&mut self, name: &str, length: f64, range: u32) -> &mut Operation {
        self.ids += 1;
        self.spend(0.01 * MS);
        let (call, duration) = self.spend(0.005 * MS);
        self.capture.call(CallKind::Driver, "zeCommandListAppendLaunch", self.ids, call, duration);
        let (start, duration) = self.spend(length);
        self.capture.call(CallKind::Wait, "zeEventHostSynchronize", 0, start, duration + 10);
        self.now += 10;
        let operation = self.capture.launched(name, self.ids, start - 1, start, duration);
        operation.range = range;
        operation
    }

    fn range(&mut self, name: &str, parent: u32, inside: impl FnOnce(&mut Self, u32)) {
        self.ids += 1;
        let (id, kind, name) = (self.ids, RangeKind::Task.into(), self.capture.name(name));
        let start = START + self.now;
        self.capture.add(Record::Range(Range {
            id,
            parent,
            kind,
            name,
            domain: 0,
            thread: PID,
            start,
        }));
        inside(self, id);
        self.capture.add(Record::RangeEnd(RangeEnd { id, time: START + self.now }));
    }
}

impl Program {
    fn run(self, seed: u64) -> Vec<u8> {
        let (capture, random) = (Capture::new("node", None), Rng::with_seed(seed));
        let mut machine = Machine { capture, random, load: self.load, now: 1, ids: 0 };
        machine.launch("setup", 0.2 * MS, 0);
        for number in 0..self.steps {
            machine.now += if number % 3 == 2 { self.stall as u64 } else { 0 };
            machine.range("step", 0, |machine, step| {
                machine.range("sweep", step, |machine, sweep| {
                    machine.launch("stencil", self.stencil, sweep);
                    // Under load, a runtime launches late, and a thread pool splits its work anew.
                    let is_late = machine.random.f64() < self.load / 2.0;
                    machine.launch("norm", 0.1 * MS, if is_late { step } else { sweep });
                });
                while machine.random.f64() < self.load {
                    machine.range("pool", step, |machine, _| machine.now += 1000);
                }
                if let Some(host_code) = self.round_trip {
                    let copy = machine.launch("copy", 0.02 * MS, step);
                    (copy.kind, copy.bytes) = (OperationKind::Copy.into(), 4096);
                    (copy.source, copy.destination) = (Memory::Device.into(), Memory::Host.into());
                    machine.spend(host_code);
                }
            });
        }
        machine.capture.finish()
    }
}

fn desk(before: Program, after: Program, seed: u64) -> Result<Desk> {
    Desk::with(&[("a", &before.run(2 * seed)), ("b", &after.run(2 * seed + 1))])
}

/// The rows that changed, as `kind name verdict`, and the status with a limit of 5%.
fn changes(desk: &Desk, options: &str) -> Result<(Vec<String>, i32)> {
    let line = format!("\"$0\" diff a b --format json --fail-above 5% {options}");
    let output = desk.shell(&line).output()?;
    let document: Value = serde_json::from_slice(&output.stdout)?;
    let rows = document["tables"]["changes"]["rows"].as_array().into_iter().flatten();
    let words = |row: &Value| {
        ["kind", "name", "verdict"].iter().filter_map(|key| row[key].as_str()).join(" ")
    };
    let changed = rows.filter(|row| row["change_ns"] != 0).map(words).sorted();
    Ok((changed.collect(), output.status.code().unwrap_or(-1)))
}

#[test]
fn two_runs_of_one_program_show_no_change_under_any_load() -> Result<()> {
    let loads = [0.0, 0.05, 0.3, 0.6];
    let cases = itertools::iproduct!(loads, loads, [None, Some(3.0 * MS)]);
    for (seed, (before, after, round_trip)) in (0..).zip(cases) {
        let [before, after] = [before, after].map(|load| Program { load, round_trip, ..PLAIN });
        assert_eq!(changes(&desk(before, after, seed)?, "")?, (vec![], 0), "seed {seed}");
    }
    Ok(())
}

#[test]
fn a_slower_kernel_is_found_with_its_ranges_and_fails_the_limit() -> Result<()> {
    let rows =
        ["kernel stencil", "range step", "range step/sweep", "total work", "total work_and_idle"];
    for (seed, load) in (0..).zip([0.0, 0.05, 0.1]) {
        let (fast, slow) = (PLAIN, Program { stencil: MS, load, ..PLAIN });
        for (before, after, verdict, status) in
            [(fast, slow, "slower", 3), (slow, fast, "faster", 0)]
        {
            let expected = rows.map(|row| format!("{row} {verdict}")).into();
            assert_eq!(changes(&desk(before, after, seed)?, "")?, (expected, status), "{load}");
        }
    }
    Ok(())
}

#[test]
fn a_round_trip_is_found_by_its_idle_time() -> Result<()> {
    for (seed, load) in (0..).zip([0.0, 0.1]) {
        let with = |round_trip| Program { round_trip, load, ..PLAIN };
        let (rows, status) = changes(&desk(with(None), with(Some(3.0 * MS)), seed)?, "")?;
        for row in ["idle after_wait", "transfer copy device to host new", "total idle slower"] {
            assert!(status == 3 && rows.iter().any(|it| it.starts_with(row)), "{row}: {rows:?}");
        }
    }
    let with = |host_code| Program { round_trip: Some(host_code), ..PLAIN };
    let desk = desk(with(MS), with(3.0 * MS), 9)?;
    let (rows, status) = changes(&desk, "")?;
    assert!(status == 3 && rows.contains(&"range_host step slower".into()), "{rows:?}");
    assert!(!rows.contains(&"total work slower".into()), "{rows:?}");
    Ok(())
}

#[test]
fn recurring_stalls_fail_the_limit_and_shorter_ones_get_a_warning() -> Result<()> {
    let (rows, status) = changes(&desk(PLAIN, Program { stall: 100.0 * MS, ..PLAIN }, 0)?, "")?;
    assert!(status == 3 && rows.contains(&"idle after_wait slower".into()), "{rows:?}");
    let desk = desk(PLAIN, Program { stall: 10.0 * MS, ..PLAIN }, 0)?;
    let said = desk.run("\"$0\" diff a b --fail-above 5")?.stderr;
    assert!(said.contains("too unevenly to rule out noise"), "{said}");
    Ok(())
}

#[test]
fn no_change_exceeds_what_was_measured() -> Result<()> {
    let desk = desk(Program { load: 0.1, ..PLAIN }, Program { stencil: MS, ..PLAIN }, 0)?;
    let (rows, status) = changes(&desk, "")?;
    assert_eq!((rows, status), (vec![], 0));
    Ok(())
}

#[test]
fn the_limit_is_held_against_the_total() -> Result<()> {
    let desk = desk(PLAIN, Program { steps: 44, ..PLAIN }, 0)?;
    let printed = desk.ends_with("\"$0\" diff a b --fail-above 9", 3)?;
    assert!(
        printed.stderr.starts_with("pti-trace: GPU work grew by more than 9%: +4.00 ms (+9.9%)"),
        "{}",
        printed.stderr
    );
    let stencil = printed.stdout.lines().find(|line| line.starts_with("stencil")).unwrap_or("");
    assert_eq!(
        stencil.split_whitespace().join(" "),
        "stencil 40 → 44 36.2 ms 39.8 ms +3.59 ms (+10.0%)"
    );
    assert!(!printed.stdout.contains("setup"), "{}", printed.stdout);
    assert_eq!(desk.run("\"$0\" diff a b --fail-above='10.5 %'")?.stdout, printed.stdout);
    assert!(desk.run("\"$0\" diff a b --all")?.stdout.contains("too few to tell  setup"));
    assert!(desk.run("\"$0\" diff a a --fail-above 0")?.stdout.starts_with("Nothing changed"));
    assert_eq!(changes(&desk, "--to 20ms --range sweep")?, (vec![], 0));
    Ok(())
}

#[test]
fn an_error_has_another_status_than_a_slower_run() -> Result<()> {
    let (plain, idle) = (PLAIN.run(0), captures::kernels(0).finish());
    let mut lossy = captures::kernels(1);
    lossy.add(Record::Loss(Loss { reason: "Full.".into(), count: 80, uncertain: false }));
    let (cut, lossy) = (&plain[..plain.len() / 2], lossy.finish());
    let desk = Desk::with(&[
        ("a", &plain),
        ("idle", &idle),
        ("a.json", b"{}"),
        ("cut", cut),
        ("lossy", &lossy),
    ])?;
    desk.run("\"$0\" diff a cut && \"$0\" diff lossy lossy --fail-above 5")?;
    for (arguments, status, message) in [
        ("a gone", 1, "cannot read gone"),
        ("a a.json", 1, "not a capture"),
        ("a idle --fail-above 5", 1, "idle has no kernel, copy or fill to compare"),
        ("a cut --fail-above 5", 1, "cut is not whole"),
        ("a lossy --fail-above 5", 1, "lossy lost more records than a"),
        ("a idle --range step", 1, "idle: the trace has no ranges"),
        ("a a --fail-above -5%", 2, "give a percentage"),
        ("a a --fail-above 0.05", 2, "write 0.05% or 5%"),
        ("a", 2, "<AFTER>"),
    ] {
        let said = desk.ends_with(&format!("\"$0\" diff {arguments}"), status)?.stderr;
        assert!(said.contains(message), "{arguments}: {said}");
    }
    Ok(())
}

#[test]
fn a_limit_warns_of_work_that_it_cannot_judge() -> Result<()> {
    let desk = Desk::with(&[("a", &captures::kernels(3).finish())])?;
    let said = desk.run("\"$0\" diff a a --fail-above 5")?.stderr;
    assert!(said.contains("100.0% of the GPU's work ran fewer than 5 times"), "{said}");
    Ok(())
}
