//! Pages of memory.

use std::ptr;
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Memory::*;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

/// Reads addresses that may be invalid. The kernel copies the bytes, and raises no exception.
pub struct PageReader;

impl PageReader {
    pub fn new() -> Option<Self> {
        Some(Self)
    }

    /// Copies bytes that lie within one page. It leaves a guard page alone, since a read would disarm
    /// it, and the stack that it belongs to could then not grow.
    pub fn read(&self, from: usize, to: &mut [u8]) -> bool {
        let (from, size) = (from as *const _, to.len());
        let mut page = MEMORY_BASIC_INFORMATION::default();
        // SAFETY: the kernel checks the address, and the outputs have the stated sizes.
        unsafe {
            let process = GetCurrentProcess();
            VirtualQuery(from, &mut page, size_of_val(&page)) != 0
                && page.State == MEM_COMMIT
                && page.Protect & (PAGE_GUARD | PAGE_NOACCESS) == 0
                && ReadProcessMemory(process, from, to.as_mut_ptr().cast(), size, &mut 0) != 0
        }
    }
}

/// Maps zeroed pages, which take memory only once they are used.
pub fn map(bytes: usize) -> Option<usize> {
    // SAFETY: the mapping is new.
    let start =
        unsafe { VirtualAlloc(ptr::null(), bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
    (!start.is_null()).then_some(start as usize)
}

/// # Safety
/// The pages must be all those of one [`map`], and be unused.
pub unsafe fn unmap(start: usize, _bytes: usize) {
    // SAFETY: the caller's duty.
    unsafe { VirtualFree(start as _, 0, MEM_RELEASE) };
}

/// # Safety
/// The page must come from [`map`], and be unused.
#[cfg(test)]
pub unsafe fn forbid(page: usize) {
    // SAFETY: the caller's duty.
    assert_ne!(unsafe { VirtualProtect(page as _, 1, PAGE_READWRITE | PAGE_GUARD, &mut 0) }, 0);
}
