//! The root devices, and whether metrics are on for them.

use super::MetricsError;
use super::device::MetricDevice;
use crate::demand::Views;
use crate::driver::metrics::Group;
use crate::driver::{DeviceHandle, Driver, GroupHandle, Unchecked};
use crate::error::Error::BadArgument;
use crate::error::Result;
use parking_lot::Mutex;
use std::ops::Range;
use std::sync::Arc;

pub struct MetricDevices {
    pub(super) list: Vec<MetricDevice>,
    /// Each device's enables, which the driver does not count. `None` if all are on for good.
    users: Option<Mutex<Vec<u32>>>,
}

/// Keeps metrics on for all devices.
pub struct EnableGuard(&'static MetricDevices);

impl Drop for EnableGuard {
    fn drop(&mut self) {
        if let Some(users) = &self.0.users {
            self.0.release(&mut users.lock(), 0..self.0.list.len());
        }
    }
}

impl MetricDevices {
    pub(super) fn new(driver: &'static Driver) -> Result<Self> {
        let list: Vec<_> = driver.root_devices()?.into_iter().map(MetricDevice::new).collect();
        if list.is_empty() {
            return Err(MetricsError::NoDevice.into());
        }
        let on_for_good = std::env::var_os("ZET_ENABLE_METRICS").is_some_and(|value| value == "1");
        Ok(Self { users: (!on_for_good).then(|| Mutex::new(vec![0; list.len()])), list })
    }

    pub(super) fn index(&self, handle: Unchecked<DeviceHandle>) -> Result<usize> {
        let index = self.list.iter().position(|device| device.root.handle == handle);
        index.ok_or(BadArgument("that is no root device"))
    }

    fn one_or_all(&self, handle: Option<Unchecked<DeviceHandle>>) -> Result<Range<usize>> {
        handle.map_or(Ok(0..self.list.len()), |handle| {
            self.index(handle).map(|index| index..index + 1)
        })
    }

    pub fn enable(&self, handle: Option<Unchecked<DeviceHandle>>) -> Result<()> {
        let Some(mut users) = self.users.as_ref().map(Mutex::lock) else { return Ok(()) };
        let chosen = self.one_or_all(handle)?;
        for index in chosen.clone() {
            if users[index] == 0
                && let Err(error) = self.list[index].root.switch_metrics(true)
            {
                self.release(&mut users, chosen.start..index);
                return Err(if error.is_unsupported() {
                    MetricsError::NoRuntimeEnable.into()
                } else {
                    error.into()
                });
            }
            users[index] += 1;
        }
        Ok(())
    }

    /// Undoes one enable. A device that the driver will not switch off keeps its count.
    pub fn disable(&self, handle: Option<Unchecked<DeviceHandle>>) -> Result<()> {
        let Some(mut users) = self.users.as_ref().map(Mutex::lock) else { return Ok(()) };
        let mut result = Ok(());
        for index in self.one_or_all(handle).unwrap_or_default() {
            match (users[index] == 1).then(|| self.list[index].root.switch_metrics(false)) {
                Some(Err(error)) if error.is_busy() => result = Err(MetricsError::Busy.into()),
                Some(Err(error)) => result = Err(error.into()),
                _ => users[index] = users[index].saturating_sub(1),
            }
        }
        result
    }

    /// Like [`Self::disable`], but the counts go even if the driver stays on: nobody could try again.
    fn release(&self, users: &mut [u32], devices: Range<usize>) {
        for index in devices {
            if users[index] == 1 {
                let _ = self.list[index].root.switch_metrics(false);
            }
            users[index] = users[index].saturating_sub(1);
        }
    }

    pub(super) fn keep_enabled(&'static self) -> Result<EnableGuard> {
        self.enable(None).map(|()| EnableGuard(self))
    }

    /// The devices, if metrics are on for all.
    pub fn all(&self) -> Result<&[MetricDevice]> {
        let off = self.users.as_ref().is_some_and(|users| users.lock().contains(&0));
        if off { Err(MetricsError::Off.into()) } else { Ok(&self.list) }
    }

    pub fn get(&self, handle: Unchecked<DeviceHandle>) -> Result<&MetricDevice> {
        self.all()?;
        self.get_even_if_off(handle)
    }

    pub fn get_even_if_off(&self, handle: Unchecked<DeviceHandle>) -> Result<&MetricDevice> {
        Ok(&self.list[self.index(handle)?])
    }

    pub fn find_group(
        &self,
        handle: Unchecked<GroupHandle>,
    ) -> Result<(&MetricDevice, Arc<Group>)> {
        let found =
            self.all()?.iter().find_map(|device| Some((device, device.group(handle).ok()?)));
        found.ok_or(BadArgument("that is no metric group"))
    }
}

/// Fails unless a device view is on. Clients count on this check of Intel's; the hooks need none.
pub fn require_gpu_view() -> Result<()> {
    let operations = Views::KERNEL.union(Views::ANY_COPY).union(Views::FILL);
    if operations.is_on() { Ok(()) } else { Err(MetricsError::NoGpuView.into()) }
}
