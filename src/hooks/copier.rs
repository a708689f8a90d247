//! Fills a twin: the driver visits the original's commands, and appends again all but the
//! operations, which come here to be timed.

use super::arguments::Visitor;
use super::entry::Scope;
use super::operations::{ForEachOperation, Operation, for_each_operation};
use crate::driver::Extensions;
use crate::filter::Views;
use crate::gpu::{Appending, Gpu, Original, Recent, Twin};
use crate::loss::guarded;
use crate::names;
use crate::pipeline::event::Origin;
use level_zero_sys::*;
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

struct Visit<'a> {
    gpu: &'a Gpu,
    twin: &'a Twin,
    origin: Origin,
    /// Not the thread's, where the twin's list would outlast the twin.
    recent: RefCell<Recent>,
}

impl<A: Operation> Visitor<A> for Visit<'_> {
    unsafe fn visit(arguments: &A, user_data: *mut c_void) -> ze_result_t {
        // SAFETY: `copier` passes its `Visit`, which outlives the driver's walk.
        let Visit { gpu, twin, origin, recent } = unsafe { &*user_data.cast::<Visit>() };
        let append_again = || {
            arguments.list().set(twin.list.raw());
            let (append, recent) = (&mut Appending::default(), &mut *recent.borrow_mut());
            arguments
                .begin(|command, request| twin.begin_append(gpu, command, request, append, recent));
            let result = arguments.forward(gpu.driver.loader());
            append.follow_up(arguments.outcome(result), recent);
            append.commit(*origin, recent);
            result
        };
        catch_unwind(AssertUnwindSafe(append_again)).unwrap_or(ZE_RESULT_ERROR_UNKNOWN)
    }
}

unsafe extern "C" fn before_other_command(
    name: *const c_char,
    user_data: *mut c_void,
    _: *mut u32,
    _: *mut *mut ze_event_handle_t,
    _: *mut ze_event_handle_t,
) {
    // SAFETY: the driver names the command, and passes back the `Visit`.
    let (name, visit) = unsafe { (CStr::from_ptr(name), &*user_data.cast::<Visit>()) };
    if name == c"zeCommandListAppendLaunchMultipleKernelsIndirect" {
        guarded(|| visit.twin.copied_untimeable(Views::KERNEL));
    }
}

#[derive(Default)]
struct Visitors(Vec<ze_concrete_visitor_ext_desc_t>);

impl ForEachOperation for Visitors {
    fn visit<A: Operation>(&mut self) {
        self.0.push(ze_concrete_visitor_ext_desc_t {
            stype: ZEX_STRUCTURE_TYPE_CONCRETE_VISITOR_EXT_DESC,
            pNext: std::ptr::null(),
            fname: names::of_call(A::API).as_ptr(),
            callback: A::visitor::<Visit>(),
        });
    }
}

/// The twin's operations count as appended by the call in progress.
pub fn copier(scope: &Scope) -> impl Fn(&Extensions, Original, &Twin) -> bool + use<> {
    let (gpu, origin) = (scope.gpu, scope.origin_now());
    move |extensions, original, twin| {
        let mut visitors = Visitors::default();
        for_each_operation(&mut visitors);
        let chain = visitors.0.iter_mut().fold(std::ptr::null(), |next, visitor| {
            visitor.pNext = next;
            (&raw const *visitor).cast()
        });
        let visit = Visit { gpu, twin, origin, recent: RefCell::default() };
        let description = ze_visit_ext_desc_t {
            pNext: chain,
            userData: (&raw const visit).cast_mut().cast(),
            reappendTargetCmdList: gpu.driver.unwrapped(twin.list).raw(),
            defaultOp: ZE_VISIT_EXT_DEFAULT_OP_REAPPEND,
            beforeDefaultOpClb: Some(before_other_command),
            ..Default::default()
        };
        // SAFETY: each visitor has its function's type and expects this user data.
        unsafe {
            match original {
                Original::List(list) => extensions.visit_list(list, &description),
                Original::Graph(graph) => extensions.visit_graph(graph, &description),
            }
        }
    }
}
