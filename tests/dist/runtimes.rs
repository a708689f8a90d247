//! `activate()` leaves the choice of the C++ runtime to the libraries that come after it.

use crate::installed::{Venv, WHEEL};
use anyhow::Result;
use std::{path::PathBuf, process::Command};
use workbench::{Program, packages, process::stdout_of};

/// A library from a newer GCC than the system's, with a run path to that GCC's runtime.
fn library(suite: &str, name: &str) -> Result<PathBuf> {
    let [_, gxx] = packages::portable_gcc()?;
    let run_path = format!("-Wl,-rpath,{}", gxx.with_file_name("../lib").display());
    let library = Program::new(&format!("dist-{name}.so")).compiler(gxx);
    let library = library.source(format!("tests/{suite}/programs/{name}.cpp"));
    ["-shared", "-fPIC", &run_path].iter().fold(library, Program::flag).build()
}

pub fn assert_a_newer_runtime_loads(venv: &Venv) -> Result<()> {
    let script = "import ctypes, sys, pti_rs; pti_rs.activate()
ctypes.CDLL(sys.argv[1]).print_rounded(6)
ctypes.CDLL('libpti_view.so.1', ctypes.RTLD_GLOBAL)
sys.exit(ctypes.CDLL(sys.argv[2]).throw_from_callbacks())";
    let libraries = [library("dist", "newer_runtime")?, library("view", "throwing_client")?];
    let printed = stdout_of(Command::new(venv.python()).args(["-c", script]).args(libraries))?;
    assert!(printed.starts_with("2\nplain: thrown, 0 alive, 0 uncaught"), "{printed}");
    assert!(printed.ends_with("afterwards: thrown, 0 alive, 0 uncaught, none current\n"));
    Ok(())
}

#[test]
fn a_library_that_needs_a_newer_runtime_loads_after_the_line() -> Result<()> {
    assert_a_newer_runtime_loads(&WHEEL)
}
