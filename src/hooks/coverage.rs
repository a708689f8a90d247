//! Which hooks are in place for each purpose.

use super::arguments::{self, Traced};
use super::entry::{self, Hook};
use super::operations::{ForEachOperation, Operation, OperationHook, for_each_operation};
use super::table::{Watched, register_watched};
use crate::driver::Tracer;
use level_zero_sys::*;

/// Which calls are hooked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coverage {
    GpuWork,
    EveryCall,
}

pub fn register(tracer: &Tracer, coverage: Coverage) {
    let registrar = &mut Registrar(tracer);
    if coverage == Coverage::EveryCall {
        macro_rules! register_all {
            ($($name:ident $parameters:tt -> $result:ty, $params:ty, $register:ident;)*) => {
                $(registrar.register_as::<arguments::$name, Unwatched>();)*
            };
        }
        for_each_traced_call!(register_all);
        registrar.register::<Watched<arguments::zeKernelSetGroupSize>>();
    }
    // A later registration replaces an earlier one.
    for_each_operation(registrar);
    register_watched(registrar);
}

/// The hook of a call that only yields its API record.
struct Unwatched;

impl Hook for Unwatched {
    type Arguments = ();
}

pub(super) struct Registrar<'a>(&'a Tracer);

impl Registrar<'_> {
    pub(super) fn register<H: Hook<Arguments: Traced>>(&mut self) {
        self.register_as::<H::Arguments, H>();
    }

    /// `H` must take `A`'s arguments, or none.
    fn register_as<A: Traced, H: Hook>(&mut self) {
        let (prologue, epilogue) = entry::callbacks::<A, H>();
        // SAFETY: the name and both callbacks come from the same call's row of the generated table.
        unsafe { self.0.register(A::REGISTER, prologue, epilogue) };
    }
}

impl ForEachOperation for Registrar<'_> {
    fn visit<A: Operation>(&mut self) {
        self.register::<OperationHook<A>>();
    }
}
