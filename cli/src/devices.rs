//! The drivers and devices of this machine. Only a child process may ask for them.

use crate::libraries;
use anyhow::Result;
use level_zero::{Device, Driver, catch, try_loader};
use level_zero_sys::LOADER_NAME;

/// Starts Level Zero, and lists its drivers.
pub fn drivers() -> Result<Vec<Driver>> {
    try_loader().map_err(|error| libraries::failure(LOADER_NAME, error))?;
    // SAFETY: only the self-test makes objects. Each of its lists has one thread, and it waits for
    // its commands before it reads their memory or destroys what they use.
    Ok(catch(|| unsafe { Driver::all() })?)
}

/// The whole GPUs of all drivers, in the order by which users number them.
pub fn all() -> Result<Vec<Device>> {
    Ok(drivers()?.into_iter().flat_map(Driver::devices).collect())
}
