//! The sections and imports of a loaded module, as the PE format lays them out.

use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::SystemServices::*;

/// A program or DLL in memory. Nothing is read outside its readable sections, whatever its headers say.
pub struct Image<'a> {
    base: usize,
    headers: IMAGE_OPTIONAL_HEADER64,
    sections: &'a [IMAGE_SECTION_HEADER],
}

/// One entry of an import table.
pub struct Import<'a> {
    pub library: &'a CStr,
    /// None if it is imported by its number.
    pub name: Option<&'a CStr>,
    pub function: usize,
}

/// The same as the image holds it.
struct Slot<'a> {
    library: &'a CStr,
    offset: usize,
    /// What names the function, if the image keeps that.
    look_up: Option<usize>,
    function: usize,
}

impl Image<'_> {
    /// None if it holds no 64-bit code, as some DLLs of .NET and of resources do.
    ///
    /// # Safety
    /// `module` must be a loaded module, and stay so while the result is used.
    pub unsafe fn at(module: *const c_void) -> Option<Self> {
        // SAFETY: the loader has checked the headers. The sections follow the optional one.
        unsafe {
            let offset = (*module.cast::<IMAGE_DOS_HEADER>()).e_lfanew as usize;
            let all = module.byte_add(offset).cast::<IMAGE_NT_HEADERS64>();
            let IMAGE_NT_HEADERS64 { FileHeader: file, OptionalHeader: headers, .. } =
                all.read_unaligned();
            let first =
                (&raw const (*all).OptionalHeader).byte_add(file.SizeOfOptionalHeader.into());
            let first = first.cast::<IMAGE_SECTION_HEADER>();
            (headers.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC && first.is_aligned()).then(|| {
                let sections = slice::from_raw_parts(first, file.NumberOfSections.into());
                Self { base: module as usize, headers, sections }
            })
        }
    }

    /// Whether it imports from the DLL of this name, at once or on first use.
    pub fn imports(&self, dll: &CStr) -> bool {
        // An entry of the delayed imports has the name in its second word.
        let delayed = self.array::<[u32; 8]>(self.directory(IMAGE_DIRECTORY_ENTRY_DELAY_IMPORT));
        let delayed = delayed.map_while(|(_, entry)| self.text(entry[1] as usize));
        let mut names = self.libraries().map(|(name, _)| name).chain(delayed);
        names.any(|name| name.to_bytes().eq_ignore_ascii_case(dll.to_bytes()))
    }

    /// Whether the loader has filled its import table. Until then, a slot repeats its look-up entry.
    pub fn is_bound(&self) -> bool {
        self.slots().all(|slot| slot.look_up != Some(slot.function))
    }

    /// Replaces each import for which `replacement` gives a function.
    pub fn replace_imports(&self, replacement: impl Fn(Import) -> Option<usize>) {
        for Slot { library, offset, look_up, function } in self.slots() {
            // A name follows a hint of two bytes. A number has the top bit set, and so lies outside.
            let name = look_up.and_then(|hint| self.text(hint.checked_add(2)?));
            if let Some(new) = replacement(Import { library, name, function }) {
                self.write(offset, new);
            }
        }
    }

    /// The addresses of its writable sections, in rising order.
    pub fn variables(&self) -> impl Iterator<Item = Range<usize>> {
        self.sections_with(IMAGE_SCN_MEM_WRITE).map(|it| self.base + it.start..self.base + it.end)
    }

    fn slots(&self) -> impl Iterator<Item = Slot<'_>> {
        self.libraries().flat_map(move |(library, entry)| {
            // SAFETY: both members of the union are numbers.
            let mut look_ups =
                self.array::<usize>(unsafe { entry.Anonymous.OriginalFirstThunk } as usize);
            let functions = self.array::<usize>(entry.FirstThunk as usize);
            functions.take_while(|it| it.1 != 0).map(move |(offset, function)| Slot {
                library,
                offset,
                look_up: look_ups.next().map(|it| it.1),
                function,
            })
        })
    }

    /// The DLLs that it imports from at once.
    fn libraries(&self) -> impl Iterator<Item = (&CStr, IMAGE_IMPORT_DESCRIPTOR)> {
        let table =
            self.array::<IMAGE_IMPORT_DESCRIPTOR>(self.directory(IMAGE_DIRECTORY_ENTRY_IMPORT));
        let entries = table.map(|(_, entry)| entry).take_while(|entry| entry.FirstThunk != 0);
        entries.map_while(|entry| Some((self.text(entry.Name as usize)?, entry)))
    }

    /// The offset of a table, or 0, which is in no section.
    fn directory(&self, index: IMAGE_DIRECTORY_ENTRY) -> usize {
        let mut all =
            self.headers.DataDirectory.iter().take(self.headers.NumberOfRvaAndSizes as usize);
        all.nth(index.into()).map_or(0, |it| it.VirtualAddress as usize)
    }

    /// The items from an offset to the end of its section, each with its own offset. `T` must be plain data.
    fn array<T: Copy>(&self, start: usize) -> impl Iterator<Item = (usize, T)> {
        let section = self.sections_with(IMAGE_SCN_MEM_READ).find(|it| it.contains(&start));
        let count = section.map_or(0, |section| (section.end - start) / size_of::<T>());
        let offsets = (0..count).map(move |index| start + index * size_of::<T>());
        // SAFETY: it lies in a readable section, which is mapped while the module is loaded.
        offsets
            .map(|offset| (offset, unsafe { ((self.base + offset) as *const T).read_unaligned() }))
    }

    fn text(&self, offset: usize) -> Option<&CStr> {
        self.array::<u8>(offset).find(|&(_, byte)| byte == 0)?;
        // SAFETY: it has a terminator within its section.
        Some(unsafe { CStr::from_ptr((self.base + offset) as *const _) })
    }

    /// The offsets of the sections that allow this access.
    fn sections_with(
        &self,
        access: IMAGE_SECTION_CHARACTERISTICS,
    ) -> impl Iterator<Item = Range<usize>> {
        self.sections.iter().filter(move |it| it.Characteristics & access != 0).map(|section| {
            let start = section.VirtualAddress as usize;
            // SAFETY: both members of the union are numbers.
            start..start + unsafe { section.Misc.VirtualSize } as usize
        })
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

#[cfg(test)]
mod tests {
    use super::*;
    use windows_sys::Win32::System::LibraryLoader::*;
    use windows_sys::w;

    #[test]
    fn an_image_is_bound_only_once_its_imports_are_resolved() {
        for (name, flags) in
            [(w!("version.dll"), 0), (w!("winmm.dll"), DONT_RESOLVE_DLL_REFERENCES)]
        {
            // SAFETY: they are the system's DLLs, and stay loaded.
            let image = unsafe { Image::at(LoadLibraryExW(name, std::ptr::null_mut(), flags)) };
            assert_eq!(image.unwrap().is_bound(), flags == 0);
        }
    }
}
