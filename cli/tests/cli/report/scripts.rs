//! The tables as JSON and CSV.

use super::{Desk, captures};
use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

fn tables(desk: &Desk, line: &str) -> Result<serde_json::Map<String, Value>> {
    let mut document: Value = serde_json::from_str(&desk.run(line)?.stdout)?;
    assert_eq!(document["version"], 1);
    Ok(serde_json::from_value(document["tables"].take())?)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The manual is the promise: a column that is renamed or dropped fails here.
#[test]
fn the_layout_is_the_manuals() -> Result<()> {
    let desk = Desk::with(&[("a", &captures::varied("node", Some(3)))])?;
    let manual = std::fs::read_to_string(workbench::root().join("docs/scripts.md"))?;
    let section = manual.split("### ").find(|part| part.starts_with("Columns")).unwrap_or("");
    let promised = section.lines().filter(|line| line.starts_with("| `")).sorted();
    let found = tables(&desk, "report a --format json")?.into_iter().map(|(name, table)| {
        let columns = list(&table["columns"]).iter().filter_map(|column| column["name"].as_str());
        format!("| `{name}` | `{}` |", columns.format("`, `"))
    });
    assert_eq!(found.sorted().join("\n"), promised.format("\n").to_string());
    Ok(())
}

#[test]
fn json_and_csv_hold_the_same_plain_figures() -> Result<()> {
    let desk = Desk::with(&[("a", &captures::varied("node", Some(3)))])?;
    let all = tables(&desk, "report a --format JSON")?;
    let gemm = &all["kernels"]["rows"][0];
    assert_eq!([&gemm["name"], &gemm["total_ns"]], [&json!("gemm"), &json!(10_007)]);
    for (name, table) in &all {
        let text = desk.run(&format!("report a --format csv --table {name}"))?.stdout;
        let rows: Vec<_> =
            csv::Reader::from_reader(text.as_bytes()).into_records().try_collect()?;
        assert_eq!(rows.len(), list(&table["rows"]).len(), "{name}");
        for (row, object) in rows.iter().zip(list(&table["rows"])) {
            for (cell, column) in row.iter().zip_eq(list(&table["columns"])) {
                let value = &object[column["name"].as_str().unwrap_or("")];
                match column["unit"].as_str() {
                    _ if value.is_null() => assert_eq!(cell, ""),
                    Some("text") => assert_eq!(value, cell),
                    Some("ns" | "bytes" | "count") => {
                        assert_eq!(value.as_u64(), Some(cell.parse()?))
                    }
                    _ => assert_eq!(value, &serde_json::from_str::<Value>(cell)?),
                }
            }
        }
    }
    let part = tables(&desk, "report a --format json --table kernels --from 20us --to 30us")?;
    let names = list(&part["kernels"]["rows"]).iter().map(|row| &row["name"]).collect_vec();
    assert_eq!((part.len(), json!(names)), (1, json!(["second", "first"])));
    Ok(())
}

#[test]
fn a_csv_needs_one_table() -> Result<()> {
    let desk = Desk::with(&[("a", &captures::kernels(1).finish())])?;
    for tables in ["", "--table kernels --table calls"] {
        let error = desk.error(&format!("report a --format csv {tables}"))?;
        assert_eq!(error, "a CSV holds one table: name it, as in --table kernels");
    }
    Ok(())
}

#[test]
fn names_stay_text_in_tables_and_comparisons() -> Result<()> {
    let desk = Desk::with(&[("a", &captures::awkward()), ("b", &captures::kernels(0).finish())])?;
    let (report, diff) = ("report a --table kernels", "\"$0\" diff b a");
    for (command, table) in [(report, "kernels"), (diff, "changes")] {
        let all = tables(&desk, &format!("{command} --format json"))?;
        let names = list(&all[table]["rows"]).iter().filter_map(|row| row["name"].as_str());
        let names = names.collect_vec();
        assert!(
            captures::awkward_as_text().iter().all(|name| names.contains(&&**name)),
            "{names:?}"
        );
        let text = desk.run(&format!("{command} --format csv"))?.stdout;
        for row in csv::Reader::from_reader(text.as_bytes()).into_records() {
            assert!(
                row?.iter().all(|cell| !cell.trim().starts_with(['=', '+', '-', '@'])),
                "{text}"
            );
        }
        for options in ["--format json", "--format csv", "--all", ""] {
            let text = desk.run(&format!("{command} {options}"))?.stdout;
            let is_obeyed = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
            assert!(!text.contains(is_obeyed), "{text:?}");
        }
    }
    Ok(())
}
