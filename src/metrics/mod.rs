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

use crate::driver::{ContextHandle, DeviceHandle, Driver, ListHandle, QueueHandle, Unchecked};
use crate::error::Result;
use crate::filter::Views;
use crate::subscribers::{KernelObserver, Launch};
use devices::Devices;
use parking_lot::Mutex;
use scope::Scopes;
use stalls::Stalls;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;
use timed::Collection;

/// Starts or stops the calls to an observer, with the hooks that they need.
pub type Observe = fn(&'static dyn KernelObserver, bool) -> Result<()>;

/// Time for a submission that began just before the hooks came on to get past the active groups.
const UNSEEN_SUBMISSION: Duration = Duration::from_millis(2);

pub struct Metrics {
    driver: &'static Driver,
    pub devices: &'static Devices,
    collections: Vec<Collection>,
    pub scopes: Scopes,
    pub stalls: Stalls,
    /// Its lock orders the changes. No hook takes it.
    observe: Mutex<Observe>,
    /// The calls that are inside [`Self::with_hooks`].
    activations: AtomicUsize,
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
            activations: AtomicUsize::new(0),
        })
    }

    pub fn collection(&self, device: Unchecked<DeviceHandle>) -> Result<&Collection> {
        self.devices.all()?;
        Ok(&self.collections[self.devices.index(device)?])
    }

    pub fn configure(
        &'static self,
        device: Unchecked<DeviceHandle>,
        wanted: &[Wanted],
    ) -> Result<()> {
        let collection = self.collection(device)?;
        self.with_hooks(collection.is_active(), || collection.configure(wanted))
    }

    pub fn obey(&'static self, device: Unchecked<DeviceHandle>, order: Order) -> Result<()> {
        let collection = self.collection(device)?;
        let activates = !matches!(order, Order::Pause | Order::Resume);
        self.with_hooks(activates, || collection.obey(order))
    }

    /// Runs work that may change the active groups. Only the hooks can hold back the program's
    /// submissions meanwhile. A loader that has no tracing layer can still be sampled.
    fn with_hooks<R>(&'static self, activates: bool, work: impl FnOnce() -> R) -> R {
        if !activates {
            return work();
        }
        self.activations.fetch_add(1, Relaxed);
        if self.follow_needs().is_ok() {
            std::thread::sleep(UNSEEN_SUBMISSION);
        }
        let result = work();
        self.activations.fetch_sub(1, Relaxed);
        let _ = self.follow_needs();
        result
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

    /// Gives up the hooks if the counters were freed after their collection had stopped. That
    /// happens inside a hook or under the runtime's lock, where the hooks cannot be switched.
    pub fn release_hooks(&'static self) {
        if self.scopes.take_freed() {
            let _ = self.follow_needs();
        }
    }

    fn follow_needs(&'static self) -> Result<()> {
        let observe = self.observe.lock();
        let activating = self.activations.load(Relaxed) > 0;
        observe(self, activating || self.scopes.need_hooks() || self.stalls.need_hooks())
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

    fn execution_refused(&self, list: ListHandle) {
        self.scopes.execution_refused(list);
    }

    fn before_replay(&self) {
        self.scopes.before_replay();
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
