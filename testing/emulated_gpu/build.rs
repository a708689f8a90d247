fn main() {
    // The constructor restarts the program, which must happen before any other has had an effect.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,initfirst");
}
