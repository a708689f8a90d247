//! The program is unharmed: no abort, crash, hang or change in its results.

mod callbacks;
#[cfg(unix)]
mod cxx_runtime;
mod device_failures;
mod neighbours;
mod process_life;
mod start_up;

use harness::prelude::*;

/// Four operations, by calls that the oldest loader has. It checks their results.
fn checked_work(gpu: Gpu) {
    let (list, queue, kernel) = (gpu.unordered_immediate_list(), gpu.queue(), gpu.kernel("Square"));
    let (device, host) = (gpu.device_memory(64), gpu.host_memory(64));
    let [launched, filled] = [EventKind::Timestamp, EventKind::Plain].map(|kind| gpu.event(kind));
    host.write(&[0; 64]);
    list.signalling(launched).launch(kernel);
    list.after(launched).signalling(filled).fill(device, &[7]);
    filled.wait();
    queue.run(gpu.regular_list(0).build(|list| {
        list.launch(kernel);
        list.copy(host, device);
    }));
    assert_eq!(host.read(), [7; 64]);
}
