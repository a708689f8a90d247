fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(has_itt)");
    if std::env::var_os("CARGO_CFG_TARGET_OS").is_some_and(|system| system == "linux") {
        // oneCCL exists only for Linux, and Intel's library is an ITT collector only there.
        println!("cargo::rustc-cfg=has_itt");
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libpti_view.so.1");
        // The loader keeps our hooks, and threads our destructors, so `dlclose` must leave us mapped.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
