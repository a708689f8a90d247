//! The Level Zero hooks: from the program's calls to API records and to [`crate::gpu`].

#![allow(unsafe_code)]

mod announce;
mod answers;
mod arguments;
mod by_name;
mod copier;
mod coverage;
mod descriptors;
mod entry;
mod operations;
mod route;
mod slots;
mod submissions;
mod switch;
mod table;
mod thread_end;

pub use by_name::{wrap_functions_in_variables, wrap_functions_of_platform};
pub use coverage::{Coverage, Rest};
pub use switch::{Switch, disable_hooks};
pub use thread_end::watch as watch_thread_end;
