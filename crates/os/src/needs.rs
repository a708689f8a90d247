//! Which libraries a piece of code was linked against.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::slice;

const DT_NULL: i64 = 0;
const DT_NEEDED: i64 = 1;
const DT_STRTAB: i64 = 5;

#[repr(C)]
struct Dynamic {
    tag: i64,
    value: usize,
}

struct Search<'a> {
    address: usize,
    soname: &'a CStr,
    found: bool,
}

/// Whether the program or library that holds `address` names `soname` among its own dependencies.
pub fn is_linked_against(address: usize, soname: &CStr) -> bool {
    let mut search = Search { address, soname, found: false };
    // SAFETY: `visit` gets the search back, during this call only.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.found
}

unsafe extern "C" fn visit(file: *mut libc::dl_phdr_info, _: usize, search: *mut c_void) -> c_int {
    // SAFETY: the dynamic linker describes a file that stays loaded while we look.
    let (search, base, segments) = unsafe {
        let segments = slice::from_raw_parts((*file).dlpi_phdr, (*file).dlpi_phnum.into());
        (&mut *search.cast::<Search>(), (*file).dlpi_addr as usize, segments)
    };
    let of_type = |wanted| {
        let chosen = segments.iter().filter(move |segment| segment.p_type == wanted);
        chosen
            .map(|segment| (base.wrapping_add(segment.p_vaddr as usize), segment.p_memsz as usize))
    };
    if !of_type(libc::PT_LOAD).any(|(start, size)| search.address.wrapping_sub(start) < size) {
        return 0;
    }
    for (start, size) in of_type(libc::PT_DYNAMIC) {
        // SAFETY: that segment is an array of these.
        let all =
            unsafe { slice::from_raw_parts(start as *const Dynamic, size / size_of::<Dynamic>()) };
        let values = |tag| {
            let entries = all.iter().take_while(|entry| entry.tag != DT_NULL);
            entries.filter(move |entry| entry.tag == tag).map(|entry| entry.value)
        };
        // The dynamic linker leaves the address relative if the segment is read-only.
        let strings = values(DT_STRTAB).map(|at| if at < base { base + at } else { at }).next();
        search.found = strings.is_some_and(|strings| {
            // SAFETY: a dependency is an offset into the string table.
            let name = |offset| unsafe { CStr::from_ptr((strings + offset) as *const c_char) };
            values(DT_NEEDED).any(|offset| name(offset) == search.soname)
        });
    }
    1
}
