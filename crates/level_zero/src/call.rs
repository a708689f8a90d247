//! The loader, and what becomes of a call's result.

use level_zero_sys::*;
use std::cell::Cell;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::sync::LazyLock;

/// A timeout that never ends.
pub const FOREVER: u64 = u64::MAX;

/// Calls the loader and gives the result code.
macro_rules! ze {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: descriptions and outputs outlive the call, and the crate's rules cover the handles.
        unsafe { $crate::call::loader().$function($($argument),*) }
    };
}

/// Calls the loader and [`check`]s the result.
macro_rules! ze_ok {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::call::check(stringify!($function), ze!($function($($argument),*)))
    };
}

/// Calls a function whose last parameter is its output, and gives that output.
macro_rules! ze_get {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut output = Default::default();
        ze_ok!($function($($argument,)* &mut output));
        output
    }};
}

/// Makes a description with its type set, and zero in the fields that are not given.
macro_rules! described {
    ($type:ident, $stype:ident $(, $field:ident $(: $value:expr)?)* $(,)?) => {
        $type { stype: $stype, $($field $(: $value)?,)* ..Default::default() }
    };
}

/// The process's loader, opened at the first call, or why it cannot be opened.
pub fn try_loader() -> Result<&'static Loader, &'static libloading::Error> {
    static LOADER: LazyLock<Result<Loader, libloading::Error>> =
        // SAFETY: this is the loader's well-known name.
        LazyLock::new(|| unsafe { Loader::open(LOADER_NAME) });
    LOADER.as_ref()
}

/// The process's loader. It panics if there is none.
pub fn loader() -> &'static Loader {
    try_loader().expect("the Level Zero loader opens")
}

/// The loader's own version, which it knows only once Level Zero has started.
pub fn loader_version() -> Option<String> {
    let mut components = [zel_component_version_t::default(); 16];
    let mut count = 0;
    catch(|| {
        ze_ok!(zelLoaderGetVersions(&mut count, null_mut()));
        count = count.min(components.len());
        ze_ok!(zelLoaderGetVersions(&mut count, components.as_mut_ptr()));
    })
    .ok()?;
    let own = components.iter().find(|component| text(&component.component_name) == "loader")?;
    let zel_version_t { major, minor, patch } = own.component_lib_version;
    Some(format!("{major}.{minor}.{patch}"))
}

/// A call that did not succeed.
#[derive(Debug, thiserror::Error)]
#[error("{function} gave {code:#x}{}", meaning(*code))]
pub struct Refusal {
    pub function: &'static str,
    pub code: ze_result_t,
}

fn meaning(code: ze_result_t) -> &'static str {
    match code {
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
    }
}

thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });

/// Runs `work` up to the first call of this thread that is refused. Other panics pass through.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Refusal> {
    let was_catching = IS_CATCHING.replace(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    outcome.map_err(|payload| *payload.downcast().unwrap_or_else(|other| resume_unwind(other)))
}

/// Returns if `code` is success. Otherwise it unwinds to [`catch`], or panics if there is none.
#[track_caller]
pub fn check(function: &'static str, code: ze_result_t) {
    if code != ZE_RESULT_SUCCESS {
        let refusal = Refusal { function, code };
        if IS_CATCHING.get() { resume_unwind(Box::new(refusal)) } else { panic!("{refusal}") }
    }
}

/// Asks for a status again and again, until it is no longer "not ready".
pub(crate) fn poll(function: &'static str, status: impl Fn() -> ze_result_t) {
    loop {
        match status() {
            ZE_RESULT_NOT_READY => std::thread::sleep(std::time::Duration::from_micros(50)),
            result => return check(function, result),
        }
    }
}

/// Runs a query twice: for the count, then for the items.
pub(crate) fn enumerate<T: Clone>(blank: T, query: impl Fn(*mut u32, *mut T)) -> Vec<T> {
    let mut count = 0;
    query(&mut count, null_mut());
    let mut items = vec![blank; count as usize];
    if count > 0 {
        query(&mut count, items.as_mut_ptr());
    }
    items.truncate(count as usize);
    items
}

/// The characters before the first null.
pub(crate) fn text(characters: &[c_char]) -> String {
    let bytes = characters.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
}
