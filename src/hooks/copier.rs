//! Receives the commands of a graph or list as the driver visits them. For a copy, each is appended
//! again here, between the same steps as when a program appends it.

use super::argument::{Argument, Array};
use super::arguments::{self, Traced, Visitor};
use super::frame::{CallState, Frame, Hook, RecordOnly};
use super::operations::{ForEachOperation, OperationCall, for_each_operation};
use super::registrar::CallHook;
use crate::driver::{EventHandle, Extensions};
use crate::gpu::copy::{Job, Original};
use crate::gpu::{AppendRequest, Gpu, ThreadCache};
use crate::pipeline::event::{Call, Origin};
use crate::{names, os};
use level_zero_sys::*;
use std::ffi::{c_char, c_void};
use std::ops::ControlFlow::{self, Break, Continue};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// One pass of the driver over the commands of a graph or list.
struct Visit<'a, 'b> {
    gpu: &'static Gpu,
    job: Job<'a, 'b>,
    origin: Origin,
    /// A cache of its own, since the copy's lists would outlast the copy in the thread's.
    cache: ThreadCache,
    /// Whether the original has a command that cannot be appended again.
    has_unknown: bool,
}

impl Visit<'_, '_> {
    /// Leads a command to the copy, and gives its new arrays. A survey ends the command here.
    ///
    /// # Safety
    /// The arrays must be kept for as long as the command's arguments are used.
    unsafe fn redirect(
        &mut self,
        list: &Argument<ze_command_list_handle_t>,
        signal: Option<&Argument<ze_event_handle_t>>,
        inputs: &[Array<ze_event_handle_t>],
    ) -> Option<ControlFlow<(), Vec<Vec<EventHandle>>>> {
        let builder = match &mut self.job {
            Job::Copy(builder) => builder,
            Job::Survey(survey) => {
                let inputs = inputs.iter().flat_map(|array| array.handles());
                let events = inputs.copied().chain(signal.and_then(Argument::handle));
                events.for_each(|event| survey.add_event(event));
                return Some(Break(()));
            }
        };
        list.set_handle(builder.target(list.handle()?)?);
        let rename = |array: &Array<ze_event_handle_t>| {
            let events = array.handles().iter().map(|event| builder.awaited(*event));
            let mut events: Vec<_> = events.collect::<Option<_>>()?;
            // SAFETY: they are as many as before, and the caller keeps them.
            unsafe { array.replace(&mut events) };
            Some(events)
        };
        let arrays = inputs.iter().map(rename).collect::<Option<_>>()?;
        if let Some((signal, event)) = signal.and_then(|signal| Some((signal, signal.handle()?))) {
            signal.set_handle(builder.signal(event)?);
        }
        Some(Continue(arrays))
    }

    fn append_operation<A: OperationCall>(&mut self, arguments: &A) -> Option<ze_result_t> {
        if let Job::Survey(survey) = &mut self.job {
            survey.add_operation(&arguments.request()?)?;
        }
        // SAFETY: the arrays are kept to the end.
        let Continue(_arrays) = unsafe {
            self.redirect(arguments.list(), Some(arguments.signal()), &[arguments.waits()])
        }?
        else {
            return Some(ZE_RESULT_SUCCESS);
        };
        let (gpu, cache, mut append) = (self.gpu, &mut self.cache, CallState::default().append);
        arguments.begin(|command, request| append.begin(gpu, command, request, cache));
        let result = arguments.forward(gpu.driver.loader());
        append.follow_up(arguments.outcome(result), cache);
        // Each has a time of its own, so that they keep their order.
        append.commit(gpu, Origin { appended: os::now(), ..self.origin }, cache);
        if let Some(AppendRequest::Launch { kernel, .. }) = arguments.request() {
            // A visit shows a private clone of the kernel, whose end no hook sees.
            gpu.resources.forget_kernel(kernel);
        }
        Some(result)
    }

    /// Appends a command between the steps of hook `H`, which takes `hooked` as its arguments.
    fn append<H: Hook>(
        &mut self,
        arguments: &impl Traced<Result = ze_result_t>,
        hooked: &H::Arguments,
    ) -> ze_result_t {
        let (call, state) = (&mut Call::default(), &mut CallState::default());
        let frame =
            &mut Frame { gpu: self.gpu, call, state, cache: &mut self.cache, announced: false };
        H::before(hooked, frame);
        frame.call.result = arguments.forward(self.gpu.driver.loader());
        H::after(hooked, frame);
        frame.call.result
    }
}

/// Runs a visitor, and turns its failure or panic into an error code.
///
/// # Safety
/// `user_data` must be the `Visit` that `copier` has passed.
unsafe fn guarded(
    user_data: *mut c_void,
    work: impl FnOnce(&mut Visit) -> Option<ze_result_t>,
) -> ze_result_t {
    // SAFETY: the caller's duty. The driver visits one command at a time.
    let visit = unsafe { &mut *user_data.cast::<Visit>() };
    catch_unwind(AssertUnwindSafe(|| work(visit))).ok().flatten().unwrap_or(ZE_RESULT_ERROR_UNKNOWN)
}

