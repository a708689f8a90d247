//! Defining hooks, and collecting those of one coverage.

use super::arguments::{CALLS, Traced};
use super::dispatch::{self, HookFunctions};
use super::entry;
use super::frame::{Hook, RecordOnly};
use std::marker::PhantomData;

/// The hook of each call, by API id.
pub struct Registrar([Option<&'static HookFunctions>; CALLS]);

impl Registrar {
    pub const EMPTY: Self = Self([None; CALLS]);

    /// Gives a call its hook, in place of any earlier one.
    pub fn register<H: Hook<Arguments: Traced>>(&mut self) {
        self.0[H::Arguments::API as usize] = Some(entry::functions::<H>());
    }

    /// Gives every call the hook that only yields its API record.
    pub fn record_every_call(&mut self) {
        self.0.fill(Some(entry::functions::<RecordOnly>()));
    }

    /// Makes these the only hooks. A call that has a hook before and after is never without one.
    pub fn install(self) {
        for (api, hook) in self.0.into_iter().enumerate() {
            // SAFETY: each hook stands at the id of its arguments, or takes none.
            unsafe { dispatch::set_hook(api, hook) };
        }
    }
}

/// The hook of the call with arguments `A`, as [`hooks!`] defines it.
pub struct CallHook<A>(PhantomData<A>);

/// Defines the hooks of calls, and a function `register` that registers them all.
///
/// `announces` gives the callback domain and subject. `before` and `after` always run, and
/// `success` only if the driver accepted the call. A `?` on a null argument skips the rest: the
/// driver will refuse such a call. `waits_for` defines a host wait, through the `announce::wait`
/// and `waited` of the file that uses it.
macro_rules! hooks {
    ($a:ident, $f:ident; $($($name:ident)|+ => $fteps:tt)*) => {
        $($(hooks!(@one $a $f $name $fteps);)+)*

        pub(super) fn register(registrar: &mut Registrar) {
            $($(registrar.register::<CallHook<arguments::$name>>();)+)*
        }
    };
    (@one $a:ident $f:ident $name:ident { waits_for: $awaited:expr, is_poll: $is_poll:expr, }) => {
        hooks!(@one $a $f $name {
            timed_for: Wait,
            is_poll: $is_poll,
            announces: HOST_WAIT announce::wait($f, $awaited),
            after: waited($f, $awaited, $is_poll),
        });
    };
    (@one $a:ident $f:ident $name:ident {
        $(timed_for: $purpose:ident,)? $(is_poll: $is_poll:expr,)? $(announces: $domain:ident $fubject:expr,)?
        $(before: $before:expr,)? $(success: $fuccess:expr,)? $(after: $after:expr,)?
    }) => {
        #[allow(unused_variables, clippy::unit_arg)]
        impl Hook for CallHook<arguments::$name> {
            type Arguments = arguments::$name;
            $(const TIMED_FOR: super::frame::TimedFor = super::frame::TimedFor::$purpose;)?

            $(fn subject($a: &Self::Arguments, $f: &Frame) -> Option<($crate::subscribers::Domain, $crate::subscribers::Subject)> {
                Some(($crate::subscribers::Domain::$domain, $fubject))
            })?

            $(fn is_poll($a: &Self::Arguments) -> bool {
                $is_poll
            })?

            $(fn before($a: &Self::Arguments, $f: &mut Frame) -> Option<()> {
                Some($before)
            })?

            fn after($a: &Self::Arguments, $f: &mut Frame) -> Option<()> {
                $(if $f.succeeded() {
                    $fuccess;
                })?
                $($after;)?
                None
            }
        }
    };
}

pub(super) use hooks;
