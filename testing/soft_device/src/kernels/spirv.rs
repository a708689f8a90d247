//! Reads from SPIR-V what Level Zero does not tell a driver: the kernels and their parameters.

use std::collections::HashMap;
use std::ffi::{CStr, CString};

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

const OP_ENTRY_POINT: u32 = 15;
const OP_EXECUTION_MODE: u32 = 16;
const OP_TYPE_BOOL: u32 = 20;
const OP_TYPE_INT: u32 = 21;
const OP_TYPE_FLOAT: u32 = 22;
const OP_TYPE_VECTOR: u32 = 23;
const OP_TYPE_ARRAY: u32 = 28;
const OP_TYPE_STRUCT: u32 = 30;
const OP_TYPE_POINTER: u32 = 32;
const OP_TYPE_FUNCTION: u32 = 33;
const OP_CONSTANT: u32 = 43;
const OP_SPEC_CONSTANT_TRUE: u32 = 48;
const OP_SPEC_CONSTANT_FALSE: u32 = 49;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_FUNCTION: u32 = 54;
const OP_DECORATE: u32 = 71;
const MODE_LOCAL_SIZE: u32 = 17;
const DECORATION_SPEC_ID: u32 = 1;
const DECORATION_PACKED: u32 = 10;
const STORAGE_WORKGROUP: u32 = 4;
const STORAGE_FUNCTION: u32 = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Parameter {
    Pointer,
    Local,
    Value { bytes: usize },
}

#[derive(Clone, Debug, PartialEq)]
pub struct EntryPoint {
    pub name: CString,
    pub parameters: Vec<Parameter>,
    /// Zeros if any will do.
    pub required_group_size: [u32; 3],
}

#[derive(Clone, Copy)]
struct Layout {
    bytes: usize,
    alignment: usize,
}

impl Layout {
    /// Also that of opaque types, such as images.
    const POINTER: Self = Self::scalar(8);

    const fn scalar(bytes: usize) -> Self {
        Self { bytes, alignment: if bytes == 0 { 1 } else { bytes } }
    }
}

#[derive(Clone)]
pub struct Spirv {
    words: Vec<u32>,
    /// Where each instruction begins.
    starts: Vec<usize>,
}

impl Spirv {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let (words, []) = bytes.as_chunks() else { return None };
        let words: Vec<_> = words.iter().map(|word| u32::from_le_bytes(*word)).collect();
        let (mut starts, mut next) = (Vec::new(), HEADER_WORDS);
        while let Some(word) = words.get(next).filter(|word| *word >> 16 != 0) {
            starts.push(next);
            next += (word >> 16) as usize;
        }
        (next == words.len() && words[0] == MAGIC).then_some(Self { words, starts })
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// The opcode and operands of the instruction at `start`.
    fn instruction(&self, start: usize) -> (u32, &[u32]) {
        let first = self.words[start];
        (first & 0xffff, &self.words[start + 1..start + (first >> 16) as usize])
    }

    fn instructions(&self) -> impl Iterator<Item = (u32, &[u32])> {
        self.starts.iter().map(|&start| self.instruction(start))
    }

    pub fn entry_points(&self) -> Vec<EntryPoint> {
        let types = Types::of(self);
        let (mut names, mut sizes, mut signatures) = (Vec::new(), HashMap::new(), HashMap::new());
        for instruction in self.instructions() {
            match instruction {
                (OP_ENTRY_POINT, [_, function, name @ ..]) => names.push((function, text(name))),
                (OP_EXECUTION_MODE, &[function, MODE_LOCAL_SIZE, x, y, z]) => {
                    sizes.insert(function, [x, y, z]);
                }
                (OP_FUNCTION, [_, function, _, signature]) => {
                    signatures.insert(function, *signature);
                }
                _ => {}
            }
        }
        let entry_point = |(function, name): (&u32, CString)| {
            let parameters = types.functions.get(signatures.get(function)?)?;
            Some(EntryPoint {
                name,
                parameters: parameters.iter().map(|id| types.parameter(*id)).collect(),
                required_group_size: sizes.get(function).copied().unwrap_or_default(),
            })
        };
        names.into_iter().filter_map(entry_point).collect()
    }

