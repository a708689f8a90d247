//! A stack to work on when the calling thread may have too little of its own. Particular to x86-64.

use memmap2::{MmapMut, MmapOptions};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The program's signal handlers may run on it too. Only the pages that are used take memory.
const BYTES: usize = 8 << 20;

/// The memory is mapped at the first use.
#[derive(Default)]
pub struct SpareStack(Option<MmapMut>);

impl SpareStack {
    /// Runs `work` on this stack. Gives `None` if there is no memory for it, or after a panic.
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> Option<R> {
        extern "C" fn enter(work: &mut &mut dyn FnMut()) {
            work();
        }
        if self.0.is_none() {
            self.0 = MmapOptions::new().len(BYTES).stack().map_anon().ok();
        }
        let top = self.0.as_mut()?.as_mut_ptr_range().end;
        let (mut work, mut result) = (Some(work), None);
        let mut once =
            || result = work.take().and_then(|it| catch_unwind(AssertUnwindSafe(it)).ok());
        // SAFETY: the mapping ends on a page, `&mut self` keeps others off it, and nothing unwinds.
        unsafe { call_on(&mut (&mut once as &mut dyn FnMut()), enter, top) };
        result
    }
}

/// # Safety
/// `top` must be the aligned end of memory that is free to be a stack.
#[unsafe(naked)]
unsafe extern "C" fn call_on(
    argument: &mut &mut dyn FnMut(),
    function: extern "C" fn(&mut &mut dyn FnMut()),
    top: *mut u8,
) {
    std::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rdx",
        "call rsi",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}
