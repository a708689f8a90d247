//! The program's objects coming and going, and our own letting go when tracing ends.
//! Each `forget` is called before the driver frees the object, whose handle may then be reused.

use super::describe::ImageSize;
use super::program_event::{EventKind, ProgramEvent};
use super::recent::Recent;
use crate::driver::*;
use crate::gpu::immediate::in_flight::Depth;
use crate::gpu::recorded::twin::Twin;
use crate::gpu::timing::stock::TIMING;
use crate::gpu::{Gpu, List};
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

/// A list that the driver is resetting or destroying.
pub struct Closing(ListHandle, List);

impl Gpu {
    pub fn list_created(&self, handle: ListHandle, facts: ListFacts) {
        if let Some(site) = self.site(facts) {
            self.known.lists.insert(handle, List::new(handle, site));
        }
    }

    /// A clone signals the same events as its original, so the two share one recording.
    pub fn list_cloned(&self, original: ListHandle, clone: ListHandle) {
        if let Some(List::Regular(recording)) = self.known.lists.get(original) {
            recording.add_holder();
            self.known.lists.insert(clone, List::Regular(recording));
        }
    }

    pub fn before_list_closes(&self, handle: ListHandle) {
        if let Some(List::Regular(recording)) = self.known.lists.get(handle) {
            recording.close(handle);
        }
    }

    /// An immediate list stays what it is. A regular one is known to be empty afterwards.
    pub fn before_list_resets(&self, handle: ListHandle) -> Option<Closing> {
        if let Some(lane) = self.known.lists.get(handle).and_then(List::into_lane) {
            lane.collect(Depth::All);
            return None;
        }
        self.forget_list(handle)
    }

    pub fn list_was_reset(&self, handle: ListHandle, closing: Option<&Closing>) {
        let site = closing.map(|Closing(_, list)| list.site().clone());
        self.known.lists.get_or_learn(handle, || {
            Some(List::new(handle, site.or_else(|| self.introspect(handle))?))
        });
    }

    pub fn forget_list(&self, handle: ListHandle) -> Option<Closing> {
        self.known.list_twins.remove(handle).flatten().into_iter().for_each(Twin::destroy);
        // Before the removal, so that a flush on another thread cannot miss what has finished.
        let list = self.known.lists.get(handle)?;
        list.settle();
        self.known.lists.remove(handle);
        Some(Closing(handle, list))
    }

    /// A regular list that the driver has kept still signals our events.
    pub fn finish_closing(&self, Closing(handle, list): Closing, accepted: bool) {
        match list {
            List::Immediate(lane) => lane.close(),
            List::Regular(recording) if accepted => recording.remove_holder(),
            kept => self.known.lists.insert(handle, kept),
        }
    }

    pub fn queue_created(&self, queue: QueueHandle, context: ContextHandle, index: u32) {
        self.known.created_queues.insert(queue, (context, index));
    }

    pub fn forget_queue(&self, queue: QueueHandle) {
        self.known.created_queues.remove(queue);
        self.known.queues.remove(queue).iter().for_each(|lane| lane.collect(Depth::All));
    }

    pub fn fence_created(&self, fence: FenceHandle, queue: QueueHandle) {
        self.known.fence_queues.insert(fence, queue);
    }

    pub fn forget_fence(&self, fence: FenceHandle) {
        self.known.fence_queues.remove(fence);
        self.known.fence_lanes.remove(fence);
    }

    pub fn pool_created(&self, pool: PoolHandle, kind: EventKind) {
        self.known.pools.insert(pool, kind);
    }

    pub fn forget_pool(&self, pool: PoolHandle) {
        self.known.pools.remove(pool);
    }

    pub fn pool_event_created(&self, event: EventHandle, pool: PoolHandle) {
        self.event_created(event, self.kind_of_pool(pool));
    }

    pub fn event_created(&self, event: EventHandle, kind: Option<EventKind>) {
        self.known.events.insert(event, ProgramEvent::new(self.driver, event, kind));
    }

