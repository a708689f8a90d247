//! A function of the system's that the agent stands in front of.

use crate::system::find_in;
use std::ffi::CStr;
use std::mem::transmute_copy;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub struct Hook {
    name: &'static CStr,
    wrapper: *const (),
    /// The DLLs that export it. The first that does holds its code. A later one may have a stub for
    /// it, which jumps through that DLL's import table, and so through the wrapper.
    homes: &'static [&'static str],
    /// Its address in each of those, or 0.
    addresses: [AtomicUsize; 2],
}

// SAFETY: the pointer is to a function.
unsafe impl Sync for Hook {}

impl Hook {
    pub const fn of_system(name: &'static CStr, wrapper: *const ()) -> Self {
        let homes = &["kernelbase.dll", "kernel32.dll"];
        Self { name, wrapper, homes, addresses: [const { AtomicUsize::new(0) }; 2] }
    }

    pub const fn of_c_runtime(name: &'static CStr, wrapper: *const ()) -> Self {
        Self { homes: &["ucrtbase.dll"], ..Self::of_system(name, wrapper) }
    }

    /// Looks the function up. That must come before any wrapper is in place.
    pub fn resolve(&self) {
        for (home, address) in self.homes.iter().zip(&self.addresses) {
            address.store(find_in(home, self.name).unwrap_or(0), Relaxed);
        }
    }

    /// The wrapper, if `function` is the one that it stands for. Another tool's wrapper is not.
    pub fn wrapper_of(&self, function: usize) -> Option<usize> {
        self.known().any(|address| address == function).then_some(self.wrapper as usize)
    }

    /// The real function.
    ///
    /// # Safety
    /// `F` must be its type, and the caller its wrapper.
    pub unsafe fn real<F>(&self) -> F {
        // SAFETY: the caller's duty. A wrapper is put in place only for a known address.
        unsafe { transmute_copy(&self.known().next().unwrap_unchecked()) }
    }

    fn known(&self) -> impl Iterator<Item = usize> {
        self.addresses.iter().map(|address| address.load(Relaxed)).filter(|&address| address != 0)
    }
}
