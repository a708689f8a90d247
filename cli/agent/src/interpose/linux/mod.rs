//! On Linux the agent is preloaded, so its exports hide those of other libraries. Everything here is
//! particular to glibc and x86-64.

mod handlers;
mod leaving;
mod routes;
mod trampoline;
mod variables;

/// Looks up the real functions that a signal handler may need.
pub fn prepare() {
    handlers::prepare();
    leaving::prepare();
}
