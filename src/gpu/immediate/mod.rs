//! Work that runs as it is submitted. A *lane* is one immediate list or queue.

mod in_flight;
mod lane;
mod tick_save;

pub use in_flight::Relayed;
pub use lane::Lane;
pub use tick_save::save_ticks;
