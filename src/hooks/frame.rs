//! What a hook is, and the state of the hooked call that a thread is in.

use super::spin::Spin;
use crate::clients::callers;
use crate::demand::{ClientSet, Detail};
use crate::driver;
use crate::gpu::append::Appending;
use crate::gpu::execute::Submission;
use crate::gpu::graph::Replaying;
use crate::gpu::signal::EventCommand;
use crate::gpu::{Closing, DeviceQuery, Gpu, ThreadCache};
use crate::os::{self, per_thread};
use crate::pipeline::event::{Call, Origin};
use crate::subscribers::{Domain, Notice, Observed, Subject};
use crate::sycl::{self, TaskKind};
use level_zero_sys::ZE_RESULT_SUCCESS;
use std::cell::{Cell, RefCell};

/// What else a call's times and id are needed for, beside its own record.
#[derive(PartialEq)]
pub enum TimedFor {
    Nothing,
    /// The records of the work that it submits.
    Submission,
    /// The record of a host wait.
    Wait,
    /// The record of an allocation or a free.
    Memory,
    /// Nothing more, but a client may tag it, since it can compile.
    Build,
}

/// What a call means for GPU work. Calls that mean nothing only yield their API record.
pub trait Hook: 'static {
    type Arguments;

    const TIMED_FOR: TimedFor = TimedFor::Nothing;

    /// The callback domain that the call belongs to, and what it is about.
    fn subject(_: &Self::Arguments, _: &Frame) -> Option<(Domain, Subject)> {
        None
    }

    /// What the call appends for a SYCL runtime call around it, whose id it then shares.
    fn task_kind(_: &Self::Arguments) -> Option<TaskKind> {
        None
    }

    /// Whether the call only asks whether work has finished, and does not wait for it.
    fn is_poll(_: &Self::Arguments) -> bool {
        false
    }

    /// Runs before the driver.
    fn before(_: &Self::Arguments, _: &mut Frame) -> Option<()> {
        None
    }

    /// Runs after the driver, and before the call's API record is written.
    fn after(_: &Self::Arguments, _: &mut Frame) -> Option<()> {
        None
    }

    /// Runs after that record, so that no operation is reported ahead of the call that appended it.
    fn last(_: &Self::Arguments, _: &mut Frame) -> Option<()> {
        None
    }
}

/// One call in progress, as its hook sees it.
pub struct Frame<'a> {
    pub gpu: &'static Gpu,
    pub call: &'a mut Call,
    pub state: &'a mut CallState,
    pub cache: &'a mut ThreadCache,
    /// Whether subscribers or observers may want to hear of the call.
    pub announced: bool,
}

impl Frame<'_> {
    #[inline]
    pub fn succeeded(&self) -> bool {
        self.call.result == ZE_RESULT_SUCCESS
    }

    /// The origin of work that starts before the call's own start time is read.
    pub fn origin_now(&self) -> Origin {
        let own = || Origin { appended: os::now(), ..Origin::from(&*self.call) };
        Origin { caller: callers::of(self.call), ..sycl::graph_origin().unwrap_or_else(own) }
    }
}

/// The clients that want no record of a call.
#[inline(always)]
pub fn skippers(is_poll: bool) -> ClientSet {
    if is_poll { Detail::SkipPolls.clients() } else { ClientSet::NONE }
}

/// The hook of a call that only yields its API record.
pub struct RecordOnly;

impl Hook for RecordOnly {
    type Arguments = ();
}

/// What `before` leaves for the later steps.
#[derive(Default)]
pub struct CallState {
    pub append: Appending,
    pub submission: Option<Submission>,
    pub replay: Option<Box<Replaying>>,
    pub event_command: Option<EventCommand>,
    pub query: Option<DeviceQuery>,
    /// How many timestamps the program has room for.
    pub asked_for: u32,
    pub closing: Option<Closing>,
    pub spin: Option<Spin>,
    pub notice: Notice,
    pub observed: Option<Observed>,
}

/// A thread's hooked call. It has at most one, since no call made inside that is hooked.
#[derive(Default)]
pub struct Thread {
    /// What the call reports to. It is set from the start of `enter` to the end of `exit`.
    pub gpu: Cell<Option<&'static Gpu>>,
    /// The clients that record the call.
    pub recorders: Cell<ClientSet>,
    pub announced: Cell<bool>,
    pub call: RefCell<(Call, CallState, ThreadCache)>,
}

per_thread!(static THREAD: Thread);

/// Runs `work` on this thread's state.
#[inline(always)]
pub fn with_thread<R>(work: impl FnOnce(&Thread) -> R) -> R {
    THREAD.with(work)
}

/// Whether a call on this thread comes from the library, or from a callback that it is running.
pub fn is_own_call() -> bool {
    driver::is_muted() || THREAD.with(|thread| thread.gpu.get().is_some())
}
