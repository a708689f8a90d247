//! Fails each driver call that the library makes, one at a time.

use harness::prelude::*;
use harness::truth;
use std::panic::{AssertUnwindSafe, catch_unwind};

const ERROR: u32 = ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
/// How many of a function's calls are failed in turn, from the first and from the last.
const CALLS_TRIED: u64 = if cfg!(feature = "all-suites") { 60 } else { 6 };

/// A program that takes the library down each of its paths. Most of its objects predate tracing.
struct Program {
    gpu: Gpu,
    kernel: Kernel,
    lists: [List; 2],
    visitable: List,
    graph: ExecutableGraph,
    queue: Queue,
    events: [Event; EventKind::ALL.len()],
    near: Memory,
    far: Memory,
    result: Memory,
}

impl Program {
    fn new() -> Self {
        let gpu = Gpu::open();
        let (kernel, in_order) = (gpu.kernel("Square"), gpu.immediate_list());
        let visitable = gpu.regular_list(ZE_COMMAND_LIST_FLAG_ENABLE_CMD_VISITING);
        Self {
            gpu,
            kernel,
            lists: [in_order, gpu.unordered_immediate_list()],
            visitable: visitable.build(|list| list.launch(kernel)),
            graph: in_order.capture(|| in_order.launch(kernel)).instantiate(),
            queue: gpu.queue(),
            events: EventKind::ALL.map(|kind| gpu.event(kind)),
            near: gpu.device_memory(64),
            far: gpu.on_device(1).device_memory(64),
            result: gpu.host_memory(64),
        }
    }

    /// Runs 18 operations.
    fn run(&self, p: &Probe) {
        let Self { kernel, lists: [in_order, unordered], queue, events, .. } = *self;
        for event in events {
            in_order.signalling(event).launch(kernel);
        }
        in_order.replay(self.graph);
        assert!(p.device().wait_idle());
        events.iter().for_each(|event| event.poll());

        let [filled, copied, ..] = events;
        filled.reset();
        copied.reset();
        unordered.signalling(filled).fill(self.near, &[7]);
        unordered.after(filled).signalling(copied).copy(self.far, self.near);
        let regular = self.gpu.regular_list(ZE_COMMAND_LIST_FLAG_IN_ORDER);
        regular.after(copied).copy(self.result, self.far);
        regular.launch(kernel);
        regular.close();
        queue.run(regular);
        p.device().pause();
        queue.execute(&[regular, self.visitable]);
        p.device().resume();
        assert!(p.device().wait_idle());
        queue.execute(&[regular, self.visitable]);
        self.gpu.device.wait();
        assert_eq!(self.result.read(), [7; 64]);
        regular.destroy();
    }
}

/// The copying of old work has the most calls to fail, and falls back on the default.
fn copying() -> harness::Case {
    case().env("PTIX_COPY_OLD_WORK", "1")
}

/// The driver calls during a run, as notes of the form `name: count`.
fn count_calls(is_traced: bool) -> Vec<(String, u64)> {
    let outcome = copying().ours(|p| {
        let program = Program::new();
        let before = p.device().call_counts();
        if is_traced {
            p.begin();
        }
        program.run(p);
        if is_traced {
            p.disable_all(view::OPERATIONS);
            p.verify(18);
        }
        for (name, count) in p.device().call_counts() {
            p.note(name, count - before.get(name).unwrap_or(&0));
        }
    });
    let notes = outcome.notes.iter().map(|note| note.split_once(": ").unwrap());
    notes.map(|(name, count)| (name.to_owned(), count.parse().unwrap())).collect()
}

/// The program's results stand; each record is true; and what is missing is explained.
fn survive(p: &Probe, function: &str, when: When, is_also_the_programs: bool) {
    p.note("failing", (function, when));
    let program = Program::new();
    p.device().log_ground_truth(true);
    p.device().fail(function, when, ERROR);
    p.set_clock(Some(host::raw_clock));
    buffers::install(**p);
    let started = view::OPERATIONS.iter().all(|&kind| p.enable(kind) == code::SUCCESS);
    assert!(started || !p.last_error().is_empty());

    if let Err(panic) = catch_unwind(AssertUnwindSafe(|| program.run(p))) {
        let own_failure = format!("{function} gave {ERROR:#x}");
        let message: &String = panic.downcast_ref().expect("a refusal has a message");
        assert!(is_also_the_programs && message.starts_with(&own_failure));
        p.device().resume();
        p.device().wait_idle();
    }
    p.disable_all(view::OPERATIONS);
    let (records, commands) = (p.take(), truth::operations(p.device().take_ground_truth()));
    let (records, bound) = (records.operations(), truth::error_bound());
    for record in &records {
        let is_true = commands.iter().any(|command| match (function, when) {
            // With no reading of the device's clock at all, only the duration can be known.
            ("zeDeviceGetGlobalTimestamps", When::Always) => {
                record.end - record.start + bound >= command.end_ns - command.start_ns
            }
            _ => record.start <= command.start_ns + bound && command.end_ns <= record.end + bound,
        });
        assert!(is_true, "{record:?} is none of {commands:?}");
    }
    let (recorded, lost) = (records.len() as u64, p.lost(loss::ALL));
    let ran = commands.len() as u64;
    // A list that could not be looked into counts once for each execution, whatever it holds.
    let is_counted = recorded + lost >= ran || p.lost(loss::BUILT_BEFORE_TRACING) > 0;
    let is_explained = recorded <= ran && (is_counted || !started);
    assert!(is_explained, "{ran} ran, {recorded} were recorded, lost: {:?}", p.losses());
    assert_eq!(p.lost(loss::INTERNAL_ERROR), 0);
}

#[test]
fn each_driver_call_of_the_library_fails_in_turn() {
    let (untraced, mut traced) = (count_calls(false), count_calls(true));
    let of_program =
        |name: &str| untraced.iter().find(|call| call.0 == name).map_or(0, |call| call.1);
    traced.retain(|(name, count)| *count > of_program(name));
    assert!(traced.len() > 20, "the library made only {traced:?}");
    let mut failures = Vec::new();
    for (name, count) in traced {
        let calls = (1..=count).filter(|nth| *nth <= CALLS_TRIED || nth + CALLS_TRIED > count);
        for when in calls.map(When::Nth).chain([When::Always]) {
            let case =
                || copying().may_log().ours(|p| survive(p, &name, when, of_program(&name) > 0));
            if catch_unwind(AssertUnwindSafe(case)).is_err() {
                failures.push(format!("{name} {when:?}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
