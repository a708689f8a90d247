//! Work that runs as it is submitted. A *lane* is one immediate list or queue.

mod tick_save;

mod lane;

mod in_flight;

pub use in_flight::Relayed;
pub use lane::Lane;
pub use tick_save::save_ticks;