struct OperationVisitor;

impl<A: OperationCall> Visitor<A> for OperationVisitor {
    unsafe fn visit(arguments: &A, user_data: *mut c_void) -> ze_result_t {
        // SAFETY: the caller's duty.
        unsafe { guarded(user_data, |visit| visit.append_operation(arguments)) }
    }
}

struct CommandVisitor;

/// The commands that are no operations: the event that each signals, and those that it reads.
macro_rules! commands {
    ($a:ident; $($($name:ident)|+ => $hook:tt, $signal:expr, $inputs:expr;)*) => {
        $($(impl Visitor<arguments::$name> for CommandVisitor {
            unsafe fn visit($a: &arguments::$name, user_data: *mut c_void) -> ze_result_t {
                let append = |visit: &mut Visit| {
                    let (signal, inputs) = ($signal, $inputs);
                    // SAFETY: the arrays are kept to the end.
                    let Continue(_arrays) = unsafe { visit.redirect(&$a.hCommandList, signal, &inputs) }? else {
                        // A survey cannot follow the kernels of this one call.
                        let has_kernels = arguments::$name::API == arguments::zeCommandListAppendLaunchMultipleKernelsIndirect::API;
                        return (!has_kernels).then_some(ZE_RESULT_SUCCESS);
                    };
                    Some(commands!(@append $hook visit $a $name))
                };
                // SAFETY: the caller's duty.
                unsafe { guarded(user_data, append) }
            }
        })+)*

        fn add_commands(visitors: &mut Visitors) {
            $($(visitors.add::<arguments::$name, CommandVisitor>();)+)*
        }
    };
    (@append hooked $visit:ident $a:ident $name:ident) => { $visit.append::<CallHook<arguments::$name>>($a, $a) };
    (@append unhooked $visit:ident $a:ident $name:ident) => { $visit.append::<RecordOnly>($a, &()) };
}

commands! { a;
    zeCommandListAppendSignalEvent | zeCommandListAppendEventReset => hooked, Some(&a.hEvent), [];
    zeCommandListAppendWaitOnEvents => unhooked, None, [a.events()];
    zeCommandListAppendMemoryPrefetch | zeCommandListAppendMemAdvise => unhooked, None, [];
    zeCommandListAppendQueryKernelTimestamps =>
        hooked, Some(&a.hSignalEvent), [a.events(), a.waits()];
    zeCommandListAppendWriteGlobalTimestamp
    | zeCommandListAppendHostFunction
    | zeCommandListAppendSignalExternalSemaphoreExt
    | zeCommandListAppendWaitExternalSemaphoreExt
    | zeCommandListAppendLaunchMultipleKernelsIndirect =>
        hooked, Some(&a.hSignalEvent), [a.waits()];
}

unsafe extern "C" fn unknown_command(
    _: *const c_char,
    user_data: *mut c_void,
    _: *mut u32,
    _: *mut *mut ze_event_handle_t,
    _: *mut ze_event_handle_t,
) {
    // SAFETY: the driver passes back the `Visit`.
    unsafe { (*user_data.cast::<Visit>()).has_unknown = true }
}

#[derive(Default)]
struct Visitors(Vec<ze_concrete_visitor_ext_desc_t>);

impl Visitors {
    fn add<A: Traced, V: Visitor<A>>(&mut self) {
        self.0.push(ze_concrete_visitor_ext_desc_t {
            stype: ZEX_STRUCTURE_TYPE_CONCRETE_VISITOR_EXT_DESC,
            pNext: std::ptr::null(),
            fname: names::of_call(A::API).as_ptr(),
            callback: A::visitor::<V>(),
        });
    }
}

impl ForEachOperation for Visitors {
    fn visit<A: OperationCall>(&mut self) {
        self.add::<A, OperationVisitor>();
    }
}

/// Gives the function that visits an original. A copy's operations belong to the call in progress.
pub fn copier(frame: &Frame) -> impl Fn(&Extensions, Original, Job) -> bool + use<> {
    let (gpu, origin) = (frame.gpu, frame.origin_now());
    move |extensions, original, job| {
        let mut visitors = Visitors::default();
        for_each_operation(&mut visitors);
        add_commands(&mut visitors);
        let chain = visitors.0.iter_mut().fold(std::ptr::null(), |next, visitor| {
            visitor.pNext = next;
            (&raw const *visitor).cast()
        });
        let mut visit =
            Visit { gpu, job, origin, cache: ThreadCache::default(), has_unknown: false };
        // The driver's own way of appending a command again crashes on some external events.
        let description = ze_visit_ext_desc_t {
            pNext: chain,
            userData: (&raw mut visit).cast(),
            beforeDefaultOpClb: Some(unknown_command),
            ..Default::default()
        };
        // SAFETY: each visitor has its function's type and expects this user data.
        let is_visited = unsafe {
            match original {
                Original::List(list) => extensions.visit_list(list, &description),
                Original::Graph(graph) => extensions.visit_graph(graph, &description),
            }
        };
        is_visited && !visit.has_unknown
    }
}
