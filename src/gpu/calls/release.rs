//! Giving up what is ours, when tracing or a context ends.

use crate::driver::ContextHandle;
use crate::gpu::objects::Gpu;
use crate::gpu::replay::report_deferred;

/// What is left of ours, and so which hooks must stay.
#[derive(Clone, Copy, PartialEq)]
pub enum Remainder {
    Nothing,
    /// Events that hold times which the program may yet ask for.
    Times,
    /// Work in flight, or lists and graphs that can run again.
    Work,
}

/// Frees all that the device is done with. Call once operations are no longer timed. If the end of
/// each context will still be seen, one chunk of events stays for the next profile.
pub fn release_if_idle(gpu: &Gpu, sees_contexts: bool) -> Remainder {
    let _alone = gpu.copies.exclusive.lock();
    report_deferred();
    let lanes = gpu.lanes();
    lanes.iter().for_each(|lane| lane.return_events());
    gpu.markers.free(|_| true);
    let is_parked = gpu.events.park();
    let is_idle = gpu.devices.free_unused_events(sees_contexts.into())
        && !lanes.iter().any(|lane| lane.is_busy());
    if !is_parked || !is_idle || gpu.copies.exist() {
        Remainder::Work
    } else if gpu.devices.have_leases() {
        Remainder::Times
    } else {
        Remainder::Nothing
    }
}

/// Frees all that we have in a context. Call before the context is destroyed.
pub fn forget_context(gpu: &Gpu, context: ContextHandle) {
    // Keeps `release_if_idle` from freeing the same things while the driver destroys the context.
    let _alone = gpu.copies.exclusive.lock();
    gpu.captures.forget_context(context);
    gpu.lists.forget_context(context);
    gpu.queues.forget_context(context);
    report_deferred();
    gpu.copies.forget_context(context);
    gpu.markers.free(|pool| pool.context == context);
    gpu.devices.close_pools(context);
    gpu.events.forget_context();
}

/// Forgets the lists, queues and signals. While most hooks are off, objects change and die unseen,
/// and their handles are reused.
pub fn forget_work(gpu: &Gpu) {
    gpu.lists.clear();
    gpu.queues.clear();
    gpu.captures.clear_lists();
    gpu.copies.clear_lists();
    gpu.resources.clear_kernels();
    gpu.events.forget_signals();
}

/// Forgets all objects, when even the end of graphs, kernels and events may have passed unseen.
/// Only the events whose times we hold are kept.
pub fn forget_objects(gpu: &Gpu) {
    forget_work(gpu);
    forget_graph_sources(gpu);
    gpu.copies.clear_graphs();
    gpu.resources.images.clear();
    gpu.events.keep_only_substitutes();
}

/// Gives up our spare events, when their contexts may have been destroyed unseen.
pub fn abandon_spare_events(gpu: &Gpu) {
    gpu.devices.abandon_pools();
}

/// Forgets the graphs that exist, so that no further copy is made of them.
pub fn forget_graph_sources(gpu: &Gpu) {
    gpu.captures.clear_graphs();
}
