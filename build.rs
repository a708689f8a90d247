fn main() {
    println!("cargo::rerun-if-changed=src/client/guard.cpp");
    cc::Build::new()
        .cpp(true)
        .file("src/client/guard.cpp")
        .warnings_into_errors(true)
        .compile("guard");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libpti_view.so.1");
    // The loader keeps our hooks, and threads our destructors, so `dlclose` must leave us mapped.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
