//! Runs one workload under one tracer. It takes one turn at once, and another for each line of
//! input, and prints what each measured.

use anyhow::{Result, bail};
use bench::client::{self, Client};
use bench::{Tracer, workloads};
use std::cell::Cell;
use std::time::UNIX_EPOCH;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [workload, tracer, warm_up, operations] = &arguments[..] else {
        bail!("usage: bench-client WORKLOAD TRACER WARM_UP OPERATIONS");
    };
    let workload = workloads::named(workload)?.sized(warm_up.parse()?, operations.parse()?);
    let client = Client::warmed_up(workload, Tracer::named(tracer)?)?;
    let mut requests = std::io::stdin().lines();
    loop {
        println!("{}", serde_json::to_string(&client.take_turn()?)?);
        if requests.next().is_none() {
            return Ok(());
        }
    }
}

/// Takes the place of the C library's, which Intel's driver calls while it waits for the GPU.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> libc::c_int {
    client::end_wait();
    // SAFETY: this system call has no arguments.
    unsafe { libc::syscall(libc::SYS_sched_yield) as libc::c_int }
}

/// Takes the place of `std::chrono::system_clock::now`. In a wait without a timeout, the driver
/// calls nothing else. Many readings in quick succession are therefore such a wait.
#[unsafe(export_name = "_ZNSt6chrono3_V212system_clock3nowEv")]
extern "C" fn system_clock_now() -> u64 {
    const QUICK_NS: u64 = 150;
    const MANY: u32 = 16;
    thread_local! {
        static STREAK: Cell<(u64, u32)> = const { Cell::new((0, 0)) };
    }
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    let (last, count) = STREAK.get();
    let count = if now.wrapping_sub(last) < QUICK_NS { count + 1 } else { 0 };
    STREAK.set((now, count % MANY));
    if count == MANY {
        client::end_wait();
    }
    now
}
