//! Hardware counters: of a whole device over time (`timed`), of each kernel (`scope`), and of each
//! instruction (`stalls`). All three take a device's counters through a `claim`, and hold their
//! results within one `budget`.

mod scope;
mod stalls;
mod timed;

mod sampler;
mod stream;

mod claim;
mod custom;
mod device;
mod devices;
mod engines;

mod budget;
mod refusal;

pub use custom::Request;
pub use refusal::Refusal;
pub use sampler::stop_sampling;
pub use scope::{Scope, ScopeRecords};
pub use stalls::{Profile, StallSession};
pub use timed::{Order, Rows, Wanted};

use crate::driver::{ContextHandle, DeviceHandle, Driver, ListHandle, QueueHandle};
use crate::error::Result;
use crate::filter::Views;
use crate::subscribers::{KernelObserver, Launch};
use devices::Devices;
use parking_lot::Mutex;
use scope::Scopes;
use stalls::Stalls;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use timed::Collection;

/// Starts or stops the calls to an observer, with the hooks that they need.
pub type Observe = fn(&'static dyn KernelObserver, bool) -> Result<()>;

pub struct Metrics {
    driver: &'static Driver,
    pub devices: &'static Devices,
    collections: Vec<Collection>,
    pub scopes: Scopes,
    pub stalls: Stalls,
    /// Its lock orders the changes. No hook takes it.
    observe: Mutex<Observe>,
}

impl Metrics {
    pub fn new(driver: &'static Driver, observe: Observe) -> Result<Self> {
        let devices = &*Box::leak(Box::new(Devices::new(driver)?));
        Ok(Self {
            driver,
            devices,
            collections: devices.list.iter().map(Collection::new).collect(),
            scopes: Scopes::new(devices),
            stalls: Stalls::new(devices),
            observe: Mutex::new(observe),
        })
    }

    pub fn collection(&self, device: DeviceHandle) -> Result<&Collection> {
        self.devices.all()?;
        Ok(&self.collections[self.devices.index(device)?])
    }

    pub fn calculate_exported(&self, data: &[u8]) -> Result<Rows> {
        timed::calculate_exported(self.driver, data)
    }

    pub fn start_scope(&'static self, handle: usize) -> Result<()> {
        self.scopes.with(handle, Scope::start)?;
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

    fn follow_needs(&'static self) -> Result<()> {
        let observe = self.observe.lock();
        observe(self, self.scopes.need_hooks() || self.stalls.need_hooks())
    }
}

impl KernelObserver for Metrics {
    fn before_launch(&self, launch: &Launch) -> usize {
        self.stalls.note_kernel(launch);
        self.scopes.before_launch(launch)
    }

    fn after_launch(&self, launch: &Launch, token: usize, accepted: bool) {
        self.scopes.after_launch(launch, token, accepted);
    }

    fn before_execute(&self, list: ListHandle, queue: Option<QueueHandle>) {
        self.scopes.before_execute(list, queue);
    }

    fn list_ending(&self, list: ListHandle) {
        self.scopes.list_ending(list);
    }

    fn context_ending(&self, context: ContextHandle) {
        self.scopes.context_ending(context);
    }
}

/// Never given twice, so that a stale handle is recognised. It is far from any small integer.
fn new_handle() -> usize {
    static NEXT: AtomicUsize = AtomicUsize::new(0x6d65_7400_0000);
    NEXT.fetch_add(16, Relaxed)
}

/// Clients count on this check of Intel's, although the hooks here would work without a view.
fn require_gpu_view() -> Result<()> {
    let operations = Views::KERNEL.union(Views::ANY_COPY).union(Views::FILL);
    if operations.is_on() { Ok(()) } else { Err(Refusal::NoGpuView.into()) }
}
