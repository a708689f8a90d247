use std::path::{Path, PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var_os("CARGO_CFG_TARGET_OS").is_some_and(|system| system == "linux") {
        build_for_linux();
    }
}

fn build_for_linux() {
    // Rust's panics would otherwise load the system's libgcc_s.so.1, and a library that needs a
    // newer one could not be loaded after us.
    println!("cargo::rustc-link-lib=static:-bundle,+whole-archive=gcc_eh");

    println!("cargo::rerun-if-changed=src/linux/demangle.c");
    println!("cargo::rustc-check-cfg=cfg(has_own_demangler)");
    let mut build = cc::Build::new();
    if let Some(object) = gccs_demangler(&build) {
        build
            .file("src/linux/demangle.c")
            .object(object)
            .warnings_into_errors(true)
            .compile("demangle");
        println!("cargo::rustc-cfg=has_own_demangler");
    } else {
        println!(
            "cargo::warning=libsupc++.a was not found, so a deeply nested kernel name can take \
             minutes to demangle: install libstdc++-static"
        );
    }
}

/// The object file of GCC's demangler, which is plain C. The shared C++ runtime hides the entry
/// point that can be stopped, and nothing else of the static one may be linked.
fn gccs_demangler(build: &cc::Build) -> Option<PathBuf> {
    const OBJECT: &str = "cp-demangle.o";
    let folder = PathBuf::from(std::env::var_os("OUT_DIR")?);
    let mut compiler = build.get_compiler().to_command();
    let archive = compiler.arg("-print-file-name=libsupc++.a").output().ok()?.stdout;
    let archive = Path::new(std::str::from_utf8(&archive).ok()?.trim_end()).canonicalize().ok()?;
    build.get_archiver().current_dir(&folder).arg("x").arg(archive).arg(OBJECT).output().ok()?;
    Some(folder.join(OBJECT)).filter(|object| object.exists())
}
