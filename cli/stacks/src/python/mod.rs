//! Reads the calling thread's Python stack from the interpreter's memory.
//!
//! It needs no lock of the interpreter's. Only a thread itself changes its frames, and this one is
//! inside a call. Each frame keeps its code object alive, whose names and lines never change.

mod interpreter;
mod layout;
mod lines;

use crate::MAX_DEPTH;
use crate::table::{Place, Table};
use interpreter::{Code, Interpreter, Position, Text};
use rustc_hash::FxHashMap;

/// An interpreter, and the frames that have been seen in it.
pub struct PythonStacks {
    interpreter: Interpreter,
    /// By address. Another code object may take the place of one that is freed.
    codes: FxHashMap<usize, KnownCode>,
    /// Innermost first.
    positions: Vec<Position>,
}

/// A copy of all that is shown of a code object.
struct KnownCode {
    texts: [(Vec<u8>, usize); 3],
    first_line: i32,
    /// The id of a frame, by its caller and its instruction.
    frames: FxHashMap<(u32, isize), u32>,
}

impl PythonStacks {
    /// Looks for CPython in the process. The error is the version of one that cannot be read.
    pub fn find() -> Result<Option<Self>, String> {
        let (codes, positions) = Default::default();
        Ok(Interpreter::find()?.map(|interpreter| Self { interpreter, codes, positions }))
    }

    /// The id of the innermost frame, or 0.
    pub fn take(&mut self, table: &mut Table) -> u32 {
        self.positions.clear();
        self.positions.extend(self.interpreter.positions().take(MAX_DEPTH + 1));
        if self.positions.len() > MAX_DEPTH {
            self.positions.pop();
            table.note_cut();
        }
        self.positions.iter().rfold(0, |caller, position| {
            // SAFETY: the frame that runs it is still on this thread's stack.
            let code = unsafe { self.interpreter.code(position.code) };
            let known = self.codes.entry(position.code).or_insert_with(|| KnownCode::of(&code));
            if !known.is(&code) {
                *known = KnownCode::of(&code);
            }
            *known.frames.entry((caller, position.instruction)).or_insert_with(|| {
                // Such code is the interpreter's own, and no traceback shows it.
                if code.first_line == 0 {
                    return caller;
                }
                let line = self.interpreter.line(&code, position.instruction);
                let (function, file) = (code.name.to_utf8(), code.file.to_utf8());
                table.frame(caller, Place::Python { function, file, line })
            })
        })
    }
}

impl KnownCode {
    fn of(code: &Code) -> Self {
        let texts = texts(code).map(|text| (text.bytes.to_vec(), text.width));
        Self { texts, first_line: code.first_line, frames: FxHashMap::default() }
    }

    fn is(&self, code: &Code) -> bool {
        let own = self.texts.each_ref().map(|(bytes, width)| Text { bytes, width: *width });
        self.first_line == code.first_line && own == texts(code)
    }
}

fn texts<'a>(code: &Code<'a>) -> [Text<'a>; 3] {
    [code.name, code.file, Text { bytes: code.line_table, width: 1 }]
}
