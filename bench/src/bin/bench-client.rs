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
    if workload.work.is_offline() {
        // SAFETY: it has no preconditions. Exit handlers would wait for work that never finishes.
        unsafe { libc::_exit(0) }
    }
    Ok(())
}
