//! What is known about the program's objects.

pub mod describe;
pub mod device;
pub mod handle_map;
pub mod lifetime;
pub mod program_event;
pub mod recent;
pub mod site;

use super::List;
use super::immediate::lane::Lane;
use super::recorded::twin::Twin;
use crate::driver::*;
use crate::names::Name;
use describe::ImageSize;
use handle_map::HandleMap;
use program_event::{EventKind, ProgramEvent};
use std::sync::{Arc, Weak};

macro_rules! known {
    ($($(#[$doc:meta])* $name:ident: $map:ty,)*) => {
        /// Everything that is keyed by a handle which the program may free and get again.
        #[derive(Default)]
        pub(super) struct Known {
            $($(#[$doc])* pub $name: $map,)*
        }

        impl Known {
            fn clear(&self) {
                $(self.$name.clear();)*
            }
        }
    };
}

known! {
    lists: HandleMap<ListHandle, List>,
    /// `None` where no twin can be made.
    list_twins: HandleMap<ListHandle, Option<Twin>>,
    graph_twins: HandleMap<ExecutableHandle, Option<Twin>>,
    /// The list on which each graph was captured.
    captures: HandleMap<GraphHandle, ListFacts>,
    queues: HandleMap<QueueHandle, Arc<Lane>>,
    /// The context and engine index that each was created with.
    created_queues: HandleMap<QueueHandle, (ContextHandle, u32)>,
    fence_lanes: HandleMap<FenceHandle, Weak<Lane>>,
    fence_queues: HandleMap<FenceHandle, QueueHandle>,
    pools: HandleMap<PoolHandle, EventKind>,
    events: HandleMap<EventHandle, Arc<ProgramEvent>>,
    /// The context and device that each was built for.
    modules: HandleMap<ModuleHandle, (ContextHandle, DeviceHandle)>,
    kernel_contexts: HandleMap<KernelHandle, ContextHandle>,
    kernel_names: HandleMap<KernelHandle, Name>,
    group_sizes: HandleMap<KernelHandle, [u32; 3]>,
    images: HandleMap<ImageHandle, ImageSize>,
}
