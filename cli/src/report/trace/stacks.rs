//! The stacks of a process, and the line of each that the user wrote.

use super::ids::NameId;
use crate::report::text::file_name;
use pti_capture::{Frame, Stack};
use rustc_hash::FxHashMap;
use std::iter;

/// A damaged capture may have frames that call each other in a ring.
const MOST_FRAMES: usize = 1024;

/// Parts of the paths of source files that came with Python, a package or a compiler. They are
/// in lower case, and have slashes on either system.
const INSTALLED: &[&str] = &[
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
    "/intel/oneapi/",
    "/microsoft visual studio/",
    "/windows kits/",
];

/// How the names of the libraries between a program and its GPU begin, in lower case.
const RUNTIMES: &[&str] = &[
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

/// The same for DLLs.
const RUNTIME_DLLS: &[&str] = &[
    "pti",
    "ze_",
    "ur_",
    "umf",
    "sycl",
    "xpti",
    "mkl_",
    "dnnl",
    "omptarget",
    "ntdll.",
    "kernel32.",
    "kernelbase.",
    "ucrtbase.",
    "vcruntime",
    "msvcp",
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
        let name = file_name(path).to_ascii_lowercase();
        let runtimes = if name.ends_with(".dll") { RUNTIME_DLLS } else { RUNTIMES };
        runtimes.iter().any(|start| name.starts_with(start))
    }

    /// The innermost frame that the user wrote, in Python if there is one. A program that is itself
    /// installed has none, so its innermost Python frame stands in. `text` gives a name's text.
    pub(super) fn users_frame<'a>(
        &self,
        stack: &Stack,
        text: impl Fn(u32) -> &'a str,
    ) -> Option<&Frame> {
        let is_own = |frame: &&Frame| !is_installed(text(frame.file));
        let python = || self.walk(stack.python);
        let native =
            || self.walk(stack.native).filter(|frame| !self.is_runtime(frame)).filter(is_own);
        (python().find(is_own))
            .or_else(|| python().next())
            .or_else(|| native().find(|frame| frame.file != 0 && frame.line != 0))
            .or_else(|| native().find(|frame| frame.function != 0))
    }
}

/// Whether a source file came with Python, a package or a compiler.
fn is_installed(file: &str) -> bool {
    // On Windows, Python's own library is `Lib`, under a prefix with any name.
    let is_pythons = file.contains(r"\Lib\") && file.ends_with(".py");
    let file = file.to_ascii_lowercase().replace('\\', "/");
    is_pythons || INSTALLED.iter().any(|part| file.contains(part))
}