    #[inline]
    pub fn before_event_changes(&self, event: EventHandle, recent: &mut Recent) {
        recent.events.get(&self.known.events, event).inspect(|event| event.save_times());
    }

    pub fn before_times_are_read(&self, event: EventHandle) {
        self.known.events.get(event).iter().for_each(|event| event.carries_times());
    }

    pub fn forget_event(&self, event: EventHandle) {
        self.known.events.remove(event).iter().for_each(|event| event.save_times());
    }

    pub fn module_created(
        &self,
        module: ModuleHandle,
        context: ContextHandle,
        device: DeviceHandle,
    ) {
        self.known.modules.insert(module, (context, device));
    }

    pub fn home_of_module(&self, module: ModuleHandle) -> Option<(ContextHandle, DeviceHandle)> {
        self.known.modules.get(module)
    }

    pub fn forget_module(&self, module: ModuleHandle) {
        self.known.modules.remove(module);
    }

    pub fn kernel_created(&self, kernel: KernelHandle, module: ModuleHandle) {
        self.forget_kernel(kernel);
        if let Some((context, _)) = self.known.modules.get(module) {
            self.known.kernel_contexts.insert(kernel, context);
        }
    }

    pub fn context_of_kernel(&self, kernel: KernelHandle) -> Option<ContextHandle> {
        self.known.kernel_contexts.get(kernel)
    }

    pub fn group_size_set(&self, kernel: KernelHandle, size: [u32; 3]) {
        self.known.group_sizes.insert(kernel, size);
    }

    /// Call when sizes may have been set unseen.
    pub fn forget_group_sizes(&self) {
        self.known.group_sizes.clear();
    }

    pub fn forget_kernel(&self, kernel: KernelHandle) {
        self.known.kernel_contexts.remove(kernel);
        self.known.kernel_names.remove(kernel);
        self.known.group_sizes.remove(kernel);
    }

    pub fn image_created(&self, image: ImageHandle, size: ImageSize) {
        self.known.images.insert(image, size);
    }

    pub fn forget_image(&self, image: ImageHandle) {
        self.known.images.remove(image);
    }

    pub fn forget_context(&self, context: ContextHandle) {
        // Keeps `let_go` from freeing the same things while the driver destroys the context.
        let _alone = self.freeing.lock();
        self.known.queues.remove_where(|lane| lane.site.facts.context == context);
        for list in self.known.lists.remove_where(|list| list.site().facts.context == context) {
            match list {
                List::Immediate(lane) => {
                    lane.give_up_claims();
                    lane.settle();
                    lane.close();
                }
                List::Regular(recording) => {
                    recording.give_up_claims();
                    recording.settle();
                    // Should the driver refuse, the list could still run.
                    recording.retire(false);
                }
            }
        }
        self.destroy_twins(|twin| twin.recording.site.facts.context == context);
        let stocks: Vec<_> =
            self.stocks.lock().extract_if(.., |stock| stock.context == context).collect();
        for stock in stocks {
            stock.empty();
        }
    }

    /// Says whether operations are to be timed and regular lists prepared from now on.
    pub fn set_active(&self, active: bool) {
        TIMING.store(active, SeqCst);
    }

    pub(in crate::gpu) fn prepares_lists(&self) -> bool {
        TIMING.load(SeqCst)
    }

    /// Frees all that the device is done with, and says whether nothing of ours is left.
    /// Until then the hooks must stay, to see lists run and contexts end.
    pub fn let_go(&self) -> bool {
        let _alone = self.freeing.lock();
        self.lanes().iter().for_each(|lane| lane.return_events(Duration::ZERO));
        let mut stocks = self.stocks.lock();
        let busy = stocks.iter().filter(|stock| !stock.empty()).count();
        stocks.retain(|stock| Arc::strong_count(stock) > 1 || !stock.empty());
        busy == 0 && self.twins().next().is_none()
    }

    /// While the hooks are off, objects die and their handles are reused unseen.
    pub fn forget_everything(&self) {
        self.known.clear();
        self.capture_ending();
    }
}
