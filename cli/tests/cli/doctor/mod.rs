//! `pti-trace doctor`.

mod machine;
mod program;
mod said;
mod self_test;

pub use said::Said;
