//! Finds the variables of a loaded library, including those that it does not export.

use super::elf;
use super::libraries::path_of;
use libc::{Elf64_Ehdr, Elf64_Phdr, Elf64_Shdr, Elf64_Sym};
use std::ffi::CStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::{ffi::OsStrExt, fs::FileExt};
use std::ptr;

const SHT_SYMTAB: u32 = 2;

/// A library that stays mapped for as long as this is borrowed. It may not be initialised yet.
pub struct MappedLibrary<'a>(pub(super) &'a elf::Object<'a>);

/// Visits the libraries whose file names start with `prefix`. `visit` must not load a library,
/// wait for a thread that may be loading one, or panic.
pub fn for_each_library_named(prefix: &str, mut visit: impl FnMut(&MappedLibrary)) {
    elf::find(|object| {
        if path_of(object).file_name()?.as_bytes().starts_with(prefix.as_bytes()) {
            visit(&MappedLibrary(object));
        }
        None::<()>
    });
}

impl MappedLibrary<'_> {
    /// The addresses of its variables, without those that become read-only after relocation.
    pub fn variables(&self) -> Range<usize> {
        let all = self.0.variables().unwrap_or_default();
        let read_only = self.0.segments(libc::PT_GNU_RELRO).map(|part| self.0.range(part).end);
        read_only.fold(all.start, usize::max)..all.end
    }

    /// The address of a variable of `size` bytes. `None` if the library does not export it, and its
    /// file is stripped or is no longer the one that was loaded.
    pub fn variable(&self, name: &CStr, size: usize) -> Option<usize> {
        let address = self.0.export(name).or_else(|| self.symbol_in_file(name))?;
        let variables = self.variables();
        (variables.start <= address && address.checked_add(size)? <= variables.end)
            .then_some(address)
    }

    fn symbol_in_file(&self, name: &CStr) -> Option<usize> {
        let file = File::open(path_of(self.0)).ok()?;
        let file_size = file.metadata().ok()?.len();
        let read = |offset, size: u64| {
            let mut bytes = vec![0; (size <= file_size).then_some(size as usize)?];
            file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
        };
        let header: Elf64_Ehdr = entries(&read(0, size_of::<Elf64_Ehdr>() as u64)?).next()?;
        let layout = |segment: &Elf64_Phdr| (segment.p_vaddr, segment.p_filesz, segment.p_memsz);
        let stored = read(header.e_phoff, size_of_val(self.0.segments) as u64)?;
        if !entries(&stored).map(|segment| layout(&segment)).eq(self.0.segments.iter().map(layout))
        {
            return None;
        }
        let table_size = u64::from(header.e_shnum) * size_of::<Elf64_Shdr>() as u64;
        let sections: Vec<Elf64_Shdr> = entries(&read(header.e_shoff, table_size)?).collect();
        let contents = |section: &Elf64_Shdr| read(section.sh_offset, section.sh_size);
        let table = sections.iter().find(|section| section.sh_type == SHT_SYMTAB)?;
        let names = contents(sections.get(table.sh_link as usize)?)?;
        let is_wanted = |symbol: &Elf64_Sym| {
            let rest = names.get(symbol.st_name as usize..).unwrap_or_default();
            rest.starts_with(name.to_bytes_with_nul())
        };
        let symbol = entries(&contents(table)?).find(is_wanted)?;
        Some(self.0.base.wrapping_add(symbol.st_value as usize))
    }
}

/// An ELF structure.
///
/// # Safety
/// Any bytes must be a valid value.
unsafe trait Entry {}
// SAFETY: it has only integers.
unsafe impl Entry for Elf64_Ehdr {}
// SAFETY: as above.
unsafe impl Entry for Elf64_Phdr {}
// SAFETY: as above.
unsafe impl Entry for Elf64_Shdr {}
// SAFETY: as above.
unsafe impl Entry for Elf64_Sym {}

/// The entries of a table that was read from a file.
fn entries<T: Entry>(table: &[u8]) -> impl Iterator<Item = T> {
    // SAFETY: each chunk is as long as a `T`.
    table
        .chunks_exact(size_of::<T>())
        .map(|one| unsafe { ptr::read_unaligned(one.as_ptr().cast()) })
}
