//! The callback API: subscribers that are called synchronously, inside the program's own calls.

pub mod completions;
mod domain;
pub mod internal;
mod needs;
mod notice;
mod observer;
pub mod owners;
mod registry;

pub use domain::{Domain, Phases};
pub use needs::Needs;
pub use notice::{Notice, Subject, current_arguments};
pub use observer::{KernelObserver, Launch, Observed, has_observers, observe, tell_observers};
pub use registry::{Subscriber, change, is_inside_callback, is_wanted, subscribe};
