//! The program's objects coming and going, and our own letting go when tracing ends.
//! Each `forget` is called before the driver frees the object, whose handle may then be reused.

use super::describe::ImageSize;
use super::lane::{Depth, Lane};
use super::program_event::{EventKind, ProgramEvent};
use super::stock::{MAY_GROW, RUNNING_LOW};
use super::twin::Twin;
use super::{Gpu, List};
use crate::driver::*;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

/// What is left to do once the driver has destroyed an immediate list.
pub struct Closing(Arc<Lane>);

impl Closing {
    pub fn finish(self) {
        self.0.close();
    }
}

impl Gpu {
    pub fn list_created(&self, handle: ListHandle, facts: ListFacts) {
        if let Some(site) = self.site(facts) {
            self.lists.insert(handle, List::new(handle, site));
        }
    }

    /// A clone signals the same events as its original, so the two share one recording.
    pub fn list_cloned(&self, original: ListHandle, clone: ListHandle) {
        if let Some(List::Regular(recording)) = self.lists.get(original) {
            recording.add_holder();
            self.lists.insert(clone, List::Regular(recording));
        }
    }

    pub fn before_list_closes(&self, handle: ListHandle) {
        if let Some(List::Regular(recording)) = self.lists.get(handle) {
            recording.close(handle);
        }
    }

    pub fn before_list_resets(&self, handle: ListHandle) {
        let site = self.site_of(handle);
        if site.as_ref().is_some_and(|site| site.facts.index.is_some()) {
            return self.lists.get(handle).iter().for_each(|list| list.collect(Depth::All));
        }
        self.forget_list(handle);
        if let Some(site) = site {
            self.lists.insert(handle, List::new(handle, site));
        }
    }

    pub fn forget_list(&self, handle: ListHandle) -> Option<Closing> {
        self.list_twins.remove(handle).flatten().into_iter().for_each(Twin::destroy);
        // First, so that a flush on another thread cannot miss what the list has finished.
        self.lists.get(handle)?.collect(Depth::All);
        let list = self.lists.remove(handle)?;
        self.outdate_recent();
        match list {
            List::Immediate(lane) => {
                lane.prepare_to_close();
                Some(Closing(lane))
            }
            List::Regular(recording) => {
                recording.remove_holder();
                None
            }
        }
    }

    pub fn queue_created(&self, queue: QueueHandle, context: ContextHandle, index: u32) {
        self.created_queues.insert(queue, (context, index));
    }

    pub fn forget_queue(&self, queue: QueueHandle) {
        self.created_queues.remove(queue);
        self.queues.remove(queue).iter().for_each(|lane| lane.collect(Depth::All));
    }

    pub fn fence_created(&self, fence: FenceHandle, queue: QueueHandle) {
        self.fence_queues.insert(fence, queue);
    }

    pub fn forget_fence(&self, fence: FenceHandle) {
        self.fence_queues.remove(fence);
        self.fence_lanes.remove(fence);
    }

    pub fn pool_created(&self, pool: PoolHandle, kind: EventKind) {
        self.pools.insert(pool, kind);
    }

    pub fn forget_pool(&self, pool: PoolHandle) {
        self.pools.remove(pool);
    }

    pub fn pool_event_created(&self, event: EventHandle, pool: PoolHandle) {
        self.event_created(event, self.kind_of_pool(pool));
    }

    pub fn event_created(&self, event: EventHandle, kind: Option<EventKind>) {
        self.events.insert(event, ProgramEvent::new(self.driver, event, kind));
    }

    #[inline]
    pub fn before_event_changes(&self, event: EventHandle) {
        self.events.with(event, |event| event.save_times());
    }

    pub fn before_times_are_read(&self, event: EventHandle) {
        self.events.get(event).iter().for_each(|event| event.carries_times());
    }

    pub fn forget_event(&self, event: EventHandle) {
        self.events.remove(event).iter().for_each(|event| event.save_times());
    }

    pub fn module_created(
        &self,
        module: ModuleHandle,
        context: ContextHandle,
        device: DeviceHandle,
    ) {
        self.modules.insert(module, (context, device));
    }

