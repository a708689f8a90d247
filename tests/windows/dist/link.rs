//! Programs that are built against the zip: with Microsoft's conventions, and as CMake projects.

use super::installed::{PREFIX, device, printed, scratch};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};
use workbench::samples::{Kind, SAMPLES};
use workbench::{Driver, Pti, Setup, built, packages, process::stdout_of, root, windows};

fn installed() -> Pti {
    Pti::In(PREFIX.join("bin"))
}

/// Builds one of the checkout's CMake projects with MinGW, and returns the folder of its programs.
fn build(name: &str, project: &str, settings: &[(&str, PathBuf)]) -> Result<PathBuf> {
    let (folder, tools) = (scratch(name)?, packages::user_tools()?);
    let mut cmake = Command::new(tools.join("cmake"));
    cmake.arg("-S").arg(root().join(project)).arg("-B").arg(&folder).args(["-G", "Ninja"]);
    cmake.args(["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_EXE_LINKER_FLAGS=-static"]);
    let common = [
        ("CMAKE_MAKE_PROGRAM", tools.join("ninja")),
        ("CMAKE_C_COMPILER", windows::mingw("gcc")?),
        ("CMAKE_CXX_COMPILER", windows::mingw("g++")?),
        ("CMAKE_RC_COMPILER", windows::mingw("windres")?),
        ("CMAKE_PREFIX_PATH", PREFIX.clone()),
    ];
    for (name, path) in common.iter().chain(settings) {
        cmake.arg(format!("-D{name}={}", path.display()));
    }
    stdout_of(cmake.envs(["CFLAGS", "CXXFLAGS"].map(|name| (name, "-Wall -Wextra -Werror"))))?;
    stdout_of(Command::new(tools.join("ninja")).current_dir(&folder).arg("-j2"))?;
    Ok(folder)
}

fn run(program: &Path) -> Result<String> {
    printed(&mut Setup { pti: installed(), ..device() }.command(program)?)
}

#[test]
fn every_header_compiles_and_each_import_library_links_with_microsofts_conventions() -> Result<()> {
    let folder = scratch("msvc")?;
    // This compiler has no C library.
    fs::write(folder.join("stdlib.h"), "#include <stddef.h>\n")?;
    let mut source = String::new();
    for header in PREFIX.join("include/pti").read_dir()? {
        source += &format!("#include <pti/{}>\n", header?.file_name().display());
    }
    source += "PTI_STATIC_ASSERT(sizeof(pti_view_record_api) == 48, \"as on Linux\");
        int main(void) { return ptiViewEnable(PTI_VIEW_INVALID) == PTI_ERROR_BAD_ARGUMENT ? 0 : 1; }\n";
    for (file, library) in [("a.c", "pti_view-1"), ("b.cpp", "pti_view"), ("c.c", "pti_view-0")] {
        let program = folder.join(file).with_extension("exe");
        fs::write(folder.join(file), &source)?;
        let mut clang = windows::clang()?;
        clang.current_dir(&folder).args([file, "-Wall", "-Wextra", "-Werror", "-I.", "-I"]);
        clang.arg(PREFIX.join("include")).arg(PREFIX.join(format!("lib/{library}.lib")));
        stdout_of(clang.args(windows::msvc_link_flags()?).arg("-o").arg(&program))?;
        run(&program)?;
        let imports = stdout_of(Command::new(windows::mingw("objdump")?).arg("-p").arg(program))?;
        let dll = if library == "pti_view-0" { "pti_view-0.dll" } else { "pti_view-1.dll" };
        assert!(imports.contains(&format!("DLL Name: {dll}\n")), "{imports}");
    }
    Ok(())
}

#[test]
fn the_cmake_package_links_in_each_way_that_intels_does() -> Result<()> {
    let folder = build("cmake client", "tests/dist/programs/cmake_client", &[])?;
    for way in ["pti_view_c", "pti_cpp", "pti_all_c", "kineto_cpp"] {
        assert_eq!(run(&folder.join(way).with_extension("exe"))?, "1.2.0 1.2.0\n");
    }
    Ok(())
}

#[test]
fn the_level_zero_samples_build_and_trace() -> Result<()> {
    let settings = [
        ("LEVEL_ZERO_INCLUDE", built::level_zero_header_dir()?),
        ("LEVEL_ZERO", windows::import_library(&windows::loader()?.join("ze_loader.dll"))?),
        ("SPIRV_AS", packages::spirv_tools()?.join("spirv-as")),
    ];
    let folder = build("level zero samples", "samples", &settings)?;
    for sample in SAMPLES.iter().filter(|sample| !matches!(sample.kind, Kind::On(_))) {
        // As a user types it, without `.exe`.
        let mut prompt = Setup::new(installed(), Driver::Software).on_windows().command("cmd")?;
        // This loader is too old to switch counters on in a running program.
        prompt.env("ZET_ENABLE_METRICS", "1");
        let output = printed(prompt.current_dir(&folder).args(["/c", sample.name]))?;
        assert!(
            sample.prints.iter().all(|text| output.contains(text)),
            "{}: {output}",
            sample.name
        );
    }
    Ok(())
}
