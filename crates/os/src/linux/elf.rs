//! Reads the ELF objects that are loaded: the program and its libraries.
//!
//! Unlike `dlsym` and `dladdr`, nothing here waits for another thread's constructors.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::slice;

const DT_NULL: usize = 0;
const DT_NEEDED: usize = 1;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_GNU_HASH: usize = 0x6fff_fef5;

/// A program or library, which stays loaded while this is borrowed.
pub struct Object<'a> {
    /// Empty for the program.
    pub path: &'a CStr,
    pub base: usize,
    pub segments: &'a [libc::Elf64_Phdr],
    /// How often any object has been loaded or unloaded.
    pub changes: u64,
}

/// The first answer that `look` gives for an object, in the order of loading. It must load nothing.
pub fn find<R>(mut look: impl FnMut(&Object) -> Option<R>) -> Option<R> {
    type Visitor<'a> = &'a mut dyn FnMut(&Object) -> bool;
    unsafe extern "C" fn visit(info: *mut libc::dl_phdr_info, _: usize, to: *mut c_void) -> c_int {
        // SAFETY: `to` is the visitor below, and the dynamic linker describes a loaded object.
        unsafe {
            let info = &*info;
            let object = Object {
                path: if info.dlpi_name.is_null() { c"" } else { CStr::from_ptr(info.dlpi_name) },
                base: info.dlpi_addr as usize,
                segments: slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
                changes: info.dlpi_adds + info.dlpi_subs,
            };
            (*to.cast::<Visitor>())(&object).into()
        }
    }
    let mut found = None;
    let mut visitor: Visitor = &mut |object| {
        found = look(object);
        found.is_some()
    };
    // SAFETY: `visit` gets the visitor back, during this call only.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut visitor).cast()) };
    found
}

/// What `look` says of the object that holds `address`.
pub fn at<R>(address: usize, look: impl Fn(&Object) -> Option<R>) -> Option<R> {
    find(|object| {
        let holds = |segment| object.range(segment).contains(&address);
        object.segments(libc::PT_LOAD).any(holds).then(|| look(object))
    })?
}

impl Object<'_> {
    /// Where it keeps its variables.
    pub fn variables(&self) -> Option<Range<usize>> {
        // A tool that edits a library, such as patchelf, adds a segment with no zero-filled part.
        let with_zeros = self.segments(libc::PT_LOAD).filter(|it| it.p_memsz > it.p_filesz);
        with_zeros.last().map(|segment| self.range(segment))
    }

    /// The part of [`Self::variables`] that can still be written once the object has been loaded.
    pub fn writable_variables(&self) -> Option<Range<usize>> {
        let Range { start, end } = self.variables()?;
        let read_only = self.segments(libc::PT_GNU_RELRO).map(|it| self.range(it).end);
        Some(read_only.filter(|it| *it <= end).fold(start, usize::max)..end)
    }

    /// Whether it names `soname` among its own dependencies.
    pub fn needs(&self, soname: &CStr) -> bool {
        // SAFETY: a dependency is an offset into the string table.
        self.entries(DT_NEEDED).any(|offset| unsafe { self.string(offset) } == Some(soname))
    }

    /// The address of a function or variable that this very object exports.
    pub fn export(&self, name: &CStr) -> Option<usize> {
        let symbols = self.table(DT_SYMTAB)? as *const libc::Elf64_Sym;
        let table = self.table(DT_GNU_HASH)? as *const u32;
        let step = |hash: u32, &byte: &u8| hash.wrapping_mul(33).wrapping_add(byte.into());
        let hash = name.to_bytes().iter().fold(5381, step) as usize;
        // SAFETY: the table has a header of four words, a filter, the buckets, and a word for each
        // symbol from `first` on. Bit 0 of that word marks the last symbol of a bucket.
        unsafe {
            let word = |index| *table.add(index) as usize;
            let (bucket_count, first, buckets) = (word(0), word(1), 4 + 2 * word(2));
            let start = word(buckets + hash.checked_rem(bucket_count)?);
            if start == 0 {
                return None;
            }
            let last =
                (start..).find(|index| word(buckets + bucket_count + index - first) & 1 == 1)?;
            let mut bucket = (start..=last).map(|index| &*symbols.add(index));
            let symbol = bucket.find(|symbol| {
                symbol.st_shndx != 0 && self.string(symbol.st_name as usize) == Some(name)
            })?;
            Some(self.base.wrapping_add(symbol.st_value as usize))
        }
    }

    pub fn segments(&self, kind: u32) -> impl Iterator<Item = &libc::Elf64_Phdr> {
        self.segments.iter().filter(move |segment| segment.p_type == kind)
    }

    pub fn range(&self, segment: &libc::Elf64_Phdr) -> Range<usize> {
        let start = self.base.wrapping_add(segment.p_vaddr as usize);
        start..start + segment.p_memsz as usize
    }

    /// The values of the dynamic section's entries with this tag.
    fn entries(&self, tag: usize) -> impl Iterator<Item = usize> {
        let all = self.segments(libc::PT_DYNAMIC).map(|it| self.range(it)).flat_map(|range| {
            let count = range.len() / size_of::<[usize; 2]>();
            // SAFETY: that segment is an array of tags with their values.
            unsafe { slice::from_raw_parts(range.start as *const [usize; 2], count) }
        });
        all.take_while(|entry| entry[0] != DT_NULL).filter(move |it| it[0] == tag).map(|it| it[1])
    }

    /// The address of the table with this tag.
    fn table(&self, tag: usize) -> Option<usize> {
        // The dynamic linker leaves the address relative if the segment is read-only.
        self.entries(tag)
            .next()
            .map(|at| if at < self.base { self.base.wrapping_add(at) } else { at })
    }

    /// # Safety
    /// `offset` must be that of a string in the string table.
    unsafe fn string(&self, offset: usize) -> Option<&CStr> {
        // SAFETY: the caller's duty.
        Some(unsafe { CStr::from_ptr((self.table(DT_STRTAB)? + offset) as *const c_char) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_export_is_found_in_its_own_object_only() {
        // SAFETY: the name is a C string.
        let by_linker = |name: &CStr| unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) }.addr();
        let in_libc = |name| at(by_linker(c"fopen"), |object| object.export(name));
        for name in [c"getpid", c"qsort", c"strtol", c"opendir", c"abort"] {
            assert_eq!(in_libc(name), Some(by_linker(name)), "{name:?}");
        }
        assert_eq!(in_libc(c"__tls_get_addr"), None, "it only imports this");
        assert_eq!(find(|object| object.export(c"no_such_function")), None);
    }
}
