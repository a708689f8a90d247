//! The time that the host spent in calls, in which no moment of a thread counts twice.

use super::distribution::Distribution;
use super::work::Traffic;
use crate::report::trace::NameId;
use pti_capture::CallKind;
use rustc_hash::FxHashMap;

/// What a call can keep a device waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Compile,
    Allocate,
    Free,
    Wait,
    Collective,
    Other,
}

/// How the names of Level Zero's and the Unified Runtime's functions begin.
const ROLES: [(Role, &[&str]); 4] = [
    (
        Role::Compile,
        &[
            "zeModuleCreate",
            "zeModuleDynamicLink",
            "zeKernelCreate",
            "urProgramCreate",
            "urProgramBuild",
            "urProgramCompile",
            "urProgramLink",
            "urKernelCreate",
        ],
    ),
    (
        Role::Allocate,
        &[
            "zeMemAlloc",
            "zePhysicalMemCreate",
            "zeVirtualMemMap",
            "zeImageCreate",
            "zeContextMakeMemoryResident",
            "urUSMDeviceAlloc",
            "urUSMHostAlloc",
            "urUSMSharedAlloc",
            "urMemBufferCreate",
        ],
    ),
    (
        Role::Free,
        &["zeMemFree", "zePhysicalMemDestroy", "zeVirtualMemUnmap", "zeImageDestroy", "urUSMFree"],
    ),
    (
        Role::Wait,
        &[
            "zeEventHostSynchronize",
            "zeFenceHostSynchronize",
            "zeCommandListHostSynchronize",
            "zeCommandQueueSynchronize",
            "zeDeviceSynchronize",
            "urEventWait",
            "urQueueFinish",
        ],
    ),
];

impl Role {
    /// The role of a function, for a call whose kind does not tell.
    pub(super) fn of(function: &str) -> Self {
        let mut roles = ROLES.iter();
        let found = roles.find(|(_, starts)| starts.iter().any(|it| function.starts_with(it)));
        found.map_or(Self::Other, |found| found.0)
    }
}

/// A place in the trace's processes, and a thread's id.
pub type Thread = (usize, u32);

#[derive(Default)]
pub struct Calls {
    /// How many records of calls were selected.
    pub count: u64,
    /// The calls that do work. Each time is without the calls and waits inside.
    pub functions: FxHashMap<(CallKind, NameId), Distribution>,
    /// The outermost waits, whole.
    pub waits: FxHashMap<(Thread, NameId), Distribution>,
    /// The collectives of each process, whole.
    pub collectives: FxHashMap<(usize, NameId), Traffic>,
    /// When each process began each of its collectives, in order.
    pub arrivals: FxHashMap<usize, Vec<u64>>,
    /// For each thread, its launches and its records of waits, selected or not.
    pub(super) habits: FxHashMap<Thread, (u64, u64)>,
    /// The calls that each thread is in, the outermost first.
    open: FxHashMap<Thread, Vec<Open>>,
}

/// A function, as one thread calls it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Function {
    pub thread: Thread,
    pub kind: CallKind,
    pub name: NameId,
    pub role: Role,
}

struct Open {
    function: Function,
    end: u64,
    own: u64,
}

impl Calls {
    /// Whether a thread launches about as often as it waits. A runtime's helper waits for nearly
    /// every kernel, and launches only the few commands that the runtime had put off.
    pub fn is_launcher(&self, thread: Thread) -> bool {
        self.habits
            .get(&thread)
            .is_some_and(|&(launches, waits)| launches > 0 && launches * 4 >= waits)
    }

    /// Takes the calls in the order of their start, and of those that start together the longest.
    pub(super) fn enter(&mut self, function: Function, start: u64, end: u64) {
        if function.role == Role::Collective {
            self.arrivals.entry(function.thread.0).or_default().push(start);
        }
        let open = self.open.entry(function.thread).or_default();
        while let Some(mut outer) = open.pop_if(|outer| outer.end < end || outer.end <= start) {
            outer.own = outer.own.saturating_sub(outer.end.saturating_sub(start));
            close(&mut self.functions, outer);
        }
        if let Some(outer) = open.last_mut() {
            if outer.function.role == Role::Wait {
                return;
            }
            outer.own = outer.own.saturating_sub(end - start);
        }
        if function.role == Role::Wait {
            self.waits.entry((function.thread, function.name)).or_default().add(end - start);
        }
        open.push(Open { function, end, own: end - start });
    }

    pub(super) fn finish(&mut self) {
        self.open.drain().flat_map(|it| it.1).for_each(|call| close(&mut self.functions, call));
    }
}

fn close(functions: &mut FxHashMap<(CallKind, NameId), Distribution>, call: Open) {
    let Function { kind, name, role, .. } = call.function;
    if !matches!(role, Role::Wait | Role::Collective) {
        functions.entry((kind, name)).or_default().add(call.own);
    }
}
