//! What never changes about a list or queue, and the devices and event pools that it refers to.

use super::{Device, EventPool};
use crate::driver::{ContextHandle, DeviceHandle, Driver, ListHandle, ListProperties};
use crate::gpu::lookup::HandleMap;
use crate::pipeline::event::QueueInfo;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

#[derive(Clone)]
pub struct ListInfo {
    pub properties: ListProperties,
    pub device: &'static Device,
    pub pool: Arc<EventPool>,
}

impl ListInfo {
    #[inline]
    pub fn driver(&self) -> &'static Driver {
        self.device.driver
    }

    /// Whether its commands run in order. Unknown counts as no, which is right for both kinds of
    /// list.
    #[inline]
    pub fn is_in_order(&self) -> bool {
        self.properties.in_order == Some(true)
    }

    pub fn runs_kernels(&self) -> bool {
        self.device.properties.runs_kernels(self.properties.ordinal)
    }

    /// Where the list or queue with this handle runs its work.
    pub fn queue_info(&self, handle: usize) -> QueueInfo {
        let ListProperties { context, ordinal, index, .. } = self.properties;
        QueueInfo {
            handle,
            context,
            device: &self.device.properties,
            ordinal,
            index: index.unwrap_or(0),
        }
    }

    /// The properties of a regular list of ours that can run where this one does.
    pub fn regular_properties(&self) -> ListProperties {
        ListProperties { index: None, in_order: None, ..self.properties }
    }
}

pub struct Devices {
    pub driver: &'static Driver,
    devices: HandleMap<DeviceHandle, &'static Device>,
    pools: Mutex<Vec<Arc<EventPool>>>,
    /// Whether operations are being timed. It is false while the hooks are off or going off: an
    /// event taken then could outlive its context unseen.
    timing: AtomicBool,
}

impl Devices {
    pub fn new(driver: &'static Driver) -> Self {
        let (devices, pools, timing) = Default::default();
        Self { driver, devices, pools, timing }
    }

    pub fn set_timing(&self, timing: bool) {
        self.timing.store(timing, SeqCst);
    }

    pub fn is_timing(&self) -> bool {
        self.timing.load(SeqCst)
    }

    pub fn get(&self, handle: DeviceHandle) -> Option<&'static Device> {
        self.devices.get_or_learn(handle, || {
            Some(Box::leak(Box::new(Device::learn(self.driver, handle).ok()?)))
        })
    }

    /// A device that stands for all where only the driver matters. `None` if there are several drivers.
    pub fn any(&self) -> Option<&'static Device> {
        self.get(self.driver.device_of_only_driver()?)
    }

    pub fn list_info(&'static self, properties: ListProperties) -> Option<ListInfo> {
        let device = self.get(properties.device)?;
        let mut pools = self.pools.lock();
        let fits = |pool: &&Arc<EventPool>| {
            pool.context == properties.context && std::ptr::eq(pool.device, device)
        };
        let pool = pools.iter().find(fits).cloned().unwrap_or_else(|| {
            pools
                .push_mut(Arc::new(EventPool::new(properties.context, device, &self.timing)))
                .clone()
        });
        Some(ListInfo { properties, device, pool })
    }

    /// Asks the driver about a list whose creation was not seen.
    pub fn introspect(&'static self, list: ListHandle) -> Option<ListInfo> {
        let mut info = self.list_info(self.driver.list_properties(list).ok()?)?;
        info.properties.in_order =
            info.device.extensions.is_in_order(list, info.properties.index.is_some());
        Some(info)
    }

    /// Frees the events that nothing uses, but for so many chunks of each pool. Says whether only
    /// leased ones are still out.
    pub fn free_unused_events(&self, spare_chunks: usize) -> bool {
        let mut pools = self.pools.lock();
        let busy = pools.iter().filter(|pool| !pool.free_unused(spare_chunks)).count();
        pools.retain(|pool| Arc::strong_count(pool) > 1 || pool.holds_events());
        busy == 0
    }

    pub fn have_leases(&self) -> bool {
        self.pools.lock().iter().any(|pool| pool.has_leases())
    }

    pub fn abandon_pools(&self) {
        self.pools.lock().drain(..).for_each(|pool| pool.abandon_all());
    }

    /// Closes the event pools of a context. Call before the context is destroyed.
    pub fn close_pools(&self, context: ContextHandle) {
        let mut pools = self.pools.lock();
        pools.extract_if(.., |pool| pool.context == context).for_each(|pool| pool.close());
    }
}
