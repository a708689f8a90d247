//! Maps from handles, and each thread's cache of them.

mod cache;

mod handle_map;

pub use cache::Cache;
pub use handle_map::HandleMap;
