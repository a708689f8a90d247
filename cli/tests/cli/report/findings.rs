//! The cases that could make a false finding, or hide a true one.

use super::Desk;
use super::captures::{Capture, PID};
use super::tables::{report, rows, steps};
use anyhow::Result;
use pti_capture::CallKind::{Communication, Wait};
use pti_capture::*;

#[test]
fn a_late_rank_is_told_from_a_clock_that_is_ahead() -> Result<()> {
    // Each rank has its host, and when its calls begin and end in a round.
    let findings = |ranks: [(&str, u64, u64); 2]| {
        let [a, b] = [0, 1].map(|rank| {
            let (host, start, end) = ranks[rank];
            let mut capture = Capture::new(host, Some(rank as u32));
            for round in [0, 100, 200] {
                capture.was_in(Communication, "allreduce", round + start, round + end);
            }
            capture.finish()
        });
        anyhow::Ok(Desk::with(&[("a", &a), ("b", &b)])?.run("report a b")?.stdout)
    };
    assert!(
        findings([("x", 10, 11), ("x", 50, 51)])?.contains("80.0 ms  The others wait for rank 1")
    );
    assert!(
        findings([("x", 50, 51), ("y", 10, 51)])?.contains("120 ms  The others wait for rank 0")
    );
    assert!(!findings([("x", 10, 11), ("y", 50, 51)])?.contains("wait for rank"));
    Ok(())
}

#[test]
fn a_helper_that_launches_now_and_then_is_still_a_helper() -> Result<()> {
    let mut capture = Capture::new("node", None);
    for time in (0..200).step_by(10) {
        capture.ran("a", time, time, time + 1).thread = if time == 50 { PID + 1 } else { PID };
        capture.was_in(Wait, "zeEventHostSynchronize", time, time + 1).thread = PID + 1;
    }
    let capture = capture.finish();
    assert!(rows(&capture, "waits")?[0].starts_with("101 helper "));
    assert!(!report(&capture, "--all")?.concat().contains("after a wait"));
    Ok(())
}

#[test]
fn the_rest_of_a_gap_in_the_next_range_is_no_second_round_trip() -> Result<()> {
    let mut capture = Capture::new("node", None);
    for (id, time) in (1..=6).zip((0..).step_by(100)) {
        capture.phase(id, 0, "check", time, time + 50);
        let copy = capture.ran("copy", time + 5, time + 5, time + 6);
        (copy.kind, copy.range) = (OperationKind::Copy.into(), id);
        (copy.source, copy.destination) = (Memory::Device.into(), Memory::Host.into());
        capture.was_in(Wait, "zeEventHostSynchronize", time + 5, time + 6).range = id;
    }
    let findings = report(&capture.finish(), "--table findings --range check")?;
    assert!(
        findings[2].starts_with("220 ms A loop") && findings[2].contains("after 5 copies"),
        "{findings:?}"
    );
    Ok(())
}

#[test]
fn one_long_gap_among_harmless_ones_is_no_fault_of_a_loop() -> Result<()> {
    let mut capture = Capture::new("node", None);
    for time in [0].into_iter().chain((300..314).step_by(2)) {
        capture.ran("a", time, time, time + 1);
        capture.was_in(Wait, "zeEventHostSynchronize", time, time + 1);
    }
    let findings = report(&capture.finish(), "--table findings")?;
    assert!(findings.len() == 3 && findings[2].contains("does not keep up"), "{findings:?}");
    Ok(())
}

#[test]
fn tiny_kernels_are_found_when_the_host_is_ahead_but_not_in_a_graph() -> Result<()> {
    for is_graph in [false, true] {
        let mut capture = Capture::new("node", None);
        for start in (1..=500).map(|n| n * 10_000) {
            let submit = if is_graph { 1 } else { start / 2 };
            capture.kernel("a", start, 1_000).since_submit = Some(start - submit);
        }
        assert_eq!(report(&capture.finish(), "")?[2].contains("kernels are tiny"), !is_graph);
    }
    Ok(())
}

#[test]
fn a_general_finding_follows_a_particular_one_and_names_no_minor_place() -> Result<()> {
    let mut capture = steps("check", "app.py");
    for n in 1..=10 {
        let time = 120 + n * 20;
        capture.phase(100 + n as u32, 0, &format!("epoch {n}"), time, time + 20);
        capture.ran("late", time, time, time + 1).range = 100 + n as u32;
    }
    let findings = report(&capture.finish(), "--table findings")?;
    assert!(findings[2].starts_with("75.0 ms A loop"), "{findings:?}");
    assert!(findings[3].starts_with("191 ms") && !findings[3].contains("epoch"), "{findings:?}");
    Ok(())
}

#[test]
fn findings_say_when_lost_records_may_have_made_them() -> Result<()> {
    let mut capture = steps("check", "app.py");
    capture.add(Record::Loss(Loss { reason: "Full.".into(), count: 9, uncertain: false }));
    assert_eq!(
        report(&capture.finish(), "")?[3],
        "Records were lost, so the GPU may have been busier than this."
    );
    Ok(())
}
