//! The Level Zero hooks: from the program's calls to API records and to [`crate::gpu`].
//!
//! A module uses only those in the groups below it. A call goes down to `dispatch`, whose table
//! leads it back up to the hook that `coverage` has chosen.

#![allow(unsafe_code)]

// Which hooks are in place.
mod switch;

mod coverage;

// What each call means.
mod memory;
mod table;

mod submissions;

mod copier;

mod operations;
mod signals;

mod announce;
mod answers;
mod descriptors;

// How a hook is defined and run.
mod registrar;

mod entry;

// The routes by which a call reaches its hook.
mod tracer;

mod thread_end;

mod slots;

mod by_name;

// What the hooks and the routes share.
mod state;

mod dispatch;
mod frame;

// The arguments of each call.
mod arguments;

mod argument;
mod spin;

pub use by_name::{wrap_functions_in_variables, wrap_functions_of_platform};
pub use coverage::{Coverage, IdleCoverage};
pub use frame::is_own_call;
pub use state::disable_hooks;
pub use switch::HookSwitch;
pub use thread_end::watch as watch_thread_end;
