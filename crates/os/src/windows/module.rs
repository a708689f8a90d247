//! Reads the PE modules that are loaded: the program and its DLLs.

use super::wide;
use std::ffi::{CStr, OsString};
use std::ops::Range;
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;
use std::{ptr, slice};
use windows_sys::Win32::Foundation::{FreeLibrary, HMODULE};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::SystemServices::{IMAGE_DOS_HEADER, IMAGE_IMPORT_DESCRIPTOR};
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

    /// Whether it imports from the DLL of this name, at once or on first use.
    pub fn imports(&self, dll: &CStr) -> bool {
        /// The size of an entry of the delayed imports, and the place of its name, in `u32`s.
        const DELAYED: (usize, usize) = (8, 1);
        const AT_ONCE: (usize, usize) = (size_of::<IMAGE_IMPORT_DESCRIPTOR>() / 4, 3);
        let lists_it = |directory: IMAGE_DIRECTORY_ENTRY, (size, name): (usize, usize)| {
            let table = self.headers().OptionalHeader.DataDirectory[usize::from(directory)];
            let table = self.bytes(table.VirtualAddress, table.Size as usize);
            let entries = table.as_chunks::<4>().0.chunks_exact(size);
            let names = entries.map(|entry| u32::from_le_bytes(entry[name]));
            let dll = dll.to_bytes_with_nul();
            names
                .take_while(|at| *at != 0)
                .any(|at| self.bytes(at, dll.len()).eq_ignore_ascii_case(dll))
        };
        lists_it(IMAGE_DIRECTORY_ENTRY_IMPORT, AT_ONCE)
            || lists_it(IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT, DELAYED)
    }

    /// The addresses of its writable sections, in rising order.
    pub fn variables(&self) -> impl Iterator<Item = Range<usize>> {
        let is_writable =
            |it: &&IMAGE_SECTION_HEADER| it.Characteristics & IMAGE_SCN_MEM_WRITE != 0;
        self.sections().iter().filter(is_writable).map(|section| self.range(section))
    }

    fn range(&self, section: &IMAGE_SECTION_HEADER) -> Range<usize> {
        let start = self.0 as usize + section.VirtualAddress as usize;
        // SAFETY: both members of the union are numbers.
        start..start + unsafe { section.Misc.VirtualSize } as usize
    }

    /// Bytes at an offset in the module, or none unless one readable section holds them all.
    fn bytes(&self, offset: u32, length: usize) -> &[u8] {
        let start = self.0 as usize + offset as usize;
        let holds_them = |section: &IMAGE_SECTION_HEADER| {
            let range = self.range(section);
            section.Characteristics & IMAGE_SCN_MEM_READ != 0
                && range.start <= start
                && start + length <= range.end
        };
        match self.sections().iter().any(holds_them) {
            // SAFETY: the section is mapped while the module is loaded.
            true => unsafe { slice::from_raw_parts(start as *const u8, length) },
            false => &[],
        }
    }

    fn headers(&self) -> &IMAGE_NT_HEADERS64 {
        // SAFETY: the system has checked the headers of a module that it loaded.
        unsafe { &*self.0.byte_add((*self.0.cast::<IMAGE_DOS_HEADER>()).e_lfanew as usize).cast() }
    }

    fn sections(&self) -> &[IMAGE_SECTION_HEADER] {
        let headers = self.headers();
        let IMAGE_FILE_HEADER { SizeOfOptionalHeader, NumberOfSections, .. } = headers.FileHeader;
        // SAFETY: as above. The table follows the optional header.
        unsafe {
            let first = (&raw const headers.OptionalHeader).byte_add(SizeOfOptionalHeader.into());
            slice::from_raw_parts(first.cast(), NumberOfSections.into())
        }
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
