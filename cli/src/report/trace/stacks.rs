//! The stacks of a process, and the line of each that the user wrote.

use super::ids::NameId;
use pti_capture::{Frame, Stack};
use rustc_hash::FxHashMap;
use std::iter;

/// A damaged capture may have frames that call each other in a ring.
const MOST_FRAMES: usize = 1024;

/// Parts of the paths of source files that came with Python, a package or a compiler.
const INSTALLED: [&str; 10] = [
    "/site-packages/",
    "/dist-packages/",
    "/lib/python3",
    "/lib64/python3",
    "/pti_rs/",
    "<frozen ",
    "/usr/include/",
    "/include/c++/",
    "/include/sycl/",
    "/opt/intel/",
];

/// How the names of the libraries between a program and its GPU begin.
const RUNTIMES: [&str; 14] = [
    "libpti",
    "libze_",
    "libur_",
    "libumf",
    "libsycl",
    "libxpti",
    "libmkl",
    "libdnnl",
    "libccl",
    "libomptarget",
    "libc.so",
    "libstdc++",
    "libpthread",
    "ld-linux",
];

/// A place in a program's source. Without debug information only the function is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SourceLine {
    pub file: NameId,
    pub line: u32,
    pub function: NameId,
}

#[derive(Default)]
pub struct Stacks {
    pub stacks: FxHashMap<u32, Stack>,
    pub frames: FxHashMap<u32, Frame>,
    /// The path of each module.
    pub modules: FxHashMap<u32, String>,
}

impl Stacks {
    /// A frame and its callers, from the innermost outwards.
    pub fn walk(&self, innermost: u32) -> impl Iterator<Item = &Frame> {
        let frame = |id| self.frames.get(&id).filter(|_| id != 0);
        iter::successors(frame(innermost), move |inner| frame(inner.caller)).take(MOST_FRAMES)
    }

    /// Whether a frame lies in one of the libraries between a program and its GPU.
    pub fn is_runtime(&self, frame: &Frame) -> bool {
        let path = self.modules.get(&frame.module).map_or("", String::as_str);
        let name = path.rsplit('/').next().unwrap_or(path);
        RUNTIMES.iter().any(|start| name.starts_with(start))
    }

    /// The innermost frame that the user wrote, in Python if there is one. A program that is itself
    /// installed has none, so its innermost Python frame stands in. `text` gives a name's text.
    pub(super) fn users_frame<'a>(
        &self,
        stack: &Stack,
        text: impl Fn(u32) -> &'a str,
    ) -> Option<&Frame> {
        let is_own = |frame: &&Frame| !INSTALLED.iter().any(|part| text(frame.file).contains(part));
        let python = || self.walk(stack.python);
        let native =
            || self.walk(stack.native).filter(|frame| !self.is_runtime(frame)).filter(is_own);
        (python().find(is_own))
            .or_else(|| python().next())
            .or_else(|| native().find(|frame| frame.file != 0 && frame.line != 0))
            .or_else(|| native().find(|frame| frame.function != 0))
    }
}
