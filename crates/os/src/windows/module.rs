//! The modules that are loaded: the program and its DLLs.

use super::{image::Image, wide};
use std::ffi::{CStr, OsString};
use std::ops::Range;
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr;
use windows_sys::Win32::Foundation::{FreeLibrary, HMODULE};
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// A module, which stays loaded while this lives. Its handle is the address of its headers.
pub struct Module(HMODULE);

impl Module {
    /// The module that holds `address`.
    pub fn at(address: usize) -> Option<Self> {
        Self::find(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, address as _)
    }

    /// The module that has this file name or path.
    pub fn named(name: impl AsRef<std::ffi::OsStr>) -> Option<Self> {
        Self::find(0, wide(name).as_ptr())
    }

    /// Keeps the module that holds `address` loaded until the process ends.
    pub fn pin(address: usize) {
        let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
        std::mem::forget(Self::find(flags, address as _));
    }

    fn find(flags: u32, name_or_address: *const u16) -> Option<Self> {
        let mut handle = ptr::null_mut();
        // SAFETY: the callers' flags say which it is, and a name is terminated.
        let is_found = unsafe { GetModuleHandleExW(flags, name_or_address, &mut handle) } != 0;
        is_found.then(|| Self(handle))
    }

    /// All modules in the order of loading, so the program comes first.
    pub fn all() -> impl Iterator<Item = Self> {
        /// The list cannot be read while another thread is changing it.
        const ATTEMPTS: usize = 100;
        let mut handles: Vec<HMODULE> = vec![ptr::null_mut(); 256];
        for _ in 0..ATTEMPTS {
            let (room, mut needed) = (size_of_val(&*handles) as u32, 0);
            // SAFETY: the array has that much room.
            let is_read = unsafe {
                K32EnumProcessModules(GetCurrentProcess(), handles.as_mut_ptr(), room, &mut needed)
            } != 0;
            if is_read {
                handles.resize(needed as usize / size_of::<HMODULE>(), ptr::null_mut());
                if needed <= room {
                    break;
                }
            }
        }
        handles.into_iter().filter(|it| !it.is_null()).filter_map(|it| Self::at(it as usize))
    }

    pub fn is_program(&self) -> bool {
        // SAFETY: null stands for the program.
        self.0 == unsafe { GetModuleHandleW(ptr::null()) }
    }

    pub fn path(&self) -> PathBuf {
        const LONGEST_PATH: usize = 1 << 15;
        let mut path = Vec::with_capacity(LONGEST_PATH);
        // SAFETY: it writes as many letters as it says, and no more than it has room for.
        unsafe {
            let length = GetModuleFileNameW(self.0, path.as_mut_ptr(), LONGEST_PATH as u32);
            path.set_len(length as usize);
        }
        OsString::from_wide(&path).into()
    }

    /// Whether its file name starts with `prefix`, in either case.
    pub fn has_prefix(&self, prefix: &str) -> bool {
        let path = self.path();
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
    }

    pub fn export(&self, name: &CStr) -> Option<usize> {
        // SAFETY: the module is loaded, and the name is a C string.
        unsafe { GetProcAddress(self.0, name.as_ptr().cast()) }.map(|function| function as usize)
    }

    pub fn address(&self) -> usize {
        self.0 as usize
    }

    pub fn image(&self) -> Option<Image<'_>> {
        // SAFETY: the module stays loaded while it is borrowed.
        unsafe { Image::at(self.0) }
    }

    /// Whether it imports from the DLL of this name, at once or on first use.
    pub fn imports(&self, dll: &CStr) -> bool {
        self.image().is_some_and(|image| image.imports(dll))
    }

    /// The addresses of its writable sections, in rising order.
    pub fn variables(&self) -> impl Iterator<Item = Range<usize>> {
        self.image().into_iter().flat_map(|image| Vec::from_iter(image.variables()))
    }
}

impl From<Module> for libloading::Library {
    fn from(module: Module) -> Self {
        let handle = std::mem::ManuallyDrop::new(module).0;
        // SAFETY: the library takes over our reference.
        unsafe { libloading::os::windows::Library::from_raw(handle as _) }.into()
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: this gives back the reference that `find` took.
        unsafe { FreeLibrary(self.0) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::AtomicUsize;

    #[test]
    fn the_program_has_its_imports_and_variables() {
        static ZEROED: AtomicUsize = AtomicUsize::new(0);
        static FILLED: AtomicUsize = AtomicUsize::new(7);
        let program = Module::all().next().unwrap();
        assert!(program.is_program());
        assert!(program.imports(c"KeRnEl32.dll"));
        assert!(!program.imports(c"kernel32"));
        let is_variable = |address| program.variables().any(|range| range.contains(&address));
        assert!(is_variable(ZEROED.as_ptr() as usize) && is_variable(FILLED.as_ptr() as usize));
        assert!(!is_variable("constant".as_ptr() as usize));
        assert!(Module::all().any(|it| it.has_prefix("NTDLL") && !it.is_program()));
    }
}
