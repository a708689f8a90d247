//! Gives each kind of record its name and its details.

use super::external::ExternalIds;
use super::format::{Category, Detail, Format, Key, Role, TextId};
use super::texts::{Text, Texts};
use crate::report::analysis::work::Work;
use crate::report::trace::{PathId, Process, SourceLine, memory_label};
use anyhow::Result;
use pti_capture::{Call, CallKind, Memory, Operation, OperationKind, Range, RangeKind};

/// Gathers the details of one slice after another, for one process.
pub struct Describer<'a, 'b, F> {
    pub process: &'a Process<'a>,
    /// The process's place in the trace.
    pub place: usize,
    pub texts: &'b mut Texts<'a>,
    pub format: &'b mut F,
    pub external_ids: ExternalIds,
    pub details: Vec<(Key, Detail)>,
}

/// The name that an operation has in the summary, and its full name.
pub fn names_of(process: &Process, operation: &Operation) -> (Text, Text) {
    let name = Text::Name(process.name(operation.name));
    (Work::of(process, operation).map_or(name, Text::Work), name)
}

impl<F: Format> Describer<'_, '_, F> {
    pub fn name(&mut self, text: Text) -> Result<TextId> {
        self.texts.id(Role::Name, text, self.format)
    }

    pub fn text(&mut self, key: Key, text: Text) -> Result<()> {
        let id = self.texts.id(Role::Detail, text, self.format)?;
        self.details.push((key, Detail::Shared(id)));
        Ok(())
    }

    pub fn number(&mut self, key: Key, number: u64) {
        self.details.push((key, Detail::Number(number)));
    }

    /// Adds a number for which 0 means that there is none.
    pub fn known(&mut self, key: Key, number: u32) {
        if number != 0 {
            self.number(key, number.into());
        }
    }

    pub fn memory(&mut self, key: Key, memory: Memory) -> Result<()> {
        match memory {
            Memory::Unknown => Ok(()),
            _ => self.text(key, Text::Word(memory_label(memory))),
        }
    }

    pub fn path(&mut self, path: PathId) -> Result<()> {
        if path == 0 { Ok(()) } else { self.text(Key::Range, Text::Path(path)) }
    }

    pub fn line(&mut self, line: Option<SourceLine>) -> Result<()> {
        let Some(line) = line.filter(|line| line.file != 0) else { return Ok(()) };
        self.known(Key::Line, line.line);
        self.text(Key::File, Text::Name(line.file))
    }

    /// Adds who asked for something, apart from the source line.
    pub fn caller(&mut self, thread: u32, correlation: u32, range: u32, stack: u32) -> Result<()> {
        self.known(Key::Thread, thread);
        self.known(Key::Correlation, correlation);
        if let Some(ids) = self.external_ids.of(correlation) {
            self.details.push((Key::ExternalIds, Detail::Plain(ids)));
        }
        if stack != 0 {
            self.text(Key::Stack, Text::Stack(self.place, stack))?;
        }
        self.path(self.process.path(range))
    }

    pub fn call(&mut self, call: &Call) -> Result<(Category, TextId)> {
        let category = match call.kind() {
            CallKind::Runtime => Category::Runtime,
            CallKind::Driver => Category::Driver,
            CallKind::Wait => Category::Wait,
            CallKind::Communication => Category::Communication,
            CallKind::Unknown => Category::Other,
        };
        self.caller(call.thread, call.correlation, call.range, call.stack)?;
        self.line(self.process.line(call.stack))?;
        self.known(Key::Result, call.result);
        if category == Category::Communication {
            self.number(Key::Bytes, call.bytes_sent);
            self.number(Key::BytesReceived, call.bytes_received);
            self.number(Key::Communicator, call.communicator);
        }
        if call.subject != 0 {
            self.text(Key::Subject, Text::Name(self.process.name(call.subject)))?;
        }
        Ok((category, self.name(Text::Name(self.process.name(call.name)))?))
    }

    pub fn operation(&mut self, operation: &Operation) -> Result<(Category, TextId)> {
        let category = match operation.kind() {
            OperationKind::Kernel => Category::Kernel,
            OperationKind::Copy => Category::Copy,
            OperationKind::Fill => Category::Fill,
            OperationKind::Barrier => Category::Barrier,
            OperationKind::Unknown => Category::Other,
        };
        let process = self.process;
        let (name, full_name) = names_of(process, operation);
        self.text(Key::FullName, full_name)?;
        self.caller(operation.thread, operation.correlation, operation.range, operation.stack)?;
        let told =
            SourceLine { file: process.name(operation.file), line: operation.line, function: 0 };
        self.line(process.line(operation.stack).filter(|line| line.file != 0).or(Some(told)))?;
        if let Some(queued) = operation.since_submit {
            self.number(Key::Queued, queued);
        }
        self.kernel(operation);
        if matches!(category, Category::Copy | Category::Fill) {
            self.number(Key::Bytes, operation.bytes);
        }
        self.memory(Key::From, operation.source())?;
        self.memory(Key::To, operation.destination())?;
        if let Some(peer) = process.device(operation.peer) {
            self.text(Key::Peer, Text::Device(peer))?;
        }
        Ok((category, self.name(name)?))
    }

    /// Adds how a kernel was launched, and what the compiler made of it.
    fn kernel(&mut self, operation: &Operation) {
        let kernel = self.process.kernels.get(&operation.kernel);
        if let Some(it) = operation.geometry {
            let triples = [
                (Key::Groups, [it.groups_x, it.groups_y, it.groups_z]),
                (Key::GroupSize, [it.size_x, it.size_y, it.size_z]),
            ];
            let known = triples.into_iter().filter(|triple| triple.1 != [0; 3]);
            self.details.extend(known.map(|(key, triple)| (key, Detail::Triple(triple))));
        }
        let launched = operation.geometry.map(|it| it.local_memory_bytes);
        if let Some(bytes) = launched.max(kernel.map(|it| it.local_bytes)) {
            self.number(Key::LocalBytes, bytes.into());
        }
        if let Some(kernel) = kernel {
            self.known(Key::SimdWidth, kernel.simd_width);
            self.number(Key::PrivateBytes, kernel.private_bytes.into());
            self.number(Key::SpillBytes, kernel.spill_bytes.into());
            self.known(Key::Registers, kernel.registers);
        }
    }

    pub fn range(&mut self, range: &Range) -> Result<(Category, TextId)> {
        self.known(Key::Thread, range.thread);
        self.path(self.process.path(range.id))?;
        if range.domain != 0 {
            self.text(Key::Domain, Text::Name(self.process.name(range.domain)))?;
        }
        let is_marker = range.kind() == RangeKind::Marker;
        let category = if is_marker { Category::Marker } else { Category::Range };
        Ok((category, self.name(Text::Name(self.process.name(range.name)))?))
    }
}
