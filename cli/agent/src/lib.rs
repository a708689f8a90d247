//! The PTI client that `pti-trace run` preloads into every process of a command.
//!
//! It does nothing, and loads nothing, until the process itself starts Level Zero. From then on it
//! appends the records to a capture file. A program can also open it, and record itself
//! ([`embedded`]). A module uses only those in the groups below it.

mod embedded;
mod interpose;

mod start;

mod control;

mod signals;

mod worker;

mod session;
mod writer;

mod recording;

mod tracing;

mod counters;

mod client;

mod output;

mod translate;

mod prefixes;
mod recorder;

mod early;

mod devices;
mod dying;
mod file;
mod library;
mod linker;
mod panics;
mod signal_stack;
mod switch;

#[global_allocator]
static ALLOCATOR: pti_os::Allocator = pti_os::Allocator;

pti_os::on_load!(on_load);
pti_os::export_thread_count!();

/// Runs after the program's static destructors, which may still use the GPU.
#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = worker::finish;

extern "C" fn on_load() {
    panics::guarded(|| {
        // The program may clear its environment later.
        if session::request().is_some() {
            // No other thread can do this for the main one.
            signal_stack::provide();
            control::prepare();
        }
        interpose::prepare();
    });
}