    /// Sets a specialisation constant. `value` is told its size, and gives its bytes.
    pub fn specialize(&mut self, spec_id: u32, value: impl Fn(usize) -> Vec<u8>) {
        let types = Types::of(self);
        let decorated = |instruction: (u32, &[u32])| match instruction {
            (OP_DECORATE, &[constant, DECORATION_SPEC_ID, id]) if id == spec_id => Some(constant),
            _ => None,
        };
        let constants: Vec<_> = self.instructions().filter_map(decorated).collect();
        let mut changes = Vec::new();
        for &start in &self.starts {
            let (opcode, [kind, id, literal @ ..]) = self.instruction(start) else { continue };
            match opcode {
                _ if !constants.contains(id) => {}
                OP_SPEC_CONSTANT_TRUE | OP_SPEC_CONSTANT_FALSE => {
                    let opcode = OP_SPEC_CONSTANT_TRUE + u32::from(value(1) == [0]);
                    changes.push((start, 3 << 16 | opcode));
                }
                OP_SPEC_CONSTANT => {
                    let mut bytes = value(types.layout(*kind).bytes);
                    bytes.resize(4 * literal.len(), 0);
                    let words = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
                    changes.extend((start + 3..).zip(words));
                }
                _ => {}
            }
        }
        for (index, word) in changes {
            self.words[index] = word;
        }
    }
}

fn text(words: &[u32]) -> CString {
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    CStr::from_bytes_until_nul(&bytes).unwrap_or_default().into()
}

#[derive(Default)]
struct Types<'a> {
    layouts: HashMap<u32, Layout>,
    /// Storage class and pointee.
    pointers: HashMap<u32, (u32, u32)>,
    functions: HashMap<u32, &'a [u32]>,
}

impl<'a> Types<'a> {
    fn of(module: &'a Spirv) -> Self {
        let (mut types, mut constants, mut packed) = (Self::default(), HashMap::new(), Vec::new());
        for instruction in module.instructions() {
            match instruction {
                (OP_DECORATE, &[id, DECORATION_PACKED]) => packed.push(id),
                (OP_CONSTANT, &[_, id, value, ..]) => drop(constants.insert(id, value as usize)),
                (OP_TYPE_POINTER, &[id, storage, pointee]) => {
                    types.pointers.insert(id, (storage, pointee));
                }
                (OP_TYPE_FUNCTION, [id, _, parameters @ ..]) => {
                    types.functions.insert(*id, parameters);
                }
                _ => {}
            }
            let (id, layout) = match instruction {
                (OP_TYPE_BOOL, &[id]) => (id, Layout::scalar(1)),
                (OP_TYPE_INT | OP_TYPE_FLOAT, &[id, bits, ..]) => {
                    (id, Layout::scalar(bits as usize / 8))
                }
                (OP_TYPE_VECTOR, &[id, element, count]) => {
                    let count = (count as usize).next_power_of_two();
                    (id, Layout::scalar(types.layout(element).bytes * count))
                }
                (OP_TYPE_ARRAY, &[id, element, length]) => {
                    let (element, length) = (types.layout(element), constants.get(&length));
                    (id, Layout { bytes: element.bytes * length.unwrap_or(&0), ..element })
                }
                (OP_TYPE_STRUCT, [id, members @ ..]) => {
                    (*id, types.structure(members, packed.contains(id)))
                }
                _ => continue,
            };
            types.layouts.insert(id, layout);
        }
        types
    }

    fn layout(&self, id: u32) -> Layout {
        self.layouts.get(&id).copied().unwrap_or(Layout::POINTER)
    }

    fn structure(&self, members: &[u32], packed: bool) -> Layout {
        let mut whole = Layout::scalar(0);
        for member in members.iter().map(|member| self.layout(*member)) {
            let alignment = if packed { 1 } else { member.alignment };
            whole.bytes = whole.bytes.next_multiple_of(alignment) + member.bytes;
            whole.alignment = whole.alignment.max(alignment);
        }
        Layout { bytes: whole.bytes.next_multiple_of(whole.alignment), ..whole }
    }

    fn parameter(&self, id: u32) -> Parameter {
        match self.pointers.get(&id) {
            Some((STORAGE_WORKGROUP, _)) => Parameter::Local,
            // This is how a structure is passed by value.
            Some(&(STORAGE_FUNCTION, to)) => Parameter::Value { bytes: self.layout(to).bytes },
            Some(_) => Parameter::Pointer,
            None => Parameter::Value { bytes: self.layout(id).bytes },
        }
    }
}
