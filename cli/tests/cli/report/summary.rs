//! The summary's figures and its fit.

use super::Desk;
use super::captures::{self, Capture};
use anyhow::Result;
use pti_capture::{Loss, Note, Record};

fn summary(capture: &[u8]) -> Result<String> {
    Ok(Desk::with(&[("a.pticap", capture)])?.run("report a.pticap")?.stdout)
}

/// The words of the line that starts so.
fn row<'a>(text: &'a str, start: &str) -> Vec<&'a str> {
    text.lines()
        .find(|line| line.starts_with(start))
        .unwrap_or_else(|| panic!("{text}"))
        .split_whitespace()
        .collect()
}

#[test]
fn every_figure_is_right() -> Result<()> {
    // Busy: 3,001 to 14,008 with the copy, the fill's 1,000, and 5,000 for each run of the list.
    let expected = "\
app (pid 100 on node): 5 kernels, 2 transfers, 8 calls, 3 counter samples in 40.0 µs

No fault was found. The GPU was busy for 66.7% of its span.

Device  Name  Address   Operations     Busy     Idle     Span  Share
GPU 0   Card  0:3a:0.0           7  22.0 µs  11.0 µs  33.0 µs  66.7%

Idle   Cause           Gaps    Total   Median      Max  Share
GPU 0  slow launches      2  8.20 µs  4.10 µs  4.10 µs  24.8%
GPU 0  launch latency     3  2.79 µs   900 ns   992 ns   8.5%

Kernel  Calls    Total   Median      95%      Max  Share
gemm        1  10.0 µs  10.0 µs  10.0 µs  10.0 µs  41.7%
second      2  8.00 µs  4.00 µs  4.00 µs  4.00 µs  33.3%
first       2  6.00 µs  3.00 µs  3.00 µs  3.00 µs  25.0%

Transfer             Calls    Total     Size  Bandwidth
copy host to device      1  2.00 µs  50.0 kB  25.0 GB/s
fill shared              1  1.00 µs  4.00 kB  4.00 GB/s

Collective  Calls    Total   Median      Max     Sent
allreduce       1  4.00 µs  4.00 µs  4.00 µs  1.02 kB

Thread    Role  Wait                    Calls    Total   Median      Max
main 100  main  zeEventHostSynchronize      1  6.00 µs  6.00 µs  6.00 µs

Call                               Calls     Own  Median     Max  Share
zeCommandQueueExecuteCommandLists      2  800 ns  400 ns  400 ns  42.1%
zeCommandListAppendLaunchKernel        3  700 ns  100 ns  500 ns  36.8%
urEnqueueKernelLaunch                  1  400 ns  400 ns  400 ns  21.1%

5 records lost: The buffer was full.
";
    let desk = Desk::with(&[("a", &captures::varied("node", None))])?;
    let tables = "findings,devices,idle,kernels,transfers,collectives,waits,calls";
    assert_eq!(desk.run(&format!("report a --table {tables}"))?.stdout, expected);
    Ok(())
}

#[test]
fn ranks_share_the_device_of_their_host() -> Result<()> {
    let [a, b, c] =
        [("one", 0), ("one", 1), ("two", 2)].map(|(host, rank)| captures::varied(host, Some(rank)));
    let text = Desk::with(&[("a", &a), ("b", &b), ("c", &c)])?.run("report c a b")?.stdout;
    assert!(text.starts_with("3 processes on 2 hosts: 15 kernels"), "{text}");
    assert_eq!(row(&text, "gemm")[1..4], ["3", "30.0", "µs"]);
    assert_eq!(row(&text, "one GPU 0")[5..8], ["14", "22.0", "µs"]);
    assert_eq!(row(&text, "two GPU 0")[5..8], ["7", "22.0", "µs"]);
    assert!(text.ends_with("15 records lost: The buffer was full.\n"), "{text}");
    Ok(())
}

#[test]
fn the_rest_is_summed_unless_all_is_asked_for() -> Result<()> {
    let desk = Desk::with(&[("a", &captures::kernels(20).finish())])?;
    let text = desk.run("report a")?.stdout;
    assert_eq!(row(&text, "(10 others)")[2..].join(" "), "10 55 ns 26.2%");
    let text = desk.run("report --all a")?.stdout;
    assert!((0..20).all(|n| text.contains(&format!("%  k{n}\n"))), "{text}");
    Ok(())
}

#[test]
fn long_names_fit_the_terminal() -> Result<()> {
    let mut capture = Capture::new("node", None);
    let name = |functor| {
        format!(
            "at::native::xpu::ElementwiseKernel<{}{functor}<float> >",
            "c10::Half, ".repeat(500)
        )
    };
    for functor in ["AddFunctor", "MulFunctor"] {
        capture.kernel(name(functor), 0, 123_456);
    }
    capture.add(Record::Loss(Loss {
        reason: "Some words. ".repeat(30),
        count: 1,
        uncertain: true,
    }));
    let desk = Desk::with(&[("a", &capture.finish())])?;
    for columns in [72, 80, 200] {
        let text = desk.run(&format!("export COLUMNS={columns}; report a"))?.stdout;
        assert!(text.lines().all(|line| line.chars().count() <= columns), "{text}");
        assert!(text.contains("<…AddFunctor…>") && text.contains("<…MulFunctor…>"), "{text}");
        assert!(text.contains("Records may be missing (1 time): Some words."), "{text}");
    }
    let narrow = desk.run("export COLUMNS=50; report a")?.stdout;
    assert!(narrow.lines().all(|line| line.chars().count() <= 50), "{narrow}");
    assert!(narrow.contains("Total") && narrow.contains("Share"), "{narrow}");
    assert!(desk.run("report --all a")?.stdout.contains(&name("AddFunctor")));
    Ok(())
}

#[test]
fn no_control_character_reaches_the_terminal() -> Result<()> {
    let capture = captures::awkward();
    let desk = Desk::with(&[("a\x1b[2J", &capture[..capture.len() - 1]), ("b\x1b", b"other")])?;
    let printed =
        [desk.run("report a*")?, desk.run("report --all a*")?, desk.ends_with("report b*", 1)?];
    for text in printed.iter().flat_map(|printed| [&printed.stdout, &printed.stderr]) {
        assert!(
            !text.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'),
            "{text:?}"
        );
    }
    let kernels = desk.run("report --table kernels a*")?.stdout;
    for name in [r"line\nbreak\r\t\u{1b}[2J\u{7}\u{9b}", r"bad\xff", r"bad\xfe", "=1+1"] {
        assert_eq!(row(&kernels, name)[1], "1");
    }
    Ok(())
}

#[test]
fn an_empty_trace_says_why() -> Result<()> {
    let noted = |mut capture: Capture| {
        capture.add(Record::Note(Note { text: "No name matched.".into(), only_if_empty: true }));
        capture.finish()
    };
    for (capture, cause) in [
        (captures::kernels(0).finish(), " The program ran none while it was traced.\n"),
        (captures::kernels(0).unfinished(), " A capture ends early, and may lack them.\n"),
        (noted(captures::kernels(0)), "\nNo name matched.\n"),
    ] {
        let expected = format!(
            "app (pid 100 on node): nothing in 0 ns\n\nNo kernel, copy or fill was recorded.{cause}"
        );
        assert_eq!(summary(&capture)?, expected);
    }
    assert!(!summary(&noted(captures::kernels(1)))?.contains("No name matched"));
    Ok(())
}
