//! Both timelines, as Perfetto's own code reads them.

use super::Desk;
use super::captures::{self, START};
use anyhow::Result;
use serde_json::{Value, json};
use std::process::Command;
use workbench::{packages, process::stdout_of};

/// Each format, and what its times count from.
pub const FORMATS: [(&str, u64); 2] = [("pftrace", START), ("json", 0)];

/// The rows of each query. The trace processor must have found no fault while importing.
pub fn query<const N: usize>(
    captures: &[Vec<u8>],
    format: &str,
    queries: [&str; N],
) -> Result<[Value; N]> {
    let desk = Desk::with(&[])?;
    for (n, capture) in captures.iter().enumerate() {
        std::fs::write(desk.path(&format!("{n}.pticap")), capture)?;
    }
    desk.run(&format!("report . -o trace.{format}"))?;
    let mut python = Command::new("python3");
    python
        .arg(workbench::root().join("cli/tests/perfetto/query.py"))
        .env("PYTHONPATH", packages::perfetto_modules()?);
    python.args([
        packages::node()?,
        packages::perfetto_page()?,
        desk.path(&format!("trace.{format}")),
    ]);
    python
        .args(queries)
        .arg("select name, value from stats where severity != 'info' and value != 0");
    let mut answers: Vec<Value> = serde_json::from_str(&stdout_of(&mut python)?)?;
    assert_eq!(answers.pop(), Some(json!([])), "{format}");
    Ok(answers.try_into().expect("there is an answer for each query"))
}

#[test]
fn everything_is_in_its_place() -> Result<()> {
    for (format, origin) in FORMATS {
        let [slices, tracks, arrows, details, values] = query(
            &[captures::varied("node", None)],
            format,
            [
                &format!("select category, name, ts - {origin}, dur, depth from slice
                          where category not in ('work', 'idle') order by ts, depth"),
                "select coalesce(thread.name || iif(tid < 999, ' ' || tid, ''), track.name), group_concat(distinct category) from slice
                 join track on track.id = track_id left join thread_track on thread_track.id = track_id
                 left join thread using (utid)
                 where slice.name in ('gemm', 'urEnqueueKernelLaunch', 'zeCommandQueueExecuteCommandLists')
                 or category = 'copy'
                 group by 1 order by 1",
                &format!(
                    "select tail.name as call, tail.ts - {origin}, head.name from flow
                     join slice tail on tail.id = slice_out join slice head on head.id = slice_in order by head.ts"
                ),
                "select group_concat(display_value, 'x') from slice join args using (arg_set_id)
                 where name in ('gemm', 'allreduce') and (key like '%.group%' or key like '%bytes%')
                 group by name, flat_key order by name, flat_key",
                &format!(
                    "select name like '%Active%', ts - {origin}, value from counter
                     join counter_track track on track.id = track_id order by ts"
                ),
            ],
        )?;
        let (append, execute) =
            ("zeCommandListAppendLaunchKernel", "zeCommandQueueExecuteCommandLists");
        let expected = json!([
            ["runtime", "urEnqueueKernelLaunch", 1_000, 900, 0],
            ["driver", append, 1_000, 500, 1],
            ["driver", append, 2_000, 100, 0],
            ["driver", append, 2_200, 100, 0],
            ["launch", "launch", 2_500, 0, 0],
            ["kernel", "gemm", 3_001, 10_007, 0],
            ["copy", "copy host to device", 12_008, 2_000, 0],
            ["fill", "fill shared", 15_000, 1_000, 0],
            ["driver", execute, 20_000, 400, 0],
            ["kernel", "first", 21_000, 3_000, 0],
            ["kernel", "second", 22_000, 4_000, 0],
            ["driver", execute, 30_000, 400, 0],
            ["wait", "zeEventHostSynchronize", 31_000, 6_000, 0],
            ["kernel", "first", 31_000, 3_000, 0],
            ["kernel", "second", 32_000, 4_000, 0],
            ["communication", "allreduce", 36_000, 4_000, 0],
            ["barrier", "barrier", 37_000, 2_000, 0],
            ["warning", "5 records lost: The buffer was full.", 40_000, 0, 0],
        ]);
        assert_eq!(slices, expected, "{format}");
        let expected = json!([
            ["GPU 0 queue 1 (engine 0.0)", "kernel"],
            ["GPU 0 queue 2 (engine 1.0)", "copy"],
            ["main (main) 100", "runtime"],
            ["thread 101", "driver"],
        ]);
        assert_eq!(tracks, expected, "{format}");
        let expected = json!([
            ["urEnqueueKernelLaunch", 1_000, "gemm"],
            ["launch", 2_500, "copy host to device"],
            ["launch", 2_500, "fill shared"],
            [execute, 20_000, "first"],
            [execute, 20_000, "second"],
            [execute, 30_000, "first"],
            [execute, 30_000, "second"],
        ]);
        assert_eq!(arrows, expected, "{format}");
        assert_eq!(
            details,
            json!([["1024"], ["2048"], ["16x2x1"], ["8x4x1"], ["512"]]),
            "{format}"
        );
        assert_eq!(values, json!([[1, 5_003, 0.0], [1, 7_003, 62.5]]), "{format}");
    }
    Ok(())
}

#[test]
fn equal_pids_on_different_hosts_stay_apart() -> Result<()> {
    let ranks = [captures::varied("one", Some(0)), captures::varied("two", Some(1))];
    // A slice's process is its track's group, or its thread's process.
    let owners = [
        "create view owner as select slice.id, parent.name from slice join track on track.id = track_id
         join track parent on parent.id = track.parent_id",
        "create view owner as select slice.id, process.name from slice join thread_track
         on thread_track.id = track_id join thread using (utid) join process using (upid)",
    ];
    for ((format, _), owner) in FORMATS.into_iter().zip(owners) {
        let processes =
            format!("{owner}; select name, count(*) from owner where name like 'app%' group by 1");
        let arrows = "select count(*), count(distinct slice_in) from flow
                      join owner on owner.id = slice_out group by name order by name";
        let [processes, arrows] = query(&ranks, format, [&processes, arrows])?;
        let expected =
            json!([["app (rank 0, pid 100 on one)", 10], ["app (rank 1, pid 100 on two)", 10]]);
        assert_eq!([processes, arrows], [expected, json!([[7, 7], [7, 7]])], "{format}");
    }
    Ok(())
}

#[test]
fn names_arrive_as_they_were() -> Result<()> {
    let kernels = "select name from slice where category = 'kernel' order by ts";
    let threads = "select substr(name, 1, length(name) - 4) from track where name glob '* 10[1-9]'
                   order by substr(name, -3)";
    for names in query(&[captures::awkward()], "pftrace", [kernels, threads])? {
        assert_eq!(names, json!(captures::awkward_as_text().map(|name| [name])));
    }
    // This reader leaves some of JSON's escapes as they are, so `text_formats` checks the spelling.
    let different = "select count(distinct name) from slice where category = 'kernel'";
    assert_eq!(query(&[captures::awkward()], "json", [different])?, [json!([[9]])]);
    Ok(())
}
