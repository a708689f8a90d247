//! The two functions that run around each hooked call.

use super::dispatch::HookFunctions;
use super::frame::{Frame, Hook, TimedFor, skippers, with_thread};
use super::{state, thread_end};
use crate::abi::pti_view_kind::PTI_VIEW_DRIVER_API;
use crate::clients::publish::{self, guarded};
use crate::clients::{callers, wake};
use crate::demand::{DRIVER_CALLS, Views};
use crate::pipeline::event::Call;
use crate::subscribers::{Domain, Needs, completions};
use crate::sycl::{self, TaskKind};
use crate::{correlation, driver, loss, os};
use level_zero_sys::{ZE_RESULT_SUCCESS, ze_result_t};
use std::ffi::c_void;

/// The prologue and epilogue of a hook.
pub fn functions<H: Hook>() -> &'static HookFunctions {
    &const { HookFunctions { enter: enter::<H>, exit: exit::<H> } }
}

/// Whether the thread still has its thread-locals, in which a subscriber may keep its state.
#[cold]
fn may_call_subscribers() -> bool {
    thread_end::watch();
    !thread_end::has_begun()
}

/// The prologue.
///
/// # Safety
/// `arguments` must point to `H`'s.
unsafe fn enter<H: Hook>(api: u32, arguments: *const c_void) -> bool {
    let Some(gpu) = state::active_gpu().filter(|_| !driver::is_muted()) else {
        if H::TIMED_FOR == TimedFor::Submission && os::is_shutting_down() {
            publish::loss(Views::DEVICE.clients(), loss::PROCESS_ENDED, 1);
        }
        return false;
    };
    // SAFETY: the caller's duty.
    let arguments = unsafe { &*arguments.cast::<H::Arguments>() };
    with_thread(|thread| {
        if thread.gpu.replace(Some(gpu)).is_some() {
            return false;
        }
        guarded(|| {
            let is_poll = H::is_poll(arguments);
            let recorders = DRIVER_CALLS.clients(api) - skippers(is_poll);
            let announced = Needs::CALLS.is_on() && may_call_subscribers();
            thread.recorders.set(recorders);
            thread.announced.set(announced);
            let (call, state, cache) = &mut *thread.call.borrow_mut();
            *call = Call { api, ..Call::default() };
            if !is_poll {
                state.spin = None;
            }
            let timed = !recorders.is_empty()
                || announced
                || match H::TIMED_FOR {
                    TimedFor::Nothing | TimedFor::Build => false,
                    TimedFor::Submission => true,
                    TimedFor::Wait => {
                        !(Views::SYNCHRONIZATION.clients() - skippers(is_poll)).is_empty()
                    }
                    TimedFor::Memory => Views::MEMORY.is_on(),
                };
            if timed {
                let shared = sycl::share_call_id(|| H::task_kind(arguments), recorders);
                call.correlation = shared.unwrap_or_else(correlation::next_call_id);
                call.thread = correlation::thread_id();
            }
            if H::TIMED_FOR != TimedFor::Nothing && !is_poll {
                callers::tag(call);
            }
            let frame = &mut Frame { gpu, call, state, cache, announced };
            if announced {
                prepare_notice::<H>(arguments, frame);
            }
            H::before(arguments, frame);
            if announced {
                frame.state.notice.enter(frame.call, (&raw const *arguments).cast());
            }
            if timed {
                call.start = os::now();
            }
        });
        true
    })
}

/// The epilogue.
///
/// # Safety
/// `arguments` must point to `H`'s.
unsafe fn exit<H: Hook>(arguments: *const c_void, result: ze_result_t) {
    // SAFETY: the caller's duty.
    let arguments = unsafe { &*arguments.cast::<H::Arguments>() };
    with_thread(|thread| {
        guarded(|| {
            let Some(gpu) = thread.gpu.get() else { return };
            let (call, state, cache) = &mut *thread.call.borrow_mut();
            let recorders = thread.recorders.get() & DRIVER_CALLS.clients(call.api);
            call.result = result;
            let needs_end = matches!(H::TIMED_FOR, TimedFor::Wait | TimedFor::Memory);
            if !recorders.is_empty() || (needs_end && call.start != 0) {
                call.end = os::now();
            }
            let frame = &mut Frame { gpu, call, state, cache, announced: thread.announced.get() };
            H::after(arguments, frame);
            if frame.announced {
                exit_announced((&raw const *arguments).cast(), frame);
            }
            if !recorders.is_empty() {
                publish::api(recorders, PTI_VIEW_DRIVER_API, frame.call);
            }
            if H::TIMED_FOR == TimedFor::Submission
                && Views::LAUNCH_CALLS.is_on()
                && result == ZE_RESULT_SUCCESS
                && H::task_kind(arguments) == Some(TaskKind::Kernel)
            {
                sycl::launch_calls::report_launch(
                    Views::LAUNCH_CALLS.clients() - recorders,
                    frame.call,
                );
            }
            H::last(arguments, frame);
            publish::keep_pace();
            if H::TIMED_FOR == TimedFor::Wait && result == ZE_RESULT_SUCCESS {
                wake::after_wait();
            }
        });
        thread.gpu.set(None);
    });
}

#[cold]
fn prepare_notice<H: Hook>(arguments: &H::Arguments, frame: &mut Frame) {
    frame.state.notice.clear();
    frame.state.notice.domains.push(Domain::API);
    if let Some((domain, subject)) = H::subject(arguments, frame) {
        frame.state.notice.domains.push(domain);
        frame.state.notice.subject = subject;
    }
}

#[cold]
fn exit_announced(arguments: *const c_void, frame: &mut Frame) {
    completions::announce(frame.call.api);
    frame.state.notice.exit(frame.call, arguments);
}
