//! The texts that many slices share. Each is spelled and escaped once.

use super::format::{Format, Role, TextId};
use crate::report::analysis::Analysis;
use crate::report::analysis::work::Work;
use crate::report::shorten::shorten;
use crate::report::text::file_name;
use crate::report::trace::{DeviceId, NameId, PathId, Process, Trace};
use anyhow::Result;
use itertools::Itertools;
use pti_capture::Frame;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// About the room that the summary has for a kernel's name.
const NAME_WIDTH: usize = 50;

/// How many frames of a stack a file holds if it repeats them for each slice.
const BRIEF_STACK: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Text {
    Name(NameId),
    /// A kernel or a transfer, as the summary names it.
    Work(Work),
    Path(PathId),
    Device(DeviceId),
    /// A stack of the process at that place in the trace.
    Stack(usize, u32),
    Word(&'static str),
}

pub struct Texts<'a> {
    trace: &'a Trace<'a>,
    short_names: FxHashMap<NameId, String>,
    ids: FxHashMap<(Role, Text), TextId>,
}

impl<'a> Texts<'a> {
    pub fn new(trace: &'a Trace, analysis: &Analysis) -> Self {
        let kernels = analysis.work.kernels().into_keys().sorted().collect_vec();
        let names = kernels.iter().map(|&name| trace.names[name].clone()).collect_vec();
        let short_names = kernels.into_iter().zip(shorten(&names, NAME_WIDTH)).collect();
        Self { trace, short_names, ids: FxHashMap::default() }
    }

    pub fn id<F: Format>(&mut self, role: Role, text: Text, format: &mut F) -> Result<TextId> {
        if let Some(&id) = self.ids.get(&(role, text)) {
            return Ok(id);
        }
        let id = format.intern(role, &self.spell(text, F::SHARES_TEXTS))?;
        self.ids.insert((role, text), id);
        Ok(id)
    }

    fn spell(&self, text: Text, is_whole: bool) -> Cow<'_, str> {
        let trace = self.trace;
        match text {
            Text::Name(name) => trace.names[name].as_str().into(),
            Text::Work(Work::Kernel(name)) if self.short_names.contains_key(&name) => {
                self.short_names[&name].as_str().into()
            }
            Text::Work(work) => work.label(trace).into(),
            Text::Path(path) => trace.path_label(path).unwrap_or_default().into(),
            Text::Device(device) => trace.device_label(Some(device)).into(),
            Text::Stack(process, id) => self.stack(&trace.processes[process], id, is_whole).into(),
            Text::Word(word) => word.into(),
        }
    }

    /// A stack's frames from the innermost outwards, those of Python first. A whole stack has a line
    /// for each. A brief one has the first few that are not of a GPU runtime, on one line.
    fn stack(&self, process: &Process, id: u32, is_whole: bool) -> String {
        let stacks = &process.stacks;
        let Some(stack) = stacks.stacks.get(&id) else { return String::new() };
        let (python, native) = (stacks.walk(stack.python), stacks.walk(stack.native));
        if is_whole {
            return python.chain(native).map(|frame| self.frame(process, frame, true)).join("\n");
        }
        let native = native.filter(|frame| stack.python == 0 && !stacks.is_runtime(frame));
        let frames = python.chain(native).take(BRIEF_STACK);
        frames.map(|frame| self.frame(process, frame, false)).join("; ")
    }

    /// A frame, such as `sweep (solve.py:17)` or `main (app+0x1a2b)`.
    fn frame(&self, process: &Process, frame: &Frame, is_whole: bool) -> String {
        let name = |id| self.trace.names[process.name(id)].as_str();
        let place = match process.stacks.modules.get(&frame.module) {
            Some(module) if frame.file == 0 => format!("{module}+{:#x}", frame.offset),
            _ => format!("{}:{}", name(frame.file), frame.line),
        };
        let (mut function, mut place) = (name(frame.function), place.as_str());
        if !is_whole {
            let brief = function.split(['(', '<']).next().filter(|brief| !brief.is_empty());
            function = brief.unwrap_or(function);
            place = file_name(place);
        }
        if frame.function == 0 { place.into() } else { format!("{function} ({place})") }
    }
}
