//! Changes that the program makes to the commands of a mutable list.

use crate::driver::{EventHandle, KernelHandle, ListHandle};
use crate::gpu::objects::{Gpu, List};
use crate::gpu::replay::MutableCommand;
use crate::pipeline::event::{Geometry, Work};

pub fn next_command(gpu: &Gpu, list: ListHandle, command: MutableCommand) {
    gpu.lists
        .get(list)
        .and_then(List::into_recording)
        .inspect(|it| it.set_next_command(Some(command)));
}

/// Whether the driver would refuse to change the command's signal, had we not given it one.
pub fn lacks_signal(gpu: &Gpu, list: ListHandle, id: u64) -> bool {
    gpu.lists.recording(list).is_some_and(|recording| recording.lacks_signal(id))
}

pub fn signal(gpu: &Gpu, list: ListHandle, id: u64, signal: Option<EventHandle>) {
    if let Some(recording) = gpu.lists.recording(list) {
        recording.change_signal(id, signal.map(|it| gpu.events.learn(it, recording.info.device)));
    }
}

pub fn kernel(gpu: &Gpu, list: ListHandle, id: u64, kernel: KernelHandle) {
    if let Some(recording) = gpu.lists.recording(list) {
        recording.change_launch(id, |work| gpu.resources.change_kernel(work, kernel));
    }
}

pub fn geometry(gpu: &Gpu, list: ListHandle, id: u64, change: impl FnOnce(&mut Geometry)) {
    if let Some(recording) = gpu.lists.recording(list) {
        recording.change_launch(id, |work| {
            if let Work::Kernel { geometry: Some(geometry), .. } = work {
                change(geometry);
            }
        });
    }
}
