//! Which hooks are in place for each purpose.

use super::arguments::{self, Traced};
use super::entry::{Entry, Hook};
use super::operations::{ForEachOperation, Operation, OperationHook, for_each_operation};
use super::route::{self, CALLS};
use super::table::{Watched, register_watched};

/// Which calls are hooked. Each is a set of calls, with a hook for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    Rest(Rest),
    GpuWork,
    EveryCall,
}

/// What is still followed while no view is on. No launch or wait is hooked for either.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rest {
    /// The making and destroying of graphs and what they refer to, so that they can be copied later,
    /// and of images, whose sizes no query tells.
    pub objects: bool,
    /// The program's queries for the times that are in our events, and who can make them.
    pub times: bool,
}

impl Coverage {
    pub(super) fn sees_work(self) -> bool {
        !matches!(self, Self::Rest(_))
    }

    pub(super) fn sees_objects(self) -> bool {
        !matches!(self, Self::Rest(Rest { objects: false, .. }))
    }

    /// Whether it serves something of ours on a device, whose end should be noticed.
    pub(super) fn is_busy(self) -> bool {
        !matches!(self, Self::Rest(Rest { times: false, .. }))
    }

    /// A later registration replaces an earlier one.
    fn register(self, registrar: &mut Registrar) {
        macro_rules! watch {
            ($($name:ident)*) => { $(registrar.register::<Watched<arguments::$name>>();)* };
        }
        match self {
            Self::Rest(Rest { objects, times }) => {
                watch! { zeEventDestroy zeContextDestroy }
                if objects {
                    watch! {
                        zeEventPoolCreate zeEventPoolDestroy zeEventPoolCloseIpcHandle
                        zeEventCreate zeEventCounterBasedCreate
                        zeEventCounterBasedOpenIpcHandle zeEventCounterBasedCloseIpcHandle
                        zeKernelDestroy zeCommandListEndGraphCaptureExt zeGraphInstantiateExt
                        zeGraphDestroyExt zeExecutableGraphDestroyExt
                        zeImageCreate zeImageViewCreateExt zeImageViewCreateExp zeImageDestroy
                    }
                }
                if times {
                    watch! {
                        zeEventQueryKernelTimestamp zeEventQueryTimestampsExp
                        zeEventQueryKernelTimestampsExt zeCommandListAppendQueryKernelTimestamps
                        zeCommandListReset zeCommandListDestroy
                    }
                }
            }
            Self::GpuWork => {
                for_each_operation(registrar);
                register_watched(registrar);
            }
            Self::EveryCall => {
                registrar.0.fill(Some(Entry::of::<Unwatched>()));
                watch! { zeKernelSetGroupSize }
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
