//! The Windows files that the tests download, with their pinned versions.

use super::mingw;
use crate::fetch::{cached, conda, debian, pypi};
use crate::process::{run, stdout_of};
use anyhow::Result;
use std::{fs, path::PathBuf, process::Command};

/// The one loader on offer. No registry has a Windows build, and Debian 13 has this one's source.
pub const LOADER_VERSION: &str = "1.20.6";

/// The folder of `ze_loader.dll` and its layers. The first call compiles them, which takes minutes.
/// `WORKBENCH_WINDOWS_LOADER` names the folder of another release, to use in its place.
pub fn loader() -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os("WORKBENCH_WINDOWS_LOADER") {
        return Ok(std::path::absolute(folder)?);
    }
    const LIBRARIES: [&str; 3] = ["ze_loader", "ze_tracing_layer", "ze_validation_layer"];
    let name = format!("level-zero-{LOADER_VERSION}");
    cached(&format!("windows-{name}"), &format!("{name} for Windows"), |folder| {
        let source = debian::source(&format!("{name}-source"), "trixie", "level-zero")?.join(&name);
        let (tools, build) = (crate::packages::user_tools()?, folder.join("build"));
        let mut cmake = Command::new(tools.join("cmake"));
        cmake.arg("-S").arg(source).arg("-B").arg(&build).args(["-G", "Ninja"]);
        for (variable, tool) in [
            ("MAKE_PROGRAM", tools.join("ninja")),
            ("C_COMPILER", mingw("gcc")?),
            ("CXX_COMPILER", mingw("g++")?),
            ("RC_COMPILER", mingw("windres")?),
        ] {
            cmake.arg(format!("-DCMAKE_{variable}={}", tool.display()));
        }
        cmake.args(["-DCMAKE_SYSTEM_NAME=Windows", "-DCMAKE_SYSTEM_PROCESSOR=AMD64"]);
        // Some of its files leave out these headers.
        cmake.arg("-DCMAKE_CXX_FLAGS=-w -Wa,-mbig-obj -include algorithm -include cstdint");
        cmake.arg("-DCMAKE_SHARED_LINKER_FLAGS=-static -s");
        stdout_of(&mut cmake)?;
        run(Command::new(tools.join("ninja")).arg("-C").arg(&build).args(LIBRARIES))?;
        for library in LIBRARIES {
            let built = build.join(format!("bin/lib{library}.dll"));
            fs::rename(built, folder.join(format!("{library}.dll")))?;
        }
        Ok(fs::remove_dir_all(build)?)
    })
}

/// The folder of Intel's `pti_view-1.dll` (1.2.0) or `pti_view-0.dll` (0.17.0).
pub fn intel_pti(release: &str) -> Result<PathBuf> {
    wheel_programs("intel-pti", release)
}

/// The folder of `xptifw.dll` and `libmmd.dll`, which Intel's library needs.
pub fn xpti() -> Result<PathBuf> {
    wheel_programs("intel-cmplr-lib-rt", "2025.3.2")
}

/// The folder of Intel's OpenCL CPU runtime, `intelocl64.dll`.
pub fn opencl() -> Result<PathBuf> {
    cached("windows-opencl-2025.3.2", "Intel's OpenCL runtime for Windows, with TBB", |folder| {
        for (name, release) in [("intel-opencl-rt", "2025.3.2"), ("tbb", "2022.3.1")] {
            for file in fs::read_dir(wheel_programs(name, release)?)? {
                let file = file?;
                if file.file_name() != "cl.cfg" {
                    fs::hard_link(file.path(), folder.join(file.file_name()))?;
                }
            }
        }
        // The runtime learns where TBB is only from this file or from the registry.
        let setting = format!("CL_CONFIG_TBB_DLL_PATH = {}\n", super::path(folder));
        Ok(fs::write(folder.join("cl.cfg"), setting)?)
    })
}

/// The folder of the SYCL runtime 2025.3, with its Unified Runtime and the adapters for Level Zero.
pub fn sycl() -> Result<PathBuf> {
    const WHEELS: [(&str, &str); 5] = [
        ("intel-sycl-rt", "2025.3.2"),
        ("intel-cmplr-lib-ur", "2025.3.2"),
        ("intel-cmplr-lib-rt", "2025.3.2"),
        ("umf", "1.0.3"),
        ("tcmlib", "1.4.1"),
    ];
    cached("windows-sycl-2025.3.2", "Intel's SYCL runtime for Windows", |folder| {
        // Each DLL looks for the next beside itself.
        for (name, release) in WHEELS {
            for file in fs::read_dir(wheel_programs(name, release)?)? {
                let file = file?;
                if file.file_type()?.is_file() && file.file_name() != "ur_adapter_opencl.dll" {
                    fs::hard_link(file.path(), folder.join(file.file_name()))?;
                }
            }
        }
        Ok(())
    })
}

/// The folder in which one of Intel's wheels has its DLLs.
fn wheel_programs(name: &str, release: &str) -> Result<PathBuf> {
    let wheel =
        pypi::windows_wheel(&format!("windows-{name}-{release}"), &format!("{name}=={release}"))?;
    Ok(wheel.join(format!("{}-{release}.data/data/Library/bin", name.replace('-', "_"))))
}

/// CPython's `python.exe`, with pip.
pub fn python() -> Result<PathBuf> {
    let specs = ["python==3.12.14", "pip==26.2.1"];
    Ok(conda::windows_prefix("windows-python-3.12", &specs)?.join("python.exe"))
}

/// The folder of Microsoft's C and C++ runtimes. Intel's library aborts on Wine's own.
pub(super) fn microsoft_runtime() -> Result<PathBuf> {
    let specs = ["ucrt==10.0.26100.0", "vc14_runtime==14.51.36247"];
    conda::windows_prefix("windows-runtime", &specs)
}
