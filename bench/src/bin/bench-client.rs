//! Runs one workload under one tracer, and prints what it measured.

use anyhow::{Result, bail};
use bench::{Tracer, client, workloads};

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [workload, tracer, warm_up, operations] = &arguments[..] else {
        bail!("usage: bench-client WORKLOAD TRACER WARM_UP OPERATIONS");
    };
    let workload = workloads::named(workload)?.sized(warm_up.parse()?, operations.parse()?);
    let sample = client::run(&workload, Tracer::named(tracer)?)?;
    println!("{}", serde_json::to_string(&sample)?);
    Ok(())
}

/// Takes the place of the C library's, which Intel's driver calls while it waits for the GPU.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> libc::c_int {
    client::end_wait();
    // SAFETY: this system call has no arguments.
    unsafe { libc::syscall(libc::SYS_sched_yield) as libc::c_int }
}
