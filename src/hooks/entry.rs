//! The two functions that run around each hooked call.

use super::{switch, thread_end};
use crate::abi::pti_view_kind::PTI_VIEW_DRIVER_API;
use crate::clients::publish::{self, guarded};
use crate::clients::wake;
use crate::correlation;
use crate::demand::{ClientSet, DRIVER_CALLS, Views};
use crate::driver;
use crate::gpu::append::Appending;
use crate::gpu::execute::Submission;
use crate::gpu::graph::Replaying;
use crate::gpu::signal::Touch;
use crate::gpu::{Closing, DeviceQuery, Gpu, ThreadCache};
use crate::os::{self, per_thread};
use crate::pipeline::event::{Call, Origin};
use crate::subscribers::{Domain, Needs, Notice, Observed, Subject, completions};
use crate::sycl::{self, Part};
use level_zero_sys::{ZE_RESULT_SUCCESS, ze_result_t};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;

/// What else a call's times and id are needed for, beside its own record.
#[derive(PartialEq)]
pub enum TimedFor {
    Nothing,
    /// The records of the work that it submits.
    Submission,
    /// The record of a host wait.
    Wait,
}

/// What a call means for GPU work. Calls that mean nothing only yield their API record.
pub trait Hook: 'static {
    type Arguments;

    const TIMED_FOR: TimedFor = TimedFor::Nothing;

    /// For subscribers: the domain that the call belongs to, and what it is about.
    fn subject(_: &Self::Arguments, _: &Scope) -> Option<(Domain, Subject)> {
        None
    }

    /// What the call appends for a SYCL runtime call around it, whose id it then shares.
    fn part(_: &Self::Arguments) -> Option<Part> {
        None
    }

    fn before(_: &Self::Arguments, _: &mut Scope) -> Option<()> {
        None
    }

    /// Comes before the call's API record.
    fn after(_: &Self::Arguments, _: &mut Scope) -> Option<()> {
        None
    }

    /// Comes after it, so that an operation cannot be reported ahead of the call that appended it.
    fn last(_: &Self::Arguments, _: &mut Scope) -> Option<()> {
        None
    }
}

/// One call in progress.
pub struct Scope<'a> {
    pub gpu: &'static Gpu,
    pub call: &'a mut Call,
    pub carried: &'a mut Carried,
    pub cache: &'a mut ThreadCache,
    /// Subscribers or observers may want to hear of the call.
    pub announced: bool,
}

impl Scope<'_> {
    #[inline]
    pub fn succeeded(&self) -> bool {
        self.call.result == ZE_RESULT_SUCCESS
    }

    /// For work that starts before the call's own start time is read.
    pub fn origin_now(&self) -> Origin {
        sycl::graph_origin()
            .unwrap_or_else(|| Origin { appended: os::now(), ..Origin::from(&*self.call) })
    }
}

/// What `before` leaves for the later steps.
#[derive(Default)]
pub struct Carried {
    pub append: Appending,
    pub submission: Option<Submission>,
    pub replay: Option<Box<Replaying>>,
    pub touch: Option<Touch>,
    pub query: Option<DeviceQuery>,
    /// How many timestamps the program has room for.
    pub asked_for: u32,
    pub closing: Option<Closing>,
    pub notice: Notice,
    pub observed: Option<Observed>,
}

/// No call made inside a hooked one is hooked, so a thread has at most one in progress.
#[derive(Default)]
struct Thread {
    /// Set from the start of `enter` to the end of `exit`.
    gpu: Cell<Option<&'static Gpu>>,
    /// The clients that record the call.
    recorders: Cell<ClientSet>,
    announced: Cell<bool>,
    call: RefCell<(Call, Carried, ThreadCache)>,
}

per_thread!(static THREAD: Thread);

/// The two steps of one hook, which take a pointer to its arguments.
pub struct Entry {
    /// Says whether the hook takes the call. If so, `exit` must follow on this thread.
    pub enter: unsafe fn(u32, *const c_void) -> bool,
    pub exit: unsafe fn(*const c_void, ze_result_t),
}

impl Entry {
    pub fn of<H: Hook>() -> &'static Self {
        &const { Self { enter: enter::<H>, exit: exit::<H> } }
    }
}

