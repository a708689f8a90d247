//! The CSV and the JSON, as text.

use super::Desk;
use super::captures::{self, START};
use anyhow::Result;
use serde_json::{Value, json};

fn export(capture: &[u8], file: &str) -> Result<String> {
    let desk = Desk::with(&[("a", capture)])?;
    desk.run(&format!("report a -o {file}"))?;
    desk.read(file)
}

/// The rows of a CSV without the columns after `line`, which came later.
fn first_columns(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter_map(|row| row.rsplitn(13, ',').last())
}

#[test]
fn the_csv_has_a_row_for_each_record() -> Result<()> {
    let table = export(&captures::varied("node", Some(3)), "a.csv")?;
    let expected = "\
kind,name,start_ns,duration_ns,unix_ns,host,pid,rank,device,queue,value,unit,thread,correlation,queued_ns,groups,\
group_size,local_memory_bytes,bytes,from,to,peer,bytes_received,communicator,result,file,line
counter,GPU 0 tile 1 Basic.Active,7003,,1800000000000007004,node,100,3,GPU 0,,62.5,percent,,,,,,,,,,,,,,,
runtime,urEnqueueKernelLaunch,1000,900,1800000000000001001,node,100,3,,,,,100,1,,,,,,,,,,,,,
kernel,gemm,3001,10007,1800000000000003002,node,100,3,GPU 0,1,,,100,1,1801,8x4x1,16x2x1,512,,,,,,,,,
copy,copy,12008,2000,1800000000000012009,node,100,3,GPU 0,2,,,100,6,9508,,,,50000,host,device,,,,,,
communication,allreduce,36000,4000,1800000000000036001,node,100,3,,,,,100,,,,,,1024,,,,2048,7,,,
warning,5 records lost: The buffer was full.,40000,0,1800000000000040001,node,100,3,,,,,,,,,,,,,,,,,,,";
    for row in expected.lines() {
        assert!(first_columns(&table).any(|line| line == row), "{row}\n{table}");
    }
    let later = ",line,short_name,range,domain,external_ids,stack,subject,simd_width,private_bytes,\
                 spill_bytes,registers,address,memory\n";
    assert!(table.contains(later), "{table}");
    // The header, 8 operations, 8 calls, 2 values, 3 gaps and the loss.
    assert_eq!(table.lines().count(), 23);
    Ok(())
}

#[test]
fn a_stored_capture_of_version_1_converts_with_every_field() -> Result<()> {
    let table = export(include_bytes!("../../../capture/tests/version-1.pticap"), "a.csv")?;
    let expected = r"
counter,GPU 0 tile 0 Basic.Active,3500,,1800000000000003501,node,100,3,GPU 0,,62.5,percent,,,,,,,,,,,,,,,
runtime,urEnqueueKernelLaunch,1000,900,1800000000000001001,node,100,3,,,,,101,11,,,,,,,,,,,,,
driver,zeCommandListAppendLaunchKernel,1050,500,1800000000000001051,node,100,3,,,,,101,11,,,,,,,,,,,,,
wait,zeEventHostSynchronize,2000,10000,1800000000000002001,node,100,3,,,,,101,,,,,,,,,,,,1879048193,,
kernel,gemm\xff,3000,1000,1800000000000003001,node,100,3,GPU 0,5,,,101,11,1800,8x4x1,16x2x3,512,,,,,,,,app.cpp,42
copy,copy,5000,1000,1800000000000005001,node,100,3,GPU 0,5,,,101,,,,,,50000,pageable,host,,,,,,
copy,copy,7000,1000,1800000000000007001,node,100,3,GPU 0,5,,,101,,,,,,50000,device,device,GPU 1,,,,,
fill,fill,9000,1000,1800000000000009001,node,100,3,GPU 0,5,,,101,,,,,,4000,,shared,,,,,,
barrier,barrier,11000,1000,1800000000000011001,node,100,3,GPU 0,5,,,101,,,,,,,,,,,,,,
communication,allreduce,13000,4000,1800000000000013001,node,100,3,,,,,101,,,,,,1024,,,,2048,77,,,
warning,Records may be missing (5 times): The buffer was full.,20000,0,1800000000000020001,node,100,3,,,,,,,,,,,,,,,,,,,
warning,2 records lost: The process ended while operations were unfinished: wait for them before it ends.,20000,0,1800000000000020001,node,100,3,,,,,,,,,,,,,,,,,,,
";
    let records = first_columns(&table).skip(1).filter(|row| !row.starts_with("idle,"));
    assert_eq!(records.collect::<Vec<_>>(), expected.trim().lines().collect::<Vec<_>>());
    Ok(())
}

#[test]
fn names_stay_text_in_the_csv() -> Result<()> {
    let table = export(&captures::awkward(), "a.csv")?;
    let rows =
        csv::Reader::from_reader(table.as_bytes()).into_records().collect::<Result<Vec<_>, _>>()?;
    let names: Vec<_> = rows.iter().filter(|row| &row[0] == "kernel").map(|row| &row[1]).collect();
    let controls = r"line\nbreak\r\t\u{1b}[2J\u{7}\u{9b}";
    let expected = [
        r#"say "hi", \twice"#,
        controls,
        r"bad\xff",
        r"bad\xfe",
        "'=1+1",
        "'+1",
        "'-1",
        "'@SUM(A1)",
        r"' =核\u{202e}",
    ];
    assert_eq!(names, expected);
    for cell in rows.iter().flatten() {
        assert!(
            !cell.trim().starts_with(['=', '+', '-', '@']) && !cell.contains(char::is_control),
            "{cell:?}"
        );
    }
    Ok(())
}

#[test]
fn the_json_keeps_nanoseconds_in_doubles() -> Result<()> {
    let mut capture = captures::kernels(0);
    capture.kernel("after ten days", 864_000_000_000_007, 1);
    let trace: Value = serde_json::from_str(&export(&capture.finish(), "a.json")?)?;
    assert_eq!(trace["baseTimeNanoseconds"], START);
    let kernel =
        trace["traceEvents"].as_array().into_iter().flatten().find(|it| it["cat"] == "kernel");
    let kernel = kernel.unwrap_or(&Value::Null);
    assert_eq!([&kernel["ts"], &kernel["dur"]], [&json!(864_000_000_000.007), &json!(0.001)]);
    Ok(())
}

#[test]
fn names_stay_text_in_the_json() -> Result<()> {
    let trace: Value = serde_json::from_str(&export(&captures::awkward(), "a.json")?)?;
    let kernels = trace["traceEvents"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|event| event["cat"] == "kernel");
    let names: Vec<_> = kernels.map(|kernel| [&kernel["name"], &kernel["args"]["file"]]).collect();
    assert_eq!(json!(names), json!(captures::awkward_as_text().map(|name| [name.clone(), name])));
    Ok(())
}
