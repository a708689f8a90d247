//! Unwinds the calling thread's native stack.

use crate::MAX_DEPTH;
use crate::modules::{self, Module, Section};
use crate::table::{Place, Table};
use framehop::Unwinder;
use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::os::unix::ffi::OsStringExt;

/// Room for the hidden frames, with which every stack begins.
const MAX_HIDDEN: usize = 64;

/// How much is read of a stack that is not the thread's own, such as that of a fiber.
const FOREIGN_WORDS: usize = 8192;

/// Without a limit, the main thread's stack is said to reach down to some other mapping.
const LARGEST_STACK: usize = 256 << 20;

/// Where in the calling thread's stack the unwinding begins.
#[derive(Clone, Copy)]
pub struct Registers {
    ip: u64,
    sp: usize,
    bp: u64,
}

impl Registers {
    /// Those of the calling function.
    #[inline(always)]
    pub fn here() -> Self {
        let (ip, sp, bp);
        // SAFETY: it only reads registers.
        unsafe {
            std::arch::asm!(
                "lea rax, [rip]", "mov rcx, rsp", "mov rdx, rbp",
                out("rax") ip, out("rcx") sp, out("rdx") bp,
                options(nomem, nostack, preserves_flags),
            );
        }
        Self { ip, sp, bp }
    }

    /// The bytes of stack that are left. It is 0 on a stack that is not the thread's own.
    pub fn room(self) -> usize {
        let own = thread_stack();
        if own.contains(&self.sp) { self.sp - own.start } else { 0 }
    }
}

/// The unwinder for the modules that are loaded, and the stacks that it has seen.
pub struct NativeStacks {
    hidden: &'static [&'static str],
    /// Those that are not hidden, by rising address.
    modules: Vec<Module>,
    unwinder: UnwinderX86_64<Section>,
    rules: CacheX86_64,
    /// The addresses of the calls, innermost first.
    calls: Vec<u64>,
    /// The innermost frame of each list of calls.
    known: FxHashMap<Vec<u64>, u32>,
}

impl NativeStacks {
    pub fn new(hidden: &'static [&'static str]) -> Self {
        let (modules, unwinder, rules, calls, known) = Default::default();
        Self { hidden, modules, unwinder, rules, calls, known }
    }

    /// Forgets what addresses stood for, and looks at the modules anew.
    pub fn find_modules(&mut self) {
        (self.modules, self.unwinder, self.known) = Default::default();
        for (module, tables) in modules::all() {
            self.unwinder.add_module(tables);
            if !self.hidden.iter().any(|prefix| module.has_prefix(prefix)) {
                self.modules.push(module);
            }
        }
    }

    /// The id of the innermost frame, or 0. The function that took `from` must still be running.
    pub fn take(&mut self, from: Registers, table: &mut Table) -> u32 {
        self.unwind(from);
        if let Some(&frame) = self.known.get(&self.calls) {
            return frame;
        }
        let shown = self.calls.iter().filter_map(|&call| Some((self.module_at(call)?, call)));
        let mut shown: Vec<_> = shown.collect();
        if shown.len() > MAX_DEPTH || self.calls.len() == MAX_HIDDEN + MAX_DEPTH {
            shown.truncate(MAX_DEPTH);
            table.note_cut();
        }
        let frame = shown.into_iter().rfold(0, |caller, (module, call)| {
            let id =
                table.module(module.path().into_os_string().into_vec(), module.build_id.clone());
            table.frame(caller, Place::Native { module: id, offset: call - module.base })
        });
        self.known.insert(self.calls.clone(), frame);
        frame
    }

    fn module_at(&self, address: u64) -> Option<&Module> {
        let index = self.modules.partition_point(|module| module.range.end <= address);
        self.modules.get(index).filter(|module| module.range.contains(&address))
    }

    /// Fills `calls`. Whatever the tables say, it reads only memory that is mapped.
    fn unwind(&mut self, Registers { ip, sp, bp }: Registers) {
        let own = thread_stack();
        let copy = (!own.contains(&sp)).then(|| {
            pti_os::MemoryReader::new().map_or(Vec::new(), |memory| memory.words(sp, FOREIGN_WORDS))
        });
        let mut read = |address: u64| {
            let index = (address as usize).checked_sub(sp).ok_or(())? / size_of::<u64>();
            match &copy {
                Some(words) => words.get(index).map(|&word| word as u64).ok_or(()),
                None if index < (own.end - sp) / size_of::<u64>() => {
                    // SAFETY: the word is in the part of this thread's stack that is in use.
                    Ok(unsafe { (sp as *const u64).add(index).read_volatile() })
                }
                None => Err(()),
            }
        };
        let registers = UnwindRegsX86_64::new(ip, sp as u64, bp);
        let mut frames = self.unwinder.iter_frames(ip, registers, &mut self.rules, &mut read);
        let calls = std::iter::from_fn(|| Some(frames.next().ok()??.address_for_lookup()));
        self.calls.clear();
        self.calls.extend(calls.take(MAX_HIDDEN + MAX_DEPTH));
    }
}

/// The stack that the calling thread was started on. Empty if the system does not tell.
fn thread_stack() -> Range<usize> {
    thread_local!(static BOUNDS: Cell<Option<(usize, usize)>> = const { Cell::new(None) });
    let (start, end) = BOUNDS.get().unwrap_or_else(|| {
        let (mut attributes, mut start, mut size) =
            (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
        // SAFETY: the attributes are used only once they have been filled.
        unsafe {
            if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
                libc::pthread_attr_getstack(attributes.as_ptr(), &mut start, &mut size);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
            }
        }
        let end = start.addr() + size;
        (end - size.min(LARGEST_STACK), end)
    });
    BOUNDS.set(Some((start, end)));
    start..end
}
