//! Gives each distinct module, frame and stack an id, and carries the new ones to the capture.

use crate::MAX_DEPTH;
use pti_capture::{Frame, Module, Note, Record, Stack, Writer};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, Sender};

/// A place in the program's code.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Place {
    Python { function: Vec<u8>, file: Vec<u8>, line: u32 },
    Native { module: u32, offset: u64 },
}

enum Definition {
    Frame { id: u32, caller: u32, place: Place },
    Record(Record),
}

/// The ids that have been given out. Each kind counts from 1.
pub struct Table {
    modules: FxHashMap<(Vec<u8>, Vec<u8>), u32>,
    frames: FxHashMap<(u32, Place), u32>,
    stacks: FxHashMap<(u32, u32), u32>,
    notes: FxHashSet<String>,
    is_cut: bool,
    sender: Sender<Definition>,
}

/// What the ids of a [`Walker`](crate::Walker) stand for. It shares no lock with the walker.
pub struct Definitions(Receiver<Definition>);

impl Table {
    pub fn new() -> (Self, Definitions) {
        let (sender, receiver) = mpsc::channel();
        let (modules, frames, stacks, notes) = Default::default();
        (Self { modules, frames, stacks, notes, is_cut: false, sender }, Definitions(receiver))
    }

    pub fn module(&mut self, path: Vec<u8>, build_id: Vec<u8>) -> u32 {
        let id = self.modules.len() as u32 + 1;
        *self.modules.entry((path, build_id)).or_insert_with_key(|key| {
            let (path, build_id) = key.clone();
            _ = self.sender.send(Definition::Record(Record::Module(Module { id, path, build_id })));
            id
        })
    }

    pub fn frame(&mut self, caller: u32, place: Place) -> u32 {
        let id = self.frames.len() as u32 + 1;
        *self.frames.entry((caller, place)).or_insert_with_key(|(_, place)| {
            _ = self.sender.send(Definition::Frame { id, caller, place: place.clone() });
            id
        })
    }

    /// The id of the stack with these innermost frames, or 0 if it has none.
    pub fn stack(&mut self, python: u32, native: u32) -> u32 {
        if (python, native) == (0, 0) {
            return 0;
        }
        let id = self.stacks.len() as u32 + 1;
        *self.stacks.entry((python, native)).or_insert_with(|| {
            _ = self.sender.send(Definition::Record(Record::Stack(Stack { id, python, native })));
            id
        })
    }

    /// Adds a sentence for the user, once.
    pub fn note(&mut self, text: String) {
        if self.notes.insert(text.clone()) {
            let note = Note { text, ..Note::default() };
            _ = self.sender.send(Definition::Record(Record::Note(note)));
        }
    }

    /// Notes that a stack has lost its outermost frames.
    pub fn note_cut(&mut self) {
        if !std::mem::replace(&mut self.is_cut, true) {
            self.note(format!("Of deeper stacks, only the innermost {MAX_DEPTH} frames are kept."));
        }
    }
}

impl Definitions {
    /// Writes what is new. After that, the capture has every stack whose id has been returned.
    pub fn write_to(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        for definition in self.0.try_iter() {
            let record = match definition {
                Definition::Record(record) => record,
                Definition::Frame { id, caller, place } => {
                    let frame = Frame { id, caller, ..Frame::default() };
                    Record::Frame(match place {
                        Place::Native { module, offset } => Frame { module, offset, ..frame },
                        Place::Python { function, file, line } => {
                            let (function, file) = (writer.name(&function)?, writer.name(&file)?);
                            Frame { function, file, line, ..frame }
                        }
                    })
                }
            };
            writer.write(&record)?;
        }
        Ok(())
    }
}