    pub fn home_of_module(&self, module: ModuleHandle) -> Option<(ContextHandle, DeviceHandle)> {
        self.modules.get(module)
    }

    pub fn forget_module(&self, module: ModuleHandle) {
        self.modules.remove(module);
    }

    pub fn kernel_created(&self, kernel: KernelHandle, module: ModuleHandle) {
        self.forget_kernel(kernel);
        if let Some((context, _)) = self.modules.get(module) {
            self.kernel_contexts.insert(kernel, context);
        }
    }

    pub fn context_of_kernel(&self, kernel: KernelHandle) -> Option<ContextHandle> {
        self.kernel_contexts.get(kernel)
    }

    pub fn group_size_set(&self, kernel: KernelHandle, size: [u32; 3]) {
        self.group_sizes.insert(kernel, size);
    }

    /// Call when sizes may have been set unseen.
    pub fn forget_group_sizes(&self) {
        self.group_sizes.clear();
    }

    pub fn forget_kernel(&self, kernel: KernelHandle) {
        self.kernel_contexts.remove(kernel);
        self.kernel_names.remove(kernel);
        self.group_sizes.remove(kernel);
        self.outdate_recent();
    }

    pub fn image_created(&self, image: ImageHandle, size: ImageSize) {
        self.images.insert(image, size);
    }

    pub fn forget_image(&self, image: ImageHandle) {
        self.images.remove(image);
    }

    pub fn forget_context(&self, context: ContextHandle) {
        // Keeps `let_go` from freeing the same things while the driver destroys the context.
        let _alone = self.freeing.lock();
        self.queues.remove_where(|lane| lane.site.facts.context == context);
        for list in self.lists.remove_where(|list| list.site().facts.context == context) {
            match list {
                List::Immediate(lane) => {
                    lane.give_up_claims();
                    lane.collect(Depth::All);
                    lane.prepare_to_close();
                    lane.close();
                }
                List::Regular(recording) => {
                    recording.give_up_claims();
                    recording.retire();
                }
            }
        }
        self.outdate_recent();
        self.destroy_twins(|twin| twin.recording.site.facts.context == context);
        let stocks: Vec<_> =
            self.stocks.lock().extract_if(.., |stock| stock.context == context).collect();
        for stock in stocks {
            stock.empty();
        }
    }

    /// Says whether operations are to be timed and regular lists prepared from now on.
    pub fn set_active(&self, active: bool) {
        MAY_GROW.store(active, SeqCst);
    }

    pub(super) fn prepares_lists(&self) -> bool {
        MAY_GROW.load(SeqCst)
    }

    pub fn is_low_on_events(&self) -> bool {
        RUNNING_LOW.load(SeqCst)
    }

    /// Makes a pool for each stock that wants one.
    pub fn add_to_reserves(&self) {
        let _alone = self.freeing.lock();
        RUNNING_LOW.store(false, SeqCst);
        let stocks = self.stocks.lock().clone();
        RUNNING_LOW
            .fetch_or(stocks.iter().filter(|stock| stock.add_to_reserve()).count() > 0, SeqCst);
    }

    /// Frees all that the device is done with, and says whether nothing of ours is left.
    /// Until then the hooks must stay, to see lists run and contexts end.
    pub fn let_go(&self) -> bool {
        let _alone = self.freeing.lock();
        self.lanes().iter().for_each(|lane| lane.return_events(Duration::ZERO));
        self.destroy_twins(Twin::is_unused);
        let mut stocks = self.stocks.lock();
        let busy = stocks.iter().filter(|stock| !stock.empty()).count();
        stocks.retain(|stock| Arc::strong_count(stock) > 1 || !stock.empty());
        busy == 0
    }

    /// While the hooks are off, objects die and their handles are reused unseen.
    pub fn forget_everything(&self) {
        self.lists.clear();
        self.list_twins.clear();
        self.graph_twins.clear();
        self.captures.clear();
        self.queues.clear();
        self.created_queues.clear();
        self.fence_lanes.clear();
        self.fence_queues.clear();
        self.pools.clear();
        self.events.clear();
        self.modules.clear();
        self.kernel_contexts.clear();
        self.kernel_names.clear();
        self.group_sizes.clear();
        self.images.clear();
        self.outdate_recent();
    }
}
