//! SYCL, OpenMP and oneCCL, with the real runtimes. Hand-made notifications add the edge cases.

#[cfg(feature = "all-suites")]
mod dpnp;
#[cfg(feature = "all-suites")]
mod emulated;
#[cfg(unix)]
mod itt;
#[cfg(unix)]
mod loading;
mod oneccl;
#[cfg(unix)]
mod ranges;
mod samples;
mod sycl;
mod xpti;

use harness::Case;
use std::env;
use workbench::runtimes::Runtime;

/// A case that finds the SYCL runtime and the XPTI dispatcher.
fn with_sycl_runtime() -> Case {
    with_runtime(Runtime::Sycl)
}

fn with_runtime(runtime: Runtime) -> Case {
    harness::case().prepare(move |command| {
        let path = command.get_envs().find(|(name, _)| *name == "LD_LIBRARY_PATH");
        let before: Vec<_> = env::split_paths(path.and_then(|(_, value)| value).unwrap()).collect();
        let folders = [before, runtime.library_dirs().unwrap()].concat();
        command.env("LD_LIBRARY_PATH", env::join_paths(folders).unwrap());
        command.envs(runtime.variables().unwrap());
    })
}

/// A function of a library that stays loaded.
///
/// # Safety
/// `F` must be its type.
unsafe fn function<F: Copy>(library: impl AsRef<std::ffi::OsStr>, name: &str) -> F {
    // SAFETY: the caller's duty. The libraries are the tests' own, or the runtime's.
    unsafe {
        let library = Box::leak(Box::new(libloading::Library::new(library).unwrap()));
        *library.get::<F>(name.as_bytes()).unwrap()
    }
}
