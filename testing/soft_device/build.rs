fn main() {
    // The loader closes its drivers at exit, while the worker thread still runs this code.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
