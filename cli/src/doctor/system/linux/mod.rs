//! What `doctor` knows of Linux.

pub mod advice;
pub mod level_zero;
pub mod machine;
pub mod search;
pub mod shell;
