//! Building against an installation: CMake, pkg-config and the compiler alone.

use crate::installed::{PREFIX, WHEEL, copy_out, scratch};
use crate::run::{Run, cmake, ninja};
use anyhow::Result;
use std::{
    path::{Path, PathBuf},
    process::Command,
};
use workbench::{packages, process::stdout_of};

const PROGRAMS: &str = "tests/dist/programs";

fn installations() -> Result<[(&'static str, PathBuf); 2]> {
    Ok([("tarball", PREFIX.clone()), ("wheel", WHEEL.prefix()?)])
}

/// Returns the version that the headers and the library of `version.c` agree on.
fn version_from(program: &mut Command, prefix: &Path) -> Result<String> {
    let run = Run::of(program)?;
    let (headers, library) = run.assert_served_from(prefix).stdout.split_once(' ').unwrap();
    assert_eq!(headers, library.trim_end());
    Ok(headers.to_owned())
}

#[test]
fn cmake_links_intels_targets_and_as_kineto_does() -> Result<()> {
    for (name, prefix) in installations()? {
        let folder = scratch(&format!("cmake {name}"))?;
        let mut cmake = cmake(&folder, PROGRAMS, "cmake_client")?;
        stdout_of(cmake.env("Pti_DIR", prefix.join("lib/cmake/pti")))?;
        stdout_of(&mut ninja(&folder)?)?;
        for way in ["pti_view", "pti", "pti_all", "kineto"] {
            for language in ["c", "cpp"] {
                let mut program = Command::new(folder.join(format!("build/{way}_{language}")));
                assert_eq!(version_from(program.env_remove("LD_LIBRARY_PATH"), &prefix)?, "1.2.0");
            }
        }
    }
    Ok(())
}

#[test]
fn a_cmake_request_must_match_in_major_and_minor() -> Result<()> {
    let found = ["1.2", "1.2.0", "1.2.0 EXACT", "1.2...<1.3", "1.2.0...1.2.5"].as_slice();
    let refused = ["0.17", "1", "1.0", "1.1", "1.2.1", "1.3", "2.2", "1.2...1.3", "1.1...<2"];
    let mut cmake = cmake(&scratch("cmake versions")?, PROGRAMS, "cmake_versions")?;
    cmake.arg(format!("-DREQUESTS={}", [found, &refused].concat().join(";")));
    let output = stdout_of(cmake.env("CMAKE_PREFIX_PATH", &*PREFIX))?;
    for (requests, answers) in [(found, "1 1"), (&refused, "0 0")] {
        for request in requests {
            assert!(output.contains(&format!("-- {request}: {answers}\n")), "{request}: {output}");
        }
    }
    Ok(())
}

/// Builds `version.c` as C and as C++ with `flags`, which a shell reads after `setup`.
fn compile(folder: &Path, prefix: &Path, setup: &str, flags: &str) -> Result<()> {
    copy_out(&format!("{PROGRAMS}/version.c"), folder)?;
    for compiler in ["cc", "c++"] {
        let line = format!("{setup}\n{compiler} -Wall -Wextra -Werror version.c {flags} -o client");
        stdout_of(Command::new("sh").args(["-ec", &line]).env("P", prefix).current_dir(folder))?;
        let mut client = Command::new(folder.join("client"));
        assert_eq!(
            version_from(client.env("LD_LIBRARY_PATH", prefix.join("lib")), prefix)?,
            "1.2.0"
        );
    }
    Ok(())
}

#[test]
fn both_kinds_of_pkg_config_give_flags_that_link() -> Result<()> {
    for (name, prefix) in installations()? {
        let folder = scratch(&format!("pkg-config {name}"))?;
        for tool in [packages::user_tools()?.join("pkg-config"), packages::pkgconf()?] {
            let ask = |question: &[&str]| {
                let mut tool = Command::new(&tool);
                tool.env("PKG_CONFIG_PATH", prefix.join("lib/pkgconfig"));
                stdout_of(tool.args(question).arg("pti_view"))
            };
            assert_eq!(ask(&["--modversion"])?, "1.2.0\n");
            // As a Makefile would paste them.
            compile(&folder, &prefix, "", ask(&["--cflags", "--libs"])?.trim_end())?;
        }
    }
    Ok(())
}

#[test]
fn the_plain_library_name_links() -> Result<()> {
    for (name, prefix) in installations()? {
        let folder = scratch(&format!("plain {name}"))?;
        compile(&folder, &prefix, "", r#"-I"$P/include" -L"$P/lib" -lpti_view"#)?;
        compile(&folder, &prefix, r#". "$P/env/vars.sh""#, "-lpti_view")?;
    }
    Ok(())
}
