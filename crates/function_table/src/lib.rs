//! The functions of a C library that is opened at run time, so that an older release, which lacks
//! some of them, works too.

use std::ffi::OsStr;
use std::mem::ManuallyDrop;
use std::ptr;

pub use libloading::Error;

/// What a function of `Table` appears to return when the library lacks it.
pub trait Missing<Table> {
    const MISSING: Self;
}
impl<Table> Missing<Table> for () {
    const MISSING: Self = ();
}
impl<Table> Missing<Table> for bool {
    const MISSING: Self = false;
}
impl<Table, T> Missing<Table> for *const T {
    const MISSING: Self = ptr::null();
}
impl<Table, T> Missing<Table> for *mut T {
    const MISSING: Self = ptr::null_mut();
}

/// An open library. It is never closed, so a pointer to one of its functions stays valid.
pub struct Library(ManuallyDrop<libloading::Library>);

impl Library {
    /// Opens a library by file name or path.
    ///
    /// # Safety
    /// The library's constructors must be safe to run.
    pub unsafe fn open(file: impl AsRef<OsStr>) -> Result<Self, Error> {
        // SAFETY: the caller's duty.
        unsafe { libloading::Library::new(file) }.map(|library| Self(ManuallyDrop::new(library)))
    }

    /// Looks up an export.
    ///
    /// # Safety
    /// `F` must be the export's pointer type.
    pub unsafe fn export<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: the caller's duty.
        unsafe { self.0.get::<F>(name.as_bytes()) }.ok().map(|symbol| *symbol)
    }
}

/// Defines the table of a library's functions: `pub struct Table = for_each_function;`
///
/// `for_each_function` is a macro that passes the macro named to it a list of
/// `name(parameter: Type, ..) -> Result;`. Each result type must implement [`Missing`].
#[macro_export]
macro_rules! define {
    ($(#[$doc:meta])* pub struct $table:ident = $for_each_function:ident;) => {
        $crate::define!(@list ($) $(#[$doc])* $table $for_each_function);
    };
    // `$d` is a dollar sign, which the inner macro needs for its own repetition.
    (@list ($d:tt) $(#[$doc:meta])* $table:ident $for_each_function:ident) => {
        macro_rules! define_from_list {
            ($d($d list:tt)*) => { $crate::define!(@table $(#[$doc])* $table $d($d list)*); };
        }
        $for_each_function!(define_from_list);
    };
    (
        @table $(#[$doc:meta])* $table:ident
        $($name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*
    ) => {
        $(#[$doc])*
        ///
        /// Each function is a field, `None` where the library lacks it, and a method of the same name.
        pub struct $table {
            library: $crate::Library,
            $(pub $name: Option<unsafe extern "C" fn($($type),*) -> $result>,)*
        }

        #[allow(clippy::too_many_arguments, clippy::unused_unit)]
        impl $table {
            /// Opens the library by file name or path, for the rest of the process's life.
            ///
            /// # Safety
            /// The file must be the library that this type describes, and be safe to load now.
            pub unsafe fn open(file: impl AsRef<std::ffi::OsStr>) -> Result<Self, $crate::Error> {
                // SAFETY: the caller vouches for the file, and the types are those of its headers.
                unsafe {
                    let library = $crate::Library::open(file)?;
                    Ok(Self { $($name: library.export(stringify!($name)),)* library })
                }
            }

            /// Looks up an export that is not in the list.
            ///
            /// # Safety
            /// `F` must be the export's pointer type.
            pub unsafe fn export<F: Copy>(&self, name: &str) -> Option<F> {
                // SAFETY: the caller's duty.
                unsafe { self.library.export(name) }
            }

            $(
                /// # Safety
                /// As the library's specification says for this function.
                #[inline]
                pub unsafe fn $name(&self, $($parameter: $type),*) -> $result {
                    match self.$name {
                        // SAFETY: the caller's duty.
                        Some(function) => unsafe { function($($parameter),*) },
                        None => <$result as $crate::Missing<Self>>::MISSING,
                    }
                }
            )*
        }
    };
}
