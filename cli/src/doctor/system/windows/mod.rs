//! What `doctor` knows of Windows.

mod adapters;
pub mod advice;
pub mod level_zero;
pub mod machine;
pub mod search;
pub mod shell;
