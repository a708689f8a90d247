//! The CPython that is in this process, and all reads of its memory.

use super::layout::Layout;
use super::lines;
use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{Ordering::Acquire, fence};
use std::{iter, mem, slice};

/// Frames with this owner or a higher one mark a call from C, and run no code of the program's.
const FIRST_INTERNAL_OWNER: u8 = 3;

/// The low bits of a frame's pointer to its code, which are flags since 3.14.
const TAG_BITS: usize = 3;

/// A CPython of a known release. It stays valid until a library is unloaded.
pub struct Interpreter {
    layout: Layout,
    code_type: usize,
    this_thread: extern "C" fn() -> usize,
    is_finalizing: extern "C" fn() -> c_int,
}

/// Where a frame is in its code.
pub struct Position {
    /// The address of the code object.
    pub code: usize,
    /// In units of two bytes. It is -1 before the first instruction.
    pub instruction: isize,
}

/// The parts of a code object.
pub struct Code<'a> {
    pub name: Text<'a>,
    pub file: Text<'a>,
    pub line_table: &'a [u8],
    pub first_line: i32,
}

/// The characters of a string.
#[derive(Clone, Copy, PartialEq)]
pub struct Text<'a> {
    pub bytes: &'a [u8],
    /// The bytes of each character: 1, 2 or 4.
    pub width: usize,
}

impl Interpreter {
    /// Looks in the program and in its libraries. The error is the version of an unknown release.
    pub fn find() -> Result<Option<Self>, String> {
        let export = |name| pti_os::find_object(|object| object.export(name));
        let Some(get_version) = export(c"Py_GetVersion") else { return Ok(None) };
        // SAFETY: in every release it gives a static string, and needs no lock.
        let version = unsafe {
            CStr::from_ptr(mem::transmute::<usize, extern "C" fn() -> *const c_char>(get_version)())
        };
        let version = version.to_string_lossy();
        let version = version.split(' ').next().unwrap_or_default();
        let known = || {
            // SAFETY: `_PyRuntime` is far larger than its table of offsets.
            let runtime = |index| Some(unsafe { read(export(c"_PyRuntime")?, 8 * index) });
            let layout = Layout::of(minor_of_release(version)?, runtime)?;
            let code_type = export(c"PyCode_Type")?;
            let this_thread = export(c"PyGILState_GetThisThreadState")?;
            let is_finalizing =
                export(c"Py_IsFinalizing").or_else(|| export(c"_Py_IsFinalizing"))?;
            // SAFETY: a type is an object, and these are the functions' types in those releases.
            unsafe {
                // A build that traces references has more fields at the start of each object.
                let type_of_types: usize = read(code_type, layout.object_type);
                (type_of_types == export(c"PyType_Type")?).then(|| Self {
                    layout,
                    code_type,
                    this_thread: mem::transmute::<usize, extern "C" fn() -> usize>(this_thread),
                    is_finalizing: mem::transmute::<usize, extern "C" fn() -> c_int>(is_finalizing),
                })
            }
        };
        known().map(Some).ok_or_else(|| version.into())
    }

    /// The calling thread's frames, innermost first.
    pub fn positions(&self) -> impl Iterator<Item = Position> {
        // SAFETY: each is a frame of this thread, which cannot return while it is here.
        let previous = |&frame: &usize| unsafe { pointer(frame, self.layout.frame_previous) };
        // SAFETY: as above.
        let position = |frame| unsafe { self.position(frame) };
        iter::successors(self.current_frame(), previous).filter_map(position)
    }

    /// An interpreter that is ending frees the states of its daemon threads, but not their frames.
    /// So what is read from the state counts only if the end has still not begun afterwards.
    fn current_frame(&self) -> Option<usize> {
        let unless_ending = |pointer: usize| {
            fence(Acquire);
            (pointer != 0 && (self.is_finalizing)() == 0).then_some(pointer)
        };
        let mut holder = unless_ending((self.this_thread)())?;
        // SAFETY: it is the state of this thread, or what that points to.
        unsafe {
            if let Some(offset) = self.layout.thread_c_frame {
                holder = unless_ending(read(holder, offset))?;
            }
            unless_ending(read(holder, self.layout.current_frame))
        }
    }

