//! Which hooks are in place for each purpose.

use super::operations::{ForEachOperation, OperationCall, OperationHook, for_each_operation};
use super::registrar::{CallHook, Registrar};
use super::{arguments, memory, signals, table};

/// Which calls are hooked. Each is a set of calls, with a hook for each.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    Idle(IdleCoverage),
    GpuWork,
    EveryCall,
}

/// What is still followed while no view is on. No launch or wait is hooked for either.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct IdleCoverage {
    /// The making and destroying of graphs and what they refer to, so that they can be copied later,
    /// and of images, whose sizes no query tells.
    pub objects: bool,
    /// The program's queries for the times that are in our events, and who can make them.
    pub times: bool,
}

impl Coverage {
    pub(super) fn sees_work(self) -> bool {
        !matches!(self, Self::Idle(_))
    }

    pub(super) fn sees_objects(self) -> bool {
        !matches!(self, Self::Idle(IdleCoverage { objects: false, .. }))
    }

    /// Whether it serves something of ours on a device, whose end should be noticed.
    pub(super) fn is_busy(self) -> bool {
        !matches!(self, Self::Idle(IdleCoverage { times: false, .. }))
    }

    /// Registers its hooks. A later registration replaces an earlier one.
    fn register(self, registrar: &mut Registrar) {
        macro_rules! watch {
            ($($name:ident)*) => { $(registrar.register::<CallHook<arguments::$name>>();)* };
        }
        match self {
            Self::Idle(IdleCoverage { objects, times }) => {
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
                signals::register(registrar);
                table::register(registrar);
            }
            Self::EveryCall => {
                registrar.record_every_call();
                watch! { zeKernelSetGroupSize }
                memory::register(registrar);
                Self::GpuWork.register(registrar);
            }
        }
    }
}

/// Makes the hooks of a coverage the only ones, or removes all.
pub fn install(coverage: Option<Coverage>) {
    let mut registrar = Registrar::EMPTY;
    if let Some(coverage) = coverage {
        coverage.register(&mut registrar);
    }
    registrar.install();
}

impl ForEachOperation for Registrar {
    fn visit<A: OperationCall>(&mut self) {
        self.register::<OperationHook<A>>();
    }
}
