//! Exports the client's stand-in for `std::chrono::system_clock::now`.

fn main() {
    let symbol = "_ZNSt6chrono3_V212system_clock3nowEv";
    println!(
        "cargo::rustc-link-arg-bin=bench-client=-Wl,-u,{symbol},--export-dynamic-symbol={symbol}"
    );
    println!("cargo::rerun-if-changed=build.rs");
}
