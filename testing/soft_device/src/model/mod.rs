//! The objects behind handles, and the rules of Intel's driver for using them.

mod call;
mod counter;
mod device;
mod event;
mod executable;
mod graph;
mod handle;
mod hazards;
mod image;
mod kernel;
mod list;
pub mod memory;
mod metric;
mod queue;
mod sysman;

pub use call::*;
pub use counter::*;
pub use device::*;
pub use event::*;
pub use executable::*;
pub use graph::*;
pub use handle::{Object, Ref};
pub use hazards::*;
pub use image::*;
pub use kernel::*;
pub use list::*;
pub use metric::*;
pub use queue::*;
pub use sysman::*;

use handle::Slots;
use level_zero_sys::*;

macro_rules! objects {
    ($($type:ident, $raw:ident, $name:literal;)*) => {$(
        impl Object for $type {
            type Raw = $raw;
            const NAME: &str = $name;

            fn slots() -> &'static Slots<Self> {
                static SLOTS: Slots<$type> = Slots::new();
                &SLOTS
            }
        }
    )*};
}

objects! {
    Driver, _ze_driver_handle_t, "driver";
    Device, _ze_device_handle_t, "device";
    Context, _ze_context_handle_t, "context";
    Queue, _ze_command_queue_handle_t, "queue";
    Fence, _ze_fence_handle_t, "fence";
    List, _ze_command_list_handle_t, "list";
    EventPool, _ze_event_pool_handle_t, "event pool";
    Event, _ze_event_handle_t, "event";
    Image, _ze_image_handle_t, "image";
    Module, _ze_module_handle_t, "module";
    BuildLog, _ze_module_build_log_handle_t, "build log";
    Kernel, _ze_kernel_handle_t, "kernel";
    Graph, _ze_graph_handle_t, "graph";
    ExecutableGraph, _ze_executable_graph_handle_t, "executable graph";
    MetricGroup, _zet_metric_group_handle_t, "metric group";
    Metric, _zet_metric_handle_t, "metric";
    Programmable, _zet_metric_programmable_exp_handle_t, "programmable metric";
    Streamer, _zet_metric_streamer_handle_t, "streamer";
    QueryPool, _zet_metric_query_pool_handle_t, "query pool";
    Query, _zet_metric_query_handle_t, "query";
    MetricTracer, _zet_metric_tracer_exp_handle_t, "metric tracer";
    Decoder, _zet_metric_decoder_exp_handle_t, "metric decoder";
    SysmanDriver, _ze_driver_handle_t, "Sysman driver";
    SysmanDevice, _ze_device_handle_t, "Sysman device";
    EngineGroup, _zes_engine_handle_t, "engine";
    VirtualFunction, _zes_vf_handle_t, "virtual function";
}
