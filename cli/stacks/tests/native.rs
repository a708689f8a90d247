//! Takes this program's own stacks, and names them.

#![cfg(target_os = "linux")]

use pti_capture::{End, Ending, Frame, Module, Process, Reader, Record, Writer};
use pti_stacks::{Definitions, MAX_DEPTH, Namer, Walker};
use std::collections::HashMap;
use std::fs::{self, File};
use std::hint::black_box;
use std::path::Path;
use tempfile::NamedTempFile;

/// What a capture says of its stacks.
#[derive(Default)]
struct Contents {
    names: HashMap<u32, String>,
    frames: HashMap<u32, Frame>,
    innermost: HashMap<u32, u32>,
    notes: Vec<String>,
}

impl Contents {
    fn read(path: &Path, ending: Ending) -> Self {
        let (mut reader, mut it) =
            (Reader::new(File::open(path).unwrap()).unwrap(), Self::default());
        while let Some(record) = reader.read().unwrap() {
            match record {
                Record::Name(name) => {
                    assert!(
                        it.names.insert(name.id, String::from_utf8(name.text).unwrap()).is_none()
                    )
                }
                Record::Frame(frame) => _ = it.frames.insert(frame.id, frame),
                Record::Stack(stack) => {
                    assert!(it.innermost.insert(stack.id, stack.native).is_none())
                }
                Record::Note(note) => it.notes.push(note.text),
                _ => {}
            }
        }
        assert_eq!(reader.ending(), ending);
        it
    }

    /// The functions and their lines, innermost first.
    fn stack(&self, id: u32) -> Vec<(&str, u32)> {
        let frame = |id| self.frames.get(&id);
        let frames = std::iter::successors(frame(self.innermost[&id]), |it| frame(it.caller));
        frames.map(|it| (self.names.get(&it.function).map_or("", |name| name), it.line)).collect()
    }
}

fn capture(definitions: &Definitions, last: &[Record]) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    let mut writer = Writer::new(file.as_file(), Process::default()).unwrap();
    writer.name(b"a name from before").unwrap();
    definitions.write_to(&mut writer).unwrap();
    last.iter().for_each(|record| writer.write(record).unwrap());
    writer.flush().unwrap();
    file
}

fn name(path: &Path, still_runs: bool) {
    let mut namer = Namer::default();
    namer.add(path, |_| still_runs).unwrap();
    assert!(namer.finish().is_empty());
}

fn named(definitions: &Definitions) -> Contents {
    let file = capture(definitions, &[Record::End(End::default())]);
    name(file.path(), false);
    Contents::read(file.path(), Ending::Complete)
}

const RECURSION_LINE: u32 = line!() + 4;

#[inline(never)]
fn recurse(walker: &Walker, depth: usize) -> u32 {
    black_box(if depth == 0 { walker.take() } else { recurse(walker, black_box(depth - 1)) })
}

#[test]
fn equal_stacks_share_an_id_and_get_their_names_and_lines() {
    let (walker, definitions) = Walker::new(&["libc.so"]);
    let ids: Vec<_> = black_box(vec![2, 5, 2]).into_iter().map(|it| recurse(&walker, it)).collect();
    assert!(ids[0] == ids[2] && ids[0] != ids[1], "{ids:?}");
    let contents = named(&definitions);
    for (id, depth) in [(ids[0], 3), (ids[1], 6)] {
        let stack = contents.stack(id);
        let own = stack.iter().filter(|frame| **frame == ("native::recurse", RECURSION_LINE));
        assert_eq!(own.count(), depth, "{stack:?}");
        assert!(stack.last().unwrap().0.ends_with("thread_start"), "{stack:?}");
    }
    assert_eq!(contents.notes, [""; 0]);
}

#[test]
fn a_deep_stack_keeps_its_innermost_frames() {
    let (walker, definitions) = Walker::new(&[]);
    let id = recurse(&walker, 2 * MAX_DEPTH);
    let contents = named(&definitions);
    let stack = contents.stack(id);
    assert_eq!((stack.len(), stack[MAX_DEPTH - 1].0), (MAX_DEPTH, "native::recurse"));
    assert!(contents.notes[0].contains("only the innermost 256 frames"));
}

#[test]
fn the_stack_of_a_fiber_is_unwound() {
    extern "C" fn fiber(walker: &Walker, id: &mut u32) {
        *id = recurse(walker, 1);
    }
    let ((walker, definitions), mut id, mut memory) = (Walker::new(&[]), 0, vec![0u8; 1 << 20]);
    // SAFETY: the fiber ends before its stack and its arguments, which the C library passes whole.
    unsafe {
        let (mut outer, mut inner): (libc::ucontext_t, libc::ucontext_t) = std::mem::zeroed();
        libc::getcontext(&mut inner);
        (inner.uc_stack.ss_sp, inner.uc_stack.ss_size) = (memory.as_mut_ptr().cast(), memory.len());
        inner.uc_link = &raw mut outer;
        let entry = std::mem::transmute::<extern "C" fn(&Walker, &mut u32), extern "C" fn()>(fiber);
        libc::makecontext(&mut inner, entry, 2, &raw const walker, &raw mut id);
        libc::swapcontext(&raw mut outer, &inner);
    }
    let contents = named(&definitions);
    assert!(contents.stack(id).iter().any(|frame| frame.0.ends_with("::fiber")));
}

#[test]
fn the_capture_of_a_crash_is_named_and_stays_unfinished() {
    let (walker, definitions) = Walker::new(&[]);
    let (id, file) = (recurse(&walker, 0), capture(&definitions, &[]));
    let before = fs::read(&file).unwrap();
    name(file.path(), true);
    assert_eq!(fs::read(&file).unwrap(), before);
    name(file.path(), false);
    let contents = Contents::read(file.path(), Ending::Unfinished);
    assert!(contents.stack(id).contains(&("native::recurse", RECURSION_LINE)));
}

#[test]
fn a_file_that_is_gone_or_changed_gives_a_note_and_no_names() {
    let own = std::env::current_exe().unwrap().into_os_string().into_encoded_bytes();
    for (path, reason) in [(own, "has changed"), (b"/absent".into(), "No such file")] {
        let module = Record::Module(Module { id: 1, path, build_id: vec![1] });
        let frame = Record::Frame(Frame { id: 1, module: 1, offset: 1 << 20, ..Frame::default() });
        let file = capture(&Walker::new(&[]).1, &[module, frame]);
        name(file.path(), false);
        let contents = Contents::read(file.path(), Ending::Unfinished);
        assert!(contents.notes[0].contains(reason) && contents.frames[&1].function == 0);
    }
}
