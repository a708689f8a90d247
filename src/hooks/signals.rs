//! The hooks of commands that yield no record, but signal, reset or read the program's events.

use super::frame::{Frame, Hook};
use super::registrar::{CallHook, Registrar, hooks};
use super::{answers, arguments};
use crate::demand::Views;
use crate::gpu::signal;

hooks! { a, f;
    zeCommandListAppendSignalEvent => {
        before: f.state.event_command = signal::before_signal(f.gpu, a.hCommandList.handle()?, a.hEvent.handle()),
        after: commit_event_command(f),
    }
    zeCommandListAppendEventReset => {
        before: f.state.event_command = signal::before_reset(f.gpu, a.hCommandList.handle()?, a.hEvent.handle()?),
        after: commit_event_command(f),
    }
    zeCommandListAppendWriteGlobalTimestamp
    | zeCommandListAppendHostFunction
    | zeCommandListAppendSignalExternalSemaphoreExt
    | zeCommandListAppendWaitExternalSemaphoreExt
    | zeRTASBuilderCommandListAppendCopyExt => {
        before: f.state.event_command = signal::before_signal(f.gpu, a.hCommandList.handle()?, a.hSignalEvent.handle()),
        after: commit_event_command(f),
    }
    zeCommandListAppendLaunchMultipleKernelsIndirect => {
        before: f.state.event_command = signal::before_signal(f.gpu, a.hCommandList.handle()?, a.hSignalEvent.handle()),
        success: signal::appended_untimeable(f.gpu, a.hCommandList.handle()?, Views::KERNEL),
        after: commit_event_command(f),
    }
    zeCommandListAppendQueryKernelTimestamps => {
        before: {
            answers::redirect(a, f);
            f.state.event_command = signal::before_signal(f.gpu, a.hCommandList.handle()?, a.hSignalEvent.handle())
        },
        success: answers::note_destinations(a, f),
        after: commit_event_command(f),
    }
}

/// Notes what the command does to its event, if the driver has accepted it.
pub fn commit_event_command(frame: &mut Frame) {
    if let Some(event_command) = frame.state.event_command.take().filter(|_| frame.succeeded()) {
        event_command.commit(frame.gpu);
    }
}
