//! What the agent does when the program starts Level Zero, or a profiler of its own.

use crate::recorder::Recorder;
use crate::session::{self, FORKED, Session};
use crate::{control, fatal, library, system, worker};
use std::cell::Cell;
use std::process;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// Starts tracing, now that the program's attempt to start Level Zero has given this result.
pub fn level_zero_started(result: u32) {
    with_session(|session| {
        if result != 0 {
            if system::has_opencl() {
                let text = "The program has loaded OpenCL, and work through OpenCL is not traced.";
                session.recording.output.explain_if_empty(text);
            }
            session.recording.output.explain_if_empty(&format!(
                "The program could not start Level Zero (error {result:#x}). `pti-trace doctor` \
                 says why."
            ));
        }
        // The caller may be a constructor, whose end the thread that holds the stage is waiting for.
        if result == 0 && !worker::is_started() && session.start() {
            worker::start(session);
            fatal::watch();
            control::subscribe_to_loaded();
        }
    });
    if !session::is_owner() && !session::has_been_stopped() {
        report_forked_child();
    }
}

/// Notes that the program has asked Level Zero for an NPU alone, which starts no tracing.
pub fn npu_sought() {
    with_session(|session| {
        session.recording.output.explain_if_empty(
            "The program looked for an NPU through Level Zero. Work through OpenCL, or on an NPU or \
             the CPU, is not traced.",
        );
    });
}

/// Stops tracing if the program's profiler is about to call this function of another tracer. Says
/// whether the function is of the agent's own.
///
/// Two tracers replace each other's events: ours would time the other's commands in place of the
/// program's, and the other would lose records.
pub fn profiler_starts(function: usize) -> bool {
    let (Some(request), Some(file)) = (session::request(), pti_os::library_at(function)) else {
        return false;
    };
    let is_ours = library::leads_to_ours(file.as_ref(), request);
    if !is_ours {
        with_session(|session| {
            session.recording.stop();
            session.recording.output.warn(&format!(
                "The program started a profiler of its own on {}, and the trace ends there. For \
                 two whole traces, run that profiler on pti-rs, and load only one copy of it.",
                file.display()
            ));
        });
    }
    is_ours
}

/// Runs `work`, and writes out what it has noted. Does nothing inside another such call.
fn with_session(work: impl FnOnce(&'static Session)) {
    thread_local!(static INSIDE: Cell<bool> = const { Cell::new(false) });
    if pti_os::is_shutting_down() || INSIDE.replace(true) {
        return;
    }
    if let Some(session) = Session::get() {
        work(session);
        if !worker::is_started() {
            // There is no thread to do it when the process ends.
            session.recording.mark_end();
        }
        session.recording.output.flush();
    }
    INSIDE.set(false);
}

/// Gives a forked child a capture of its own, which says why it is empty.
fn report_forked_child() {
    static REPORTED_BY: AtomicU32 = AtomicU32::new(0);
    if REPORTED_BY.swap(process::id(), SeqCst) != process::id()
        && let Some(mut recorder) = session::request().and_then(|it| Recorder::create(it))
    {
        recorder.note(FORKED, false);
        recorder.end(0);
    }
}
