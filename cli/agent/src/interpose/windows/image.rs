//! The imports of a loaded module, as the PE format lays them out.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::SystemServices::*;

/// A program or DLL in memory. Nothing is read outside it, whatever its headers say.
pub struct Image {
    base: usize,
    headers: IMAGE_OPTIONAL_HEADER64,
}

/// One entry of an import table.
pub struct Import<'a> {
    pub library: &'a CStr,
    /// None if it is imported by its number.
    pub name: Option<&'a CStr>,
    pub function: usize,
}

impl Image {
    /// None if it holds no 64-bit code, as some DLLs of .NET and of resources do.
    ///
    /// # Safety
    /// `module` must be a loaded module, and stay so while the result is used.
    pub unsafe fn at(module: *const c_void) -> Option<Self> {
        // SAFETY: the loader has checked the headers.
        let headers = unsafe {
            let offset = (*module.cast::<IMAGE_DOS_HEADER>()).e_lfanew as usize;
            module.byte_add(offset).cast::<IMAGE_NT_HEADERS64>().read_unaligned().OptionalHeader
        };
        (headers.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC)
            .then_some(Self { base: module as usize, headers })
    }

    /// Replaces each import for which `replacement` gives a function.
    pub fn replace_imports(&self, replacement: impl Fn(Import) -> Option<usize>) {
        let Some(table) = self.import_table() else { return };
        for (_, library) in self.array::<IMAGE_IMPORT_DESCRIPTOR>(table) {
            let Some(file) = self.text(library.Name as usize).filter(|_| library.FirstThunk != 0)
            else {
                return;
            };
            // SAFETY: both members of the union are numbers.
            let names = unsafe { library.Anonymous.OriginalFirstThunk } as usize;
            let functions = self.array::<usize>(library.FirstThunk as usize);
            for (index, (slot, function)) in functions.take_while(|it| it.1 != 0).enumerate() {
                // A name follows a hint of two bytes. A number has the top bit set, and so lies outside.
                let name =
                    self.read::<usize>(names + index * size_of::<usize>()).filter(|_| names != 0);
                let name = name.and_then(|hint| self.text(hint.checked_add(2)?));
                if let Some(new) = replacement(Import { library: file, name, function }) {
                    self.write(slot, new);
                }
            }
        }
    }

    fn import_table(&self) -> Option<usize> {
        let directories =
            self.headers.DataDirectory.iter().take(self.headers.NumberOfRvaAndSizes as usize);
        directories.map(|it| it.VirtualAddress as usize).nth(IMAGE_DIRECTORY_ENTRY_IMPORT.into())
    }

    /// The items from an offset on, each with its own offset.
    fn array<T: Copy>(&self, start: usize) -> impl Iterator<Item = (usize, T)> {
        (start..).step_by(size_of::<T>()).map_while(|offset| Some((offset, self.read(offset)?)))
    }

    /// `T` must be plain data.
    fn read<T: Copy>(&self, offset: usize) -> Option<T> {
        let is_inside =
            offset != 0 && offset.checked_add(size_of::<T>())? <= self.headers.SizeOfImage as usize;
        // SAFETY: it lies in the image, where the loader has read it too.
        is_inside.then(|| unsafe { ((self.base + offset) as *const T).read_unaligned() })
    }

    fn text(&self, offset: usize) -> Option<&CStr> {
        self.array::<u8>(offset).find(|&(_, byte)| byte == 0)?;
        // SAFETY: it has a terminator within the image.
        Some(unsafe { CStr::from_ptr((self.base + offset) as *const _) })
    }

    /// Changes a word in one store, since other threads may be calling through it.
    fn write(&self, offset: usize, value: usize) {
        const EXECUTABLE: u32 =
            PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE | PAGE_EXECUTE_WRITECOPY;
        let (slot, size) = ((self.base + offset) as *mut usize, size_of::<usize>());
        let (mut page, mut before) = (MEMORY_BASIC_INFORMATION::default(), 0);
        // SAFETY: the slot is in the image, and is written only while it is writable. Code that shares
        // its page stays executable.
        unsafe {
            VirtualQuery(slot.cast(), &mut page, size_of_val(&page));
            let access = if page.Protect & EXECUTABLE == 0 {
                PAGE_READWRITE
            } else {
                PAGE_EXECUTE_READWRITE
            };
            if slot.is_aligned() && VirtualProtect(slot.cast(), size, access, &mut before) != 0 {
                AtomicUsize::from_ptr(slot).store(value, SeqCst);
                VirtualProtect(slot.cast(), size, before, &mut before);
            }
        }
    }
}

/// Whether a file name is that of a DLL and starts with one of these, in any case.
pub fn is_dll_named(name: &[u8], prefixes: &[&str]) -> bool {
    let is = |part: Option<&[u8]>, text: &str| {
        part.is_some_and(|it| it.eq_ignore_ascii_case(text.as_bytes()))
    };
    is(name.last_chunk::<4>().map(|end| &end[..]), ".dll")
        && prefixes.iter().any(|prefix| is(name.get(..prefix.len()), prefix))
}