    /// # Safety
    /// `frame` must be on this thread's stack.
    unsafe fn position(&self, frame: usize) -> Option<Position> {
        let layout = &self.layout;
        // SAFETY: the caller's duty. The frame holds a reference to its code.
        unsafe {
            if layout.frame_owner.is_some_and(|at| read::<u8>(frame, at) >= FIRST_INTERNAL_OWNER) {
                return None;
            }
            let code = read::<usize>(frame, layout.frame_code) & !TAG_BITS;
            if code == 0 || read::<usize>(code, layout.object_type) != self.code_type {
                return None;
            }
            if layout.minor == 10 {
                let index: c_int = read(frame, layout.frame_instruction);
                return Some(Position { code, instruction: index as isize });
            }
            let own = layout.own_instructions.map(|(at, list)| (read::<u32>(frame, at), list));
            let first = match own {
                // The list starts with its length.
                Some((index @ 1.., list)) => read(read(code, list), 8 + 8 * index as usize),
                _ => code + layout.code_instructions,
            };
            let bytes = read::<usize>(frame, layout.frame_instruction).wrapping_sub(first);
            Some(Position { code, instruction: bytes as isize / 2 })
        }
    }

    /// # Safety
    /// `code` must be the address of a code object that outlives the result.
    pub unsafe fn code<'a>(&self, code: usize) -> Code<'a> {
        let layout = &self.layout;
        // SAFETY: the caller's duty. It holds references to its strings and its table.
        unsafe {
            let table: usize = read(code, layout.code_line_table);
            let data = (table + layout.bytes_data) as *const u8;
            Code {
                name: self.text(read(code, layout.code_name)),
                file: self.text(read(code, layout.code_file)),
                line_table: slice::from_raw_parts(data, read(table, layout.object_length)),
                first_line: read(code, layout.code_first_line),
            }
        }
    }

    /// # Safety
    /// `string` must be the address of a string that outlives the result.
    unsafe fn text<'a>(&self, string: usize) -> Text<'a> {
        let layout = &self.layout;
        // SAFETY: the caller's duty. The state says where the characters are.
        unsafe {
            let state = read::<u32>(string, layout.string_state) >> layout.string_width_bit;
            let (width, is_inline, is_ascii) =
                (state as usize & 7, state & 8 != 0, state & 16 != 0);
            let data = match (is_inline, is_ascii) {
                (true, true) => string + layout.ascii_string_size,
                (true, false) => string + layout.other_string_size,
                (false, _) => read(string, layout.other_string_size),
            };
            if data == 0 || !matches!(width, 1 | 2 | 4) {
                return Text { bytes: &[], width: 1 };
            }
            let length = width * read::<usize>(string, layout.object_length);
            Text { bytes: slice::from_raw_parts(data as *const u8, length), width }
        }
    }

    /// The line of an instruction, or 0 if it has none.
    pub fn line(&self, code: &Code, instruction: isize) -> u32 {
        let find = if self.layout.minor == 10 { lines::from_pairs } else { lines::from_locations };
        match instruction.try_into() {
            Ok(instruction) => find(code.line_table, code.first_line, instruction).unwrap_or(0),
            Err(_) => code.first_line as u32,
        }
    }
}

impl Text<'_> {
    /// A file's name gets back the bytes that Python could not decode.
    pub fn to_utf8(self) -> Vec<u8> {
        let mut text = Vec::new();
        for bytes in self.bytes.chunks(self.width) {
            match bytes.iter().rfold(0, |all, &byte| all << 8 | u32::from(byte)) {
                escaped @ 0xdc80..=0xdcff => text.push(escaped as u8),
                number => {
                    let character = char::from_u32(number).unwrap_or(char::REPLACEMENT_CHARACTER);
                    text.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
                }
            }
        }
        text
    }
}

/// The `x` of version 3.x.y. An alpha or a beta has none, since its layout is not final.
fn minor_of_release(version: &str) -> Option<u32> {
    let (minor, patch) = version.strip_prefix("3.")?.split_once('.')?;
    minor.parse().ok().filter(|_| !patch.contains(['a', 'b']))
}

/// # Safety
/// The structure at `base` must have a `T` at `offset`.
unsafe fn read<T>(base: usize, offset: usize) -> T {
    // SAFETY: the caller's duty.
    unsafe { ((base + offset) as *const T).read_volatile() }
}

/// # Safety
/// The structure at `base` must have a pointer at `offset`.
unsafe fn pointer(base: usize, offset: usize) -> Option<usize> {
    // SAFETY: the caller's duty.
    Some(unsafe { read(base, offset) }).filter(|&address| address != 0)
}
