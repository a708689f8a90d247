//! The shipped files, used as `docs/install.md` says. They are built once, and then unpacked or
//! installed outside the checkout, under paths that have a space.

mod files;
mod forwarder;
mod installed;
mod layouts;
mod link;
mod pip;
mod preload;
mod profilers;
mod pti_trace;
mod python;
mod run;
mod runtimes;
mod samples;
mod vars;
