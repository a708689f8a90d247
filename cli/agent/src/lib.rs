//! The PTI client that `pti-trace run` preloads into every process of a command.
//!
//! It does nothing, and loads nothing, until the process itself starts Level Zero. From then on it
//! appends the records to a capture file.

mod buffers;
mod counters;
mod devices;
mod file;
mod interpose;
mod recorder;
mod session;
mod tracing;
mod translate;
mod worker;

use pti_trace_request::Request;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

pti_os::on_load!(on_load);
pti_os::export_thread_count!();

/// Runs after the program's static destructors, which may still use the GPU.
#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = worker::finish;

extern "C" fn on_load() {
    guarded(|| {
        // The program may clear its environment later.
        request();
        interpose::prepare();
    });
}

fn request() -> Option<&'static Request> {
    static REQUEST: OnceLock<Option<Request>> = OnceLock::new();
    REQUEST.get_or_init(|| Request::read(|name| std::env::var_os(name))).as_ref()
}

/// Keeps a fault of ours from ending the program.
fn guarded<R>(work: impl FnOnce() -> R) -> Option<R> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
