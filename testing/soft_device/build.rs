fn main() {
    // The loader closes its drivers at exit, while the worker thread still runs this code.
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
