//! Handles that threads can share.

use std::sync::OnceLock;

/// Defines the two views of the `handle` field: for a raw call, and as the number in a record.
macro_rules! handle_views {
    ($name:ident($raw:ty)) => {
        impl $name {
            pub fn raw(self) -> $raw {
                self.handle as $raw
            }

            pub fn handle(self) -> usize {
                self.handle
            }
        }
    };
}

/// Defines an object that is nothing but its handle.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name {
            handle: usize,
        }

        handle_views!($name($raw));

        impl $name {
            /// Adopts a handle that a raw call has made.
            ///
            /// # Safety
            /// The handle must be of this type, and the program must keep [the rules](crate).
            pub unsafe fn from_raw(raw: $raw) -> Self {
                Self::new(raw)
            }

            pub(crate) fn new(raw: $raw) -> Self {
                Self { handle: raw as usize }
            }
        }
    };
}

static OBSERVER: OnceLock<fn(&'static str, usize)> = OnceLock::new();

/// Has `observer` told the kind and the handle of each new context, list, queue, fence, event and
/// event pool. Only the first observer counts.
pub fn observe_creations(observer: fn(&'static str, usize)) {
    OBSERVER.get_or_init(|| observer);
}

/// Tells the observer of a new handle, and gives it back.
pub(crate) fn created<T>(kind: &'static str, handle: *mut T) -> *mut T {
    if let Some(observer) = OBSERVER.get() {
        observer(kind, handle as usize);
    }
    handle
}
