//! GPU tracing over Level Zero, behind the C ABI of `libpti_view.so`.

pub mod abi;
