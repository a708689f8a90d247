//! The devices that the program uses: their clocks, and our events on them.

mod list_info;

mod event_pool;

mod device_info;

pub mod clock;

pub use device_info::Device;
pub use event_pool::{EventPool, Lease, MOST_EVENTS, Shortage};
pub use list_info::{Devices, ListInfo};
