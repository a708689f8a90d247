//! The GPU's memory.

mod address_space;
mod objects;

pub use address_space::{AddressSpace, Mapping};
pub use objects::Objects;
