//! The loader's functions, looked up at run time so that old loaders work too.

use crate::*;
use libloading::Library;
use std::ffi::OsStr;

/// The file name under which the system finds the loader.
pub const LOADER_NAME: &str = "libze_loader.so.1";

/// What a function that the loader lacks appears to return.
trait Missing {
    const MISSING: Self;
}
impl Missing for ze_result_t {
    const MISSING: Self = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}
impl Missing for () {
    const MISSING: Self = ();
}
impl Missing for bool {
    const MISSING: Self = false;
}
impl<T> Missing for *mut T {
    const MISSING: Self = std::ptr::null_mut();
}

macro_rules! define_loader {
    ($($name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        /// An open loader. Each function is a field, `None` where this loader lacks it, and a
        /// method of the same name, which then gives `ZE_RESULT_ERROR_UNSUPPORTED_FEATURE`.
        pub struct Loader {
            library: Library,
            $(pub $name: Option<unsafe extern "C" fn($($type),*) -> $result>,)*
        }

        #[allow(clippy::too_many_arguments, clippy::unused_unit)]
        impl Loader {
            /// Opens the loader by file name or path.
            ///
            /// # Safety
            /// The file must be a Level Zero loader.
            pub unsafe fn open(file: impl AsRef<OsStr>) -> Result<Self, libloading::Error> {
                // SAFETY: the caller vouches for the file, and the types come from its headers.
                unsafe {
                    let library = Library::new(file)?;
                    Ok(Self { $($name: find(&library, stringify!($name)),)* library })
                }
            }

            $(
                /// # Safety
                /// As the Level Zero specification says for this function.
                #[inline]
                pub unsafe fn $name(&self, $($parameter: $type),*) -> $result {
                    match self.$name {
                        // SAFETY: the caller's duty.
                        Some(function) => unsafe { function($($parameter),*) },
                        None => Missing::MISSING,
                    }
                }
            )*
        }
    };
}
for_each_function!(define_loader);

impl Loader {
    /// Any other export, such as a `zelTracer*RegisterCallback`.
    ///
    /// # Safety
    /// `F` must be the export's function pointer type, and must not outlive `self`.
    pub unsafe fn export<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller's duty.
        unsafe { find(&self.library, name) }
    }
}

/// # Safety
/// `F` must be the export's function pointer type.
unsafe fn find<F: Copy>(library: &Library, name: &str) -> Option<F> {
    // SAFETY: the caller's duty.
    unsafe { library.get::<F>(name.as_bytes()).ok().map(|symbol| *symbol) }
}
