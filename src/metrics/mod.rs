//! Hardware counters: of a whole device over time (`timed`), of each kernel (`scope`), and of each
//! instruction (`stalls`). All three take a device's counters through an `activation`, and hold
//! their results within one `budget`.

mod scope;
mod stalls;
mod timed;

mod sampler;
mod stream;

mod activation;
mod active_groups;
mod custom;
mod device;
mod devices;
mod engines;

mod budget;
mod client_handle;
mod error;

pub use custom::MetricRequest;
pub use error::MetricsError;
pub use sampler::stop_sampling;
pub use scope::{ScopeCollection, ScopeRecords};
pub use stalls::{Profile, StallSession};
pub use timed::{GroupConfig, Rows, Transition};

use crate::driver::{DeviceHandle, Driver, Unchecked};
use crate::error::Result;
use crate::subscribers::KernelObserver;
use devices::MetricDevices;
use parking_lot::Mutex;
use scope::ScopeCollector;
use stalls::Stalls;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use timed::TimedCollection;

/// Starts or stops the calls to an observer, with the hooks that they need.
pub type Observe = fn(&'static dyn KernelObserver, bool) -> Result<()>;

/// Time for a submission that began just before the hooks came on to get past the active groups.
const UNSEEN_SUBMISSION: Duration = Duration::from_millis(2);

/// The state of all three counter APIs.
pub struct Metrics {
    driver: &'static Driver,
    pub devices: &'static MetricDevices,
    collections: Vec<TimedCollection>,
    pub scopes: ScopeCollector,
    pub stalls: Stalls,
    /// The runtime's switch for our hooks. Its lock orders the changes, and no hook takes it.
    observe: Mutex<Observe>,
    /// The calls that are inside [`Self::with_hooks`].
    activating: AtomicUsize,
}

impl Metrics {
    pub fn new(driver: &'static Driver, observe: Observe) -> Result<Self> {
        let devices = &*Box::leak(Box::new(MetricDevices::new(driver)?));
        Ok(Self {
            driver,
            devices,
            collections: devices.list.iter().map(TimedCollection::new).collect(),
            scopes: ScopeCollector::new(devices),
            stalls: Stalls::new(devices),
            observe: Mutex::new(observe),
            activating: AtomicUsize::new(0),
        })
    }

    pub fn collection(&self, device: Unchecked<DeviceHandle>) -> Result<&TimedCollection> {
        self.devices.all()?;
        Ok(&self.collections[self.devices.index(device)?])
    }

    pub fn configure(
        &'static self,
        device: Unchecked<DeviceHandle>,
        wanted: &[GroupConfig],
    ) -> Result<()> {
        let collection = self.collection(device)?;
        self.with_hooks(collection.is_active(), || collection.configure(wanted))
    }

    pub fn apply(
        &'static self,
        device: Unchecked<DeviceHandle>,
        transition: Transition,
    ) -> Result<()> {
        let collection = self.collection(device)?;
        let activates = !matches!(transition, Transition::Pause | Transition::Resume);
        self.with_hooks(activates, || collection.apply(transition))
    }

    /// Runs work that may change the active groups. Only the hooks can hold back the program's
    /// submissions meanwhile. A loader that has no tracing layer can still be sampled.
    fn with_hooks<R>(&'static self, activates: bool, work: impl FnOnce() -> R) -> R {
        if !activates {
            return work();
        }
        self.activating.fetch_add(1, Relaxed);
        if self.follow_needs().is_ok() {
            std::thread::sleep(UNSEEN_SUBMISSION);
        }
        let result = work();
        self.activating.fetch_sub(1, Relaxed);
        let _ = self.follow_needs();
        result
    }

    pub fn calculate_exported(&self, data: &[u8]) -> Result<Rows> {
        timed::calculate_exported(self.driver, data)
    }

    pub fn start_scope(&'static self, handle: usize) -> Result<()> {
        self.scopes.with(handle, ScopeCollection::start)?;
        self.follow_needs().inspect_err(|_| drop(self.scopes.stop(handle)))
    }

    pub fn stop_scope(&'static self, handle: usize) -> Result<()> {
        self.scopes.stop(handle).and(self.follow_needs())
    }

    pub fn disable_scope(&'static self, handle: usize) -> Result<()> {
        self.scopes.disable(handle).and(self.follow_needs())
    }

    pub fn enable_stalls(&'static self) -> Result<usize> {
        let handle = self.stalls.enable()?;
        self.follow_needs().map(|()| handle).inspect_err(|_| drop(self.stalls.disable(handle)))
    }

    pub fn disable_stalls(&'static self, handle: usize) -> Result<()> {
        self.stalls.disable(handle).and(self.follow_needs())
    }

    /// Gives up the hooks if the counters were freed after their collection had stopped. That
    /// happens inside a hook or under the runtime's lock, where the hooks cannot be switched.
    pub fn release_hooks(&'static self) {
        if self.scopes.take_freed() {
            let _ = self.follow_needs();
        }
    }

    fn follow_needs(&'static self) -> Result<()> {
        let observe = self.observe.lock();
        let activating = self.activating.load(Relaxed) > 0;
        // An activation needs the hooks but no notice, so either observer serves for it.
        observe(&self.scopes, activating || self.scopes.need_hooks())
            .and(observe(&self.stalls, self.stalls.need_hooks()))
    }
}
