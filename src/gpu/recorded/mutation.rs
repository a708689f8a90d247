//! Changes that the program makes to the commands of a mutable list.

use super::recording::{MutableCommand, Template};
use crate::driver::{EventHandle, KernelHandle, ListHandle};
use crate::gpu::append::need;
use crate::gpu::objects::describe::UNKNOWN_KERNEL;
use crate::gpu::{Gpu, List};
use crate::pipeline::event::{Geometry, Work};

impl Gpu {
    /// Whether the command will need a barrier before it is not yet known, so each gets one.
    pub fn before_command_id(&self, handle: ListHandle, signal_may_change: bool) {
        let Some(list) = self.list(handle) else { return };
        if let List::Regular(recording) = &list {
            let before = self
                .prepares_lists()
                .then(|| self.append_marker(&list, handle, &[]).ok())
                .flatten();
            recording.replace_next_command(Some(MutableCommand {
                id: None,
                before,
                signal_may_change,
            }));
        }
    }

    /// `None` if the driver gave no id.
    pub fn after_command_id(&self, list: ListHandle, id: Option<u64>) {
        if let Some(List::Regular(recording)) = self.known.lists.get(list) {
            let command = recording.replace_next_command(None).filter(|_| id.is_some());
            recording.replace_next_command(command.map(|command| MutableCommand { id, ..command }));
        }
    }

    pub fn signal_changed(&self, handle: ListHandle, command_id: u64, signal: Option<EventHandle>) {
        let Some(list) = self.known.lists.get(handle) else { return };
        let program_event = signal.map(|signal| {
            let event = self.program_event(signal);
            let need = need(self.kind_of(&event), true, &list);
            (event, need)
        });
        self.change(handle, command_id, |template| {
            (template.probe.own, template.program_event) = (None, program_event)
        });
    }

    pub fn kernel_changed(&self, list: ListHandle, command_id: u64, kernel: KernelHandle) {
        self.change(list, command_id, |template| {
            if let Work::Kernel { name, geometry } = &mut template.operation.work {
                *name = self.kernel_name(kernel).unwrap_or(UNKNOWN_KERNEL);
                if let Some(geometry) = geometry {
                    geometry.local_memory = self.driver.kernel_local_memory(kernel).unwrap_or(0);
                }
            }
        });
    }

    pub fn geometry_changed(
        &self,
        list: ListHandle,
        command_id: u64,
        change: impl FnOnce(&mut Geometry),
    ) {
        self.change(list, command_id, |template| {
            if let Work::Kernel { geometry: Some(geometry), .. } = &mut template.operation.work {
                change(geometry);
            }
        });
    }

    fn change(&self, list: ListHandle, command_id: u64, change: impl FnOnce(&mut Template)) {
        if let Some(List::Regular(recording)) = self.known.lists.get(list) {
            recording.change(command_id, change);
        }
    }
}
