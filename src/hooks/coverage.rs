//! Which hooks are in place for each purpose.

use super::arguments::{self, Traced};
use super::entry::{Entry, Hook};
use super::operations::{ForEachOperation, Operation, OperationHook, for_each_operation};
use super::route::{self, CALLS};
use super::table::{Watched, register_watched};

/// Which calls are hooked. Each is a set of calls, with a hook for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    /// Enough to answer for the times in our events, and to see who can ask for them.
    TimestampQueries,
    GpuWork,
    EveryCall,
}

impl Coverage {
    /// A later registration replaces an earlier one.
    fn register(self, registrar: &mut Registrar) {
        match self {
            Self::TimestampQueries => {
                registrar.register::<Watched<arguments::zeEventQueryKernelTimestamp>>();
                registrar.register::<Watched<arguments::zeEventQueryTimestampsExp>>();
                registrar.register::<Watched<arguments::zeEventQueryKernelTimestampsExt>>();
                registrar
                    .register::<Watched<arguments::zeCommandListAppendQueryKernelTimestamps>>();
                registrar.register::<Watched<arguments::zeEventDestroy>>();
                registrar.register::<Watched<arguments::zeCommandListReset>>();
                registrar.register::<Watched<arguments::zeCommandListDestroy>>();
                registrar.register::<Watched<arguments::zeContextDestroy>>();
            }
            Self::GpuWork => {
                for_each_operation(registrar);
                register_watched(registrar);
            }
            Self::EveryCall => {
                registrar.0.fill(Some(Entry::of::<Unwatched>()));
                registrar.register::<Watched<arguments::zeKernelSetGroupSize>>();
                Self::GpuWork.register(registrar);
            }
        }
    }
}

/// Makes these the only hooks. A call that has a hook before and after is never without one.
pub fn install(coverage: Option<Coverage>) {
    let mut registrar = Registrar([None; CALLS]);
    if let Some(coverage) = coverage {
        coverage.register(&mut registrar);
    }
    registrar.0.into_iter().enumerate().for_each(|(api, hook)| route::set_hook(api, hook));
}

/// The hook of a call that only yields its API record.
pub(super) struct Unwatched;

impl Hook for Unwatched {
    type Arguments = ();
}

/// The hook of each call, by API id.
pub(super) struct Registrar([Option<&'static Entry>; CALLS]);

impl Registrar {
    pub(super) fn register<H: Hook<Arguments: Traced>>(&mut self) {
        self.0[H::Arguments::API as usize] = Some(Entry::of::<H>());
    }
}

impl ForEachOperation for Registrar {
    fn visit<A: Operation>(&mut self) {
        self.register::<OperationHook<A>>();
    }
}
