//! Work on the devices: timing each operation, following it, and reporting it once it is done.
//!
//! Each module imports only those after it in this order: `calls`, `objects`, `immediate` and
//! `replay`, `timing`, `events`, `device`, `lookup`.
//!
//! Locks are taken in this order: lane, recording, list's runs, program event, device clock, event
//! pool. No two lanes are locked at once, and the client is never called under any of them.

mod calls;
mod device;
mod events;
mod immediate;
mod lookup;
mod objects;
mod replay;
mod timing;

pub use calls::*;
pub use events::{DeviceQuery, EventKind};
pub use objects::{Closing, Gpu, ThreadCache};
pub use replay::MutableCommand;
pub use timing::describe::{Amount, ImageSize, Memory, Request};
