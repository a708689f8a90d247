//! Takes the stack of the calling thread.

use crate::native::{NativeStacks, Registers};
use crate::python::PythonStacks;
use crate::spare_stack::SpareStack;
use crate::table::{Definitions, Table};
use std::sync::Mutex;

/// With less stack than this left, a thread works on the spare one.
const ROOM: usize = 256 << 10;

/// Takes stacks on any thread, and gives equal ones the same id.
pub struct Walker(Mutex<(State, SpareStack)>);

struct State {
    table: Table,
    native: NativeStacks,
    python: Option<PythonStacks>,
    /// How often a library had been loaded or unloaded when these two were made.
    changes: Option<u64>,
}

impl Walker {
    /// Native frames are left out if the name of their library's file starts with one of `hidden`.
    pub fn new(hidden: &'static [&'static str]) -> (Self, Definitions) {
        let (table, definitions) = Table::new();
        let state = State { table, native: NativeStacks::new(hidden), python: None, changes: None };
        (Self(Mutex::new((state, SpareStack::default()))), definitions)
    }

    /// The id of the calling thread's stack, or 0 if it has no frame to show.
    #[inline(never)]
    pub fn take(&self) -> u32 {
        let changes = pti_os::find_object(|object| Some(object.changes));
        let Ok(mut guard) = self.0.lock() else { return 0 };
        let ((state, spare), from) = (&mut *guard, Registers::here());
        // A tail call would give up the frame that the registers describe.
        std::hint::black_box(match from.room() {
            ROOM.. => state.take(from, changes),
            _ => spare.run(|| state.take(from, changes)).unwrap_or(0),
        })
    }
}

impl State {
    #[inline(never)]
    fn take(&mut self, from: Registers, changes: Option<u64>) -> u32 {
        let Self { table, native, python, changes: seen } = self;
        if std::mem::replace(seen, changes) != changes {
            native.find_modules();
            *python = PythonStacks::find().unwrap_or_else(|version| {
                table.note(format!(
                    "The stacks have only native frames, because pti-trace cannot read those of \
                     Python {version}. It reads the releases of CPython 3.10 to 3.15."
                ));
                None
            });
        }
        let python = python.as_mut().map_or(0, |python| python.take(table));
        let native = native.take(from, table);
        table.stack(python, native)
    }
}
