use std::path::{Path, PathBuf};

fn main() {
    let sources = ["src/client/guard.cpp", "crates/os/src/demangle.cpp"];
    sources.iter().for_each(|source| println!("cargo::rerun-if-changed={source}"));
    let mut build = cc::Build::new();
    build.cpp(true).files(sources).warnings_into_errors(true);
    match interruptible_demangler(&build) {
        Some(object) => _ = build.object(object).define("HAS_DEMANGLE_CALLBACK", None),
        None => println!(
            "cargo::warning=libsupc++.a was not found, so a deeply nested kernel name can take \
             minutes to demangle: install libstdc++-static"
        ),
    }
    build.compile("guard");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libpti_view.so.1");
    // The loader keeps our hooks, and threads our destructors, so `dlclose` must leave us mapped.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}

/// The object file of GCC's demangler. The shared C++ runtime hides the entry point that can be
/// stopped, and nothing else of the static one may be linked.
fn interruptible_demangler(build: &cc::Build) -> Option<PathBuf> {
    const OBJECT: &str = "cp-demangle.o";
    let folder = PathBuf::from(std::env::var_os("OUT_DIR")?);
    let mut compiler = build.get_compiler().to_command();
    let archive = compiler.arg("-print-file-name=libsupc++.a").output().ok()?.stdout;
    let archive = Path::new(std::str::from_utf8(&archive).ok()?.trim_end()).canonicalize().ok()?;
    build.get_archiver().current_dir(&folder).arg("x").arg(archive).arg(OBJECT).output().ok()?;
    Some(folder.join(OBJECT)).filter(|object| object.exists())
}
