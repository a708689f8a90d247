//! Work on the devices: timing each operation, following it, and reporting it once it is done.
//!
//! A module uses only those in the groups below it, here and in each folder.
//!
//! Locks are taken in this order: lane, recording, list's runs, program event, device clock, event
//! pool. No two lanes are locked at once, and the client is never called under any of them.

mod calls;

mod objects;

mod immediate;
mod replay;

mod timing;

mod events;

mod device;

mod lookup;

pub use calls::*;
pub use events::{DeviceQuery, EventKind};
pub use objects::{Closing, Gpu, ThreadCache};
pub use replay::MutableCommand;
pub use timing::describe::{Amount, AppendRequest, ImageSize, Memory};
