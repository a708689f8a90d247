//! Intel's ABI on x86-64 Linux, as data.
//!
//! `headers.json` has the declarations of the 1.0.0 headers, with what the 1.2.0 binary adds.
//! `strings.tsv`, `exports.txt` and the API ids in `crates/abi` were read from that binary.
//! `ptix.json` and `ptix_metrics.json` pin our own additions in the same form.

use serde_json::Value;
use std::{collections::BTreeSet, fs, sync::LazyLock};

/// By header name. Also describes headers that this project does not have.
pub static HEADERS: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("headers.json")).unwrap());

pub const EXPORTS: &str = include_str!("exports.txt");

/// The file names in `include/pti`.
pub fn shipped_headers() -> BTreeSet<String> {
    let entries = fs::read_dir(workbench::root().join("include/pti")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

pub fn shipped_text(header: &str) -> String {
    fs::read_to_string(workbench::root().join("include/pti").join(header)).unwrap()
}

/// The names that a shipped header declares as functions.
pub fn declared_functions(header: &str) -> BTreeSet<String> {
    let text = shipped_text(header);
    let declarations = text.split("\nPTI_EXPORT").skip(1);
    let heads = declarations.map(|declaration| declaration.split('(').next().unwrap());
    heads.map(|head| head.rsplit([' ', '*']).next().unwrap().to_owned()).collect()
}

/// The rows of a table in the checkout, without its heading.
pub fn table(path: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(workbench::root().join(path)).unwrap();
    text.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect()
}

pub fn items<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().unwrap_or_else(|| panic!("no list `{key}` in {value}"))
}

pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_else(|| panic!("no text `{key}` in {value}"))
}
