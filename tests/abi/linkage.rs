//! What the dynamic linker sees of the built library.

use crate::facts;
use anyhow::Result;
use std::{collections::BTreeSet, process::Command};
use workbench::{built, process::stdout_of};

fn inspect(tool: &str, arguments: &[&str]) -> Result<String> {
    let library = built::library_dir()?.join("libpti_view.so");
    stdout_of(Command::new(tool).env("LC_ALL", "C").args(arguments).arg(library))
}

/// The bracketed values of the dynamic section's entries of one kind.
fn dynamic_entries(kind: &str) -> Result<Vec<String>> {
    let section = inspect("readelf", &["--dynamic"])?;
    let lines = section.lines().filter(|line| line.contains(&format!("({kind})")));
    Ok(lines.map(|line| line.split(['[', ']']).nth(1).unwrap().to_owned()).collect())
}

fn exports() -> Result<BTreeSet<String>> {
    let symbols = inspect("nm", &["--dynamic", "--defined-only"])?;
    Ok(symbols.lines().filter_map(|line| line.split(' ').next_back()).map(str::to_owned).collect())
}

#[test]
fn the_soname_is_intels() -> Result<()> {
    assert_eq!(dynamic_entries("SONAME")?, ["libpti_view.so.1"]);
    Ok(())
}

#[test]
fn only_the_c_library_is_linked() -> Result<()> {
    let system = ["ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "librt"];
    let needed = dynamic_entries("NEEDED")?;
    assert!(needed.iter().any(|library| library == "libc.so.6"), "{needed:?}");
    for library in needed {
        assert!(system.contains(&library.split(".so").next().unwrap()), "{library} is linked");
    }
    let imports = inspect("nm", &["--dynamic", "--undefined-only"])?;
    assert!(!imports.contains(" ze") && !imports.contains(" xpti"), "{imports}");
    Ok(())
}

#[test]
fn only_intels_names_and_ptix_are_exported() -> Result<()> {
    let mut strangers = exports()?;
    strangers
        .retain(|name| !name.starts_with("ptix") && !facts::EXPORTS.lines().any(|n| n == name));
    assert!(strangers.is_empty(), "{strangers:?}");
    Ok(())
}

/// The exports that are meant for clients.
fn public_functions() -> Result<BTreeSet<String>> {
    let mut exported = exports()?;
    exported.retain(|name| name.starts_with("pti") && !name.starts_with("ptixCompat"));
    Ok(exported)
}

#[test]
fn the_headers_declare_exactly_the_exported_pti_functions() -> Result<()> {
    let headers = facts::shipped_headers();
    let declared: BTreeSet<_> = headers.iter().flat_map(|h| facts::declared_functions(h)).collect();
    assert_eq!(public_functions()?, declared);
    Ok(())
}

#[test]
fn pti_abi_lists_exactly_the_exported_pti_functions() -> Result<()> {
    macro_rules! names {
        ($($name:ident $parameters:tt -> $result:ty;)*) => { [$(stringify!($name).to_owned()),*] };
    }
    let (listed, exported) = (pti_abi::for_each_pti_function!(names).into(), public_functions()?);
    let differences: Vec<_> = exported.symmetric_difference(&listed).collect();
    assert!(differences.is_empty(), "crates/abi/src/functions.rs is wrong about {differences:?}");
    Ok(())
}

#[test]
fn every_name_that_intels_library_exports_is_exported() -> Result<()> {
    let exported = exports()?;
    let missing: Vec<_> = facts::EXPORTS.lines().filter(|name| !exported.contains(*name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
    Ok(())
}
