use std::{env, fs, path::PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_CFG_TARGET_OS").is_some_and(|system| system == "linux") {
        link_for_linux();
    }
}

fn link_for_linux() {
    // Cargo cannot order one shared library after another, so the linker sees a stand-in that has
    // the real one's SONAME and the one function that we import by name.
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let source = folder.join("stand_in.c");
    fs::write(&source, "void ptiMetricsGetCalculatedData(void) {}\n").expect("a writable folder");
    let mut compile = cc::Build::new().get_compiler().to_command();
    compile.args(["-shared", "-nostdlib", "-Wl,-soname,libpti_view.so.1", "-o"]);
    let status = compile.arg(folder.join("libpti_view_stand_in.so")).arg(source).status();
    assert!(status.expect("a C compiler is needed").success(), "{compile:?} failed");
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rustc-link-lib=dylib=pti_view_stand_in");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libpti_view.so.0");
    // Clients keep its strings.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // An RPATH, unlike a RUNPATH, comes before `LD_LIBRARY_PATH`, which may lead to Intel's 1.x.
    println!("cargo::rustc-cdylib-link-arg=-Wl,--disable-new-dtags");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-rpath,$ORIGIN");
}
