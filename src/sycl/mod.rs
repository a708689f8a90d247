//! The SYCL runtime's calls and tasks.

#![expect(dead_code, reason = "nothing subscribes to XPTI")]

use crate::pipeline::event::{Communication, HostEvent, Origin, SyclTask};

/// What a driver call appends.
#[derive(Clone, Copy)]
pub enum Part {
    Kernel,
    Memory,
}

pub fn share_call_id(_: impl FnOnce() -> Option<Part>, _recorded: bool) -> Option<u32> {
    None
}

pub fn take_task(_: impl FnOnce() -> Option<Part>) -> SyclTask {
    SyclTask::NONE
}

pub fn as_graph_call(origin: Origin) -> Origin {
    origin
}

pub fn follow_view() {}

fn event(task: Communication) -> Option<HostEvent> {
    crate::settings::SETTINGS.force_runtime_api.map(|_| HostEvent::Communication(task))
}
