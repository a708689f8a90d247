//! Our library against Intel's 1.2.0: the same results, apart from the named differences.

mod buffer_rules;
mod collection;
mod correlation;
mod fields;
mod filters;
mod functions;
mod modes;
mod operations;
mod time;
