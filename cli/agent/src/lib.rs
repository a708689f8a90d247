//! The PTI client that `pti-trace run` loads into every process of a command.
//!
//! It does nothing, and loads nothing, until the process itself starts Level Zero. From then on it
//! appends the records to a capture file. A program can also open it, and record itself
//! ([`embedded`]). A module uses only those in the groups below it.

mod embedded;
mod interpose;

mod start;

mod control;

mod fatal;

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
mod panics;
mod switch;

mod system;

#[global_allocator]
static ALLOCATOR: pti_os::Allocator = pti_os::Allocator;

pti_os::on_load!(on_load);

extern "C" fn on_load() {
    panics::guarded(|| {
        // The program may clear its environment later.
        if session::request().is_some() {
            fatal::prepare();
            control::prepare();
        }
        interpose::prepare();
    });
}
