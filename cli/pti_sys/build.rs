//! Lists the signatures of the library's exports, from the files that `include/pti` is made of.

use std::{collections::BTreeSet, env, fs, io, path::Path};

const EXPORTS: &str = "../../src/capi";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={EXPORTS}");
    let mut signatures = BTreeSet::new();
    for file in fs::read_dir(EXPORTS)? {
        let source = fs::read_to_string(file?.path())?;
        // Only the public ones are in the headers.
        let source = source.replace("pub unsafe extern", "pub extern");
        let functions = source.split("pub extern \"C\" fn ").skip(1);
        signatures.extend(functions.filter_map(|text| Some(text.split_once('{')?.0.to_owned())));
    }
    let list: String = signatures.iter().map(|signature| format!("{signature};\n")).collect();
    let output = env::var_os("OUT_DIR").expect("Cargo sets it");
    fs::write(Path::new(&output).join("functions.rs"), format!("define_pti! {{\n{list}}}\n"))
}