/// Whether a call on this thread comes from the library, or from a callback that it is running.
pub fn is_own_call() -> bool {
    driver::is_muted() || THREAD.with(|thread| thread.gpu.get().is_some())
}

/// A subscriber's state may be gone once the thread's thread-locals are.
#[cold]
fn may_call_subscribers() -> bool {
    thread_end::watch();
    !thread_end::has_begun()
}

/// # Safety
/// `arguments` must point to `H`'s.
unsafe fn enter<H: Hook>(api: u32, arguments: *const c_void) -> bool {
    let Some(gpu) = switch::listener().filter(|_| !driver::is_muted()) else { return false };
    // SAFETY: the caller's duty.
    let arguments = unsafe { &*arguments.cast::<H::Arguments>() };
    THREAD.with(|thread| {
        if thread.gpu.replace(Some(gpu)).is_some() {
            return false;
        }
        guarded(|| {
            let recorders = DRIVER_CALLS.clients(api);
            let announced = Needs::CALLS.is_on() && may_call_subscribers();
            thread.recorders.set(recorders);
            thread.announced.set(announced);
            let (call, carried, cache) = &mut *thread.call.borrow_mut();
            *call = Call { api, ..Call::default() };
            let timed = !recorders.is_empty()
                || announced
                || match H::TIMED_FOR {
                    TimedFor::Nothing => false,
                    TimedFor::Submission => true,
                    TimedFor::Wait => Views::SYNCHRONIZATION.is_on(),
                };
            if timed {
                let shared = sycl::share_call_id(|| H::part(arguments), recorders);
                call.correlation = shared.unwrap_or_else(correlation::next_call_id);
                call.thread = correlation::thread_id();
            }
            let scope = &mut Scope { gpu, call, carried, cache, announced };
            if announced {
                prepare_notice::<H>(arguments, scope);
            }
            H::before(arguments, scope);
            if announced {
                scope.carried.notice.enter(scope.call, (&raw const *arguments).cast());
            }
            if timed {
                call.start = os::now();
            }
        });
        true
    })
}

/// # Safety
/// `arguments` must point to `H`'s.
unsafe fn exit<H: Hook>(arguments: *const c_void, result: ze_result_t) {
    // SAFETY: the caller's duty.
    let arguments = unsafe { &*arguments.cast::<H::Arguments>() };
    THREAD.with(|thread| {
        guarded(|| {
            let Some(gpu) = thread.gpu.get() else { return };
            let (call, carried, cache) = &mut *thread.call.borrow_mut();
            let recorders = thread.recorders.get() & DRIVER_CALLS.clients(call.api);
            call.result = result;
            if !recorders.is_empty() || (H::TIMED_FOR == TimedFor::Wait && call.start != 0) {
                call.end = os::now();
            }
            let scope = &mut Scope { gpu, call, carried, cache, announced: thread.announced.get() };
            H::after(arguments, scope);
            if scope.announced {
                exit_announced((&raw const *arguments).cast(), scope);
            }
            if !recorders.is_empty() {
                publish::api(recorders, PTI_VIEW_DRIVER_API, scope.call);
            }
            if H::TIMED_FOR == TimedFor::Submission
                && Views::LAUNCH_CALLS.is_on()
                && result == ZE_RESULT_SUCCESS
                && H::part(arguments) == Some(Part::Kernel)
            {
                sycl::launch_calls::report_launch(
                    Views::LAUNCH_CALLS.clients() - recorders,
                    scope.call,
                );
            }
            H::last(arguments, scope);
            publish::keep_pace();
            if H::TIMED_FOR == TimedFor::Wait && result == ZE_RESULT_SUCCESS {
                wake::after_wait();
            }
        });
        thread.gpu.set(None);
    });
}

#[cold]
fn prepare_notice<H: Hook>(arguments: &H::Arguments, scope: &mut Scope) {
    scope.carried.notice.clear();
    scope.carried.notice.domains.push(Domain::API);
    if let Some((domain, subject)) = H::subject(arguments, scope) {
        scope.carried.notice.domains.push(domain);
        scope.carried.notice.subject = subject;
    }
}

#[cold]
fn exit_announced(arguments: *const c_void, scope: &mut Scope) {
    completions::announce(scope.call.api);
    scope.carried.notice.exit(scope.call, arguments);
}
