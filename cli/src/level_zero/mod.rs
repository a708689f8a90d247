//! The Level Zero calls that `doctor` and `metrics` make as an ordinary program would. Only a
//! [probe](crate::probe) uses them, so objects live until its process ends unless they are destroyed.

/// Calls the loader, and gives a `Result` that names the function.
macro_rules! ze {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::level_zero::loader().and_then(|loader| {
            // SAFETY: this module passes handles that its types own, and descriptions and outputs
            // that outlive the call. Memory that a command uses is never freed.
            let code = unsafe { loader.$function($($argument),*) };
            $crate::level_zero::check(stringify!($function), code)
        })
    };
}

/// The same for a function whose last parameter is its output.
macro_rules! ze_get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut output = Default::default();
        ze!($function($($argument,)* &mut output)).map(|()| output)
    }};
}

/// Appends a command: the list goes before the arguments, and the events after them.
macro_rules! append {
    ($list:ident, $events:ident, $function:ident($($argument:expr),* $(,)?)) => {{
        let signal = $events.signal.map_or(null_mut(), |event| event.handle);
        let mut wait = $events.wait.map(|event| event.handle);
        let count = u32::from(wait.is_some());
        let waits = wait.as_mut().map_or(null_mut(), std::ptr::from_mut);
        ze!($function($list.handle, $($argument,)* signal, count, waits))
    }};
}

/// A description with its type set, and zero in the fields that are not given.
macro_rules! described {
    ($type:ident, $stype:ident $(, $field:ident $(: $value:expr)?)* $(,)?) => {
        $type { stype: $stype, $($field $(: $value)?,)* ..Default::default() }
    };
}

mod device;
mod event;
mod kernel;
mod list;
mod memory;
mod queue;

pub use device::{Device, Driver, Gpu, loader_version};
pub use event::{Event, EventKind};
pub use kernel::{Kernel, Launch, Module};
pub use list::{Events, List};
pub use memory::{Memory, Place};
pub use queue::{Fence, Queue};

use anyhow::{Result, anyhow};
use level_zero_sys::*;
use std::{ffi::c_char, fmt, ptr::null_mut, sync::LazyLock};

const FOREVER: u64 = u64::MAX;

pub fn loader() -> Result<&'static Loader> {
    static LOADER: LazyLock<Result<Loader, libloading::Error>> =
        // SAFETY: this is the loader's well-known name.
        LazyLock::new(|| unsafe { Loader::open(LOADER_NAME) });
    LOADER.as_ref().map_err(|error| anyhow!("{error}"))
}

/// A call that did not succeed.
#[derive(Debug)]
pub struct Refusal {
    function: &'static str,
    pub code: ze_result_t,
}

/// Something that this loader, driver or device does not have, which is nobody's fault.
#[derive(Debug)]
pub struct Lacks(pub String);

impl std::error::Error for Refusal {}
impl std::error::Error for Lacks {}

impl fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let meaning = match self.code {
            ZE_RESULT_NOT_READY => " (not ready)",
            ZE_RESULT_ERROR_DEVICE_LOST => " (device lost)",
            ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY => " (out of host memory)",
            ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY => " (out of device memory)",
            ZE_RESULT_ERROR_MODULE_BUILD_FAILURE => " (the module did not build)",
            ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS => " (no permission)",
            ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE => " (a dependency is missing)",
            ZE_RESULT_ERROR_UNINITIALIZED => " (uninitialised)",
            ZE_RESULT_ERROR_UNSUPPORTED_FEATURE => " (unsupported)",
            ZE_RESULT_ERROR_INVALID_ARGUMENT => " (invalid argument)",
            ZE_RESULT_ERROR_INVALID_ENUMERATION => " (invalid flag or enumerator)",
            ZE_RESULT_ERROR_UNKNOWN => " (unknown error)",
            _ => "",
        };
        write!(formatter, "{} gave {:#x}{meaning}", self.function, self.code)
    }
}

impl fmt::Display for Lacks {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// Fails with [`Lacks`] unless the thing is there.
pub fn require(is_there: bool, otherwise: &str) -> Result<()> {
    if is_there { Ok(()) } else { Err(Lacks(otherwise.into()).into()) }
}

fn check(function: &'static str, code: ze_result_t) -> Result<()> {
    if code == ZE_RESULT_SUCCESS { Ok(()) } else { Err(Refusal { function, code }.into()) }
}

fn code_of(error: &anyhow::Error) -> Option<ze_result_t> {
    error.downcast_ref::<Refusal>().map(|refusal| refusal.code)
}

/// For the first call of a feature that a loader or driver need not have. Old loaders answer
/// "uninitialised" for a function that the driver lacks.
fn optional<T>(result: Result<T>) -> Result<T> {
    result.map_err(|error| match code_of(&error) {
        Some(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE | ZE_RESULT_ERROR_UNINITIALIZED) => {
            Lacks(format!("this loader or driver lacks it: {error}")).into()
        }
        _ => error,
    })
}

/// For a status query.
fn is_ready(result: Result<()>) -> Result<bool> {
    match result {
        Err(error) if code_of(&error) == Some(ZE_RESULT_NOT_READY) => Ok(false),
        other => other.map(|()| true),
    }
}

/// Asks for the count, then for the items.
fn enumerate<T: Clone>(blank: T, ask: impl Fn(*mut u32, *mut T) -> Result<()>) -> Result<Vec<T>> {
    let mut count = 0;
    ask(&mut count, null_mut())?;
    let mut items = vec![blank; count as usize];
    if count > 0 {
        ask(&mut count, items.as_mut_ptr())?;
    }
    items.truncate(count as usize);
    Ok(items)
}

fn text(characters: &[c_char]) -> String {
    let bytes = characters.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}
