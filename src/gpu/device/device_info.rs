//! One device: its properties, its clock and its peers.

use super::clock::{Counter, DeviceClock};
use crate::driver::{self, DeviceHandle, DeviceProperties, Driver, Extensions};
use crate::os;
use crate::settings::SETTINGS;
use parking_lot::{Mutex, RwLock};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A device that the program uses. It lasts as long as the process, as its handle does.
pub struct Device {
    pub driver: &'static Driver,
    pub properties: DeviceProperties,
    pub extensions: Extensions,
    pub counter: Counter,
    clock: RwLock<DeviceClock>,
    /// The time at which the clocks should next be compared.
    due: AtomicU64,
    peers: Mutex<Vec<(DeviceHandle, bool)>>,
}

impl Device {
    pub(super) fn learn(driver: &'static Driver, handle: DeviceHandle) -> driver::Result<Self> {
        let properties = driver.device_properties(handle)?;
        let counter = Counter::new(properties.ticks_per_second, properties.tick_bits);
        Ok(Self {
            driver,
            properties,
            extensions: Extensions::of(driver, handle),
            counter,
            clock: RwLock::new(DeviceClock::new(counter)),
            due: AtomicU64::new(0),
            peers: Mutex::default(),
        })
    }

    /// A copy of the clock, compared with ours no longer ago than the settings allow, and the time
    /// until which that holds.
    pub fn clock(&self, now: u64) -> (DeviceClock, u64) {
        if now >= self.due.load(Relaxed) {
            self.compare_clocks();
        }
        let clock = self.clock.read();
        (*clock, self.due.load(Relaxed))
    }

    pub fn ticks_now(&self) -> Option<u64> {
        let now = os::now();
        self.clock(now).0.reading_at(now)
    }

    #[cold]
    fn compare_clocks(&self) {
        let mut clock = self.clock.write();
        if os::now() >= self.due.load(Relaxed) {
            // One failure would otherwise leave a whole period without a comparison.
            let read = || self.driver.read_clocks(self.properties.handle);
            if let Ok((host, reading)) = read().or_else(|_| read()) {
                clock.compare(host, reading);
            }
            self.due.store(os::now().saturating_add(SETTINGS.device_clock_age), Relaxed);
        }
    }

    pub fn can_access(&self, peer: DeviceHandle) -> bool {
        let mut peers = self.peers.lock();
        peers.iter().find(|(known, _)| *known == peer).map(|(_, can)| *can).unwrap_or_else(|| {
            let can = self.driver.can_access_peer(self.properties.handle, peer);
            peers.push((peer, can));
            can
        })
    }
}
