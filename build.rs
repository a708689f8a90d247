fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libpti_view.so.1");
    // The loader keeps our hooks, and threads our destructors, so `dlclose` must leave us mapped.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
