//! The strings that the library returns. Intel's binary takes the same tests, which checks the facts.

use crate::{facts, generated_program};
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use workbench::{Driver, Pti, Setup, process::stdout_of};

/// Runs `body` as C on both libraries, with no driver, and holds its output against `expected`.
fn expect_lines(name: &str, body: &str, expected: &[String]) -> Result<()> {
    let mut source = String::from("#include <stdio.h>\n");
    source.extend(facts::shipped_headers().iter().map(|h| format!("#include <pti/{h}>\n")));
    source += &format!("int main(void) {{\n{body}\n}}\n");
    let program = generated_program(&format!("{name}.c"), &source)?.link_pti().build()?;
    for pti in [Pti::Intel, Pti::Ours] {
        let output = stdout_of(&mut Setup::new(pti.clone(), Driver::None).command(&program)?)?;
        for (line, expected) in output.lines().zip(expected) {
            assert_eq!(line, expected, "on {pti:?}");
        }
        assert_eq!(output.lines().count(), expected.len(), "on {pti:?}");
    }
    Ok(())
}

#[test]
fn every_value_has_intels_string() -> Result<()> {
    /// Every value below this is tried, listed or not.
    const DENSE: u32 = 5000;
    let rows = facts::table("tests/abi/facts/strings.tsv");
    let declared = facts::shipped_headers().into_iter().flat_map(|h| facts::declared_functions(&h));
    let functions: BTreeSet<_> =
        declared.filter(|f| f.ends_with("ToString") && !f.starts_with("ptix")).collect();
    assert!(functions.contains("ptiResultTypeToString"));
    let (mut body, mut expected) = (String::new(), Vec::new());
    for function in functions {
        let own_rows = rows.iter().filter(|row| row[0] == function);
        let strings: BTreeMap<_, _> = own_rows.map(|row| (row[1].as_str(), &row[2])).collect();
        let print = format!("printf(\"{function}(%u) %s\\n\", v, {function}(v));");
        let listed = strings.keys().filter_map(|value| value.parse::<u32>().ok());
        let extremes: Vec<_> = listed.filter(|value| *value >= DENSE).collect();
        body += &format!("for (unsigned v = 0; v < {DENSE}; ++v) {print}\n");
        body.extend(extremes.iter().map(|value| format!("{{ unsigned v = {value}u; {print} }}\n")));
        for value in (0..DENSE).chain(extremes) {
            let string = strings.get(value.to_string().as_str()).unwrap_or(&strings["*"]);
            expected.push(format!("{function}({value}) {string}"));
        }
    }
    expect_lines("strings", &body, &expected)
}

#[test]
fn every_api_id_has_intels_name() -> Result<()> {
    const IDS: u32 = 1000;
    let (mut body, mut expected) = (String::new(), Vec::new());
    for (group, file) in
        [("LEVELZERO", "levelzero"), ("HYBRID_SYCL_LEVELZERO", "levelzero"), ("SYCL", "sycl")]
    {
        body += &format!(
            r#"for (unsigned id = 0; id < {IDS}; ++id) {{
                 const char *name = "-";
                 pti_result result = ptiViewGetApiIdName(PTI_API_GROUP_{group}, id, &name);
                 printf("{group} %u %s %s\n", id, name, ptiResultTypeToString(result));
               }}"#
        );
        let rows = facts::table(&format!("crates/abi/api-ids-{file}.tsv"));
        for id in 0..IDS {
            let name = rows.iter().find(|row| row[0] == id.to_string()).map_or("-", |row| &row[2]);
            let result = if name == "-" { "PTI_ERROR_BAD_ARGUMENT" } else { "PTI_SUCCESS" };
            expected.push(format!("{group} {id} {name} {result}"));
        }
    }
    expect_lines("api-names", &body, &expected)
}

#[test]
fn the_version_is_that_of_the_abi() -> Result<()> {
    let body = r#"pti_version v = ptiVersion();
        printf("%u.%u.%u\n%s\n", v._major, v._minor, v._patch, ptiVersionString());"#;
    expect_lines("version", body, &["1.2.0".into(), "1.2.0".into()])
}
