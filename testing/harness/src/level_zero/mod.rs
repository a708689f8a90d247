//! Short Level Zero programs. Objects are copyable handles that live until `destroy`, so a test can
//! leak them or destroy them in any order. A call that must succeed panics with its name and code.

mod event;
mod gpu;
mod graph;
mod hooked;
mod kernel;
mod list;
mod memory;
mod queue;
mod timestamps;

pub use event::{ANY_LIST, Event, EventKind, EventPool};
pub use gpu::{Context, Device, Engine, Gpu};
pub use graph::{ExecutableGraph, Graph};
pub use kernel::{Kernel, empty_kernel_spirv};
pub use list::{Launch, List};
pub use memory::{Image, Memory};
pub use queue::{Fence, Queue};
pub use timestamps::{Query, written_ticks};

use level_zero_sys::{LOADER_NAME, Loader, ZE_RESULT_SUCCESS, ze_result_t};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// A timeout that never ends.
pub const FOREVER: u64 = u64::MAX;

/// The process's loader, opened at the first call.
pub fn loader() -> &'static Loader {
    static LOADER: LazyLock<Loader> = LazyLock::new(|| {
        // SAFETY: this is the loader's own file name.
        unsafe { Loader::open(LOADER_NAME) }.expect("the Level Zero loader opens")
    });
    &LOADER
}

/// Calls the loader and gives the result code.
#[macro_export]
macro_rules! ze {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        // SAFETY: a test passes handles and pointers as the program it stands for would.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe { $crate::level_zero::loader().$function($($argument),*) }
    }};
}

/// Calls the loader and panics unless the call succeeds.
#[macro_export]
macro_rules! ze_ok {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::level_zero::check(stringify!($function), $crate::ze!($function($($argument),*)))
    };
}

/// Calls a function whose last parameter is its output, and gives that output.
#[macro_export]
macro_rules! ze_get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut output = Default::default();
        $crate::ze_ok!($function($($argument,)* &mut output));
        output
    }};
}

#[track_caller]
pub fn check(function: &str, result: ze_result_t) {
    assert!(result == ZE_RESULT_SUCCESS, "{function} gave the program {result:#x}");
}

/// Defines a handle that threads can share.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident($raw:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name(pub usize);

        impl $name {
            pub fn raw(self) -> $raw {
                self.0 as $raw
            }
        }
    };
}
use handle;

/// Every handle that this module has made, with its kind, oldest first.
static CREATED: Mutex<Vec<(&str, usize)>> = Mutex::new(Vec::new());

/// Only the first objects get names, so that a long run's memory stays flat.
const NAMED_OBJECTS: usize = 1000;

fn register<T>(kind: &'static str, handle: *mut T) -> usize {
    let mut created = CREATED.lock();
    if created.len() < NAMED_OBJECTS {
        created.push((kind, handle as usize));
    }
    handle as usize
}

/// Names that do not vary from run to run, such as `list 2`, by handle value.
pub fn handle_names() -> BTreeMap<usize, String> {
    let mut counts = BTreeMap::<&str, usize>::new();
    let mut names = BTreeMap::new();
    for &(kind, handle) in CREATED.lock().iter() {
        let count = counts.entry(kind).or_default();
        names.insert(handle, format!("{kind} {count}"));
        *count += 1;
    }
    names
}
