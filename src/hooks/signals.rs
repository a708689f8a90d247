//! The hooks of commands that yield no record, but signal, reset or read the program's events.

use super::frame::{Frame, Hook};
use super::registrar::{CallHook, Registrar, hooks};
use super::{answers, arguments};
use crate::demand::Views;
use crate::gpu::signal;

hooks! { a, f;
    zeCommandListAppendSignalEvent => {
        before: f.state.touch = signal::before_signal(f.gpu, a.hCommandList.handle()?, a.hEvent.handle()),
        after: touched(f),
    }
    zeCommandListAppendEventReset => {
        before: f.state.touch = signal::before_reset(f.gpu, a.hCommandList.handle()?, a.hEvent.handle()?),
        after: touched(f),
    }
    zeCommandListAppendWriteGlobalTimestamp
    | zeCommandListAppendHostFunction
    | zeCommandListAppendSignalExternalSemaphoreExt
    | zeCommandListAppendWaitExternalSemaphoreExt
    | zeRTASBuilderCommandListAppendCopyExt => {
        before: f.state.touch = signal::before_signal(f.gpu, a.hCommandList.handle()?, a.hSignalEvent.handle()),
        after: touched(f),
    }
    zeCommandListAppendLaunchMultipleKernelsIndirect => {
        before: f.state.touch = signal::before_signal(f.gpu, a.hCommandList.handle()?, a.hSignalEvent.handle()),
        success: signal::appended_untimeable(f.gpu, a.hCommandList.handle()?, Views::KERNEL),
        after: touched(f),
    }
    zeCommandListAppendQueryKernelTimestamps => {
        before: {
            answers::redirect(a, f);
            f.state.touch = signal::before_signal(f.gpu, a.hCommandList.handle()?, a.hSignalEvent.handle())
        },
        after: touched(f),
    }
}

/// Notes what the command does to its event, if the driver has accepted it.
pub fn touched(frame: &mut Frame) {
    if let Some(touch) = frame.state.touch.take().filter(|_| frame.succeeded()) {
        touch.commit(frame.gpu);
    }
}
