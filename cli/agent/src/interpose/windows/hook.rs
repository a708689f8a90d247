//! A function of the system's that the agent stands in front of.

use crate::system::find_in;
use std::ffi::CStr;
use std::mem::transmute_copy;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The DLLs that export these functions. The first that has one holds its code. A later one may have
/// a stub for it, which jumps through that DLL's import table, and so through the wrapper.
const HOMES: [&str; 3] = ["kernelbase.dll", "kernel32.dll", "ucrtbase.dll"];

pub struct Hook {
    name: &'static CStr,
    wrapper: *const (),
    /// The function's address in each of the [`HOMES`], or 0.
    addresses: [AtomicUsize; HOMES.len()],
}

// SAFETY: the pointer is to a function.
unsafe impl Sync for Hook {}

impl Hook {
    pub const fn new(name: &'static CStr, wrapper: *const ()) -> Self {
        Self { name, wrapper, addresses: [const { AtomicUsize::new(0) }; HOMES.len()] }
    }

    /// Looks the function up. That must come before any wrapper is in place.
    pub fn resolve(&self) {
        for (home, address) in HOMES.iter().zip(&self.addresses) {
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
