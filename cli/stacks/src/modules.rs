//! The program and the libraries in this process, as an unwinder needs them.

use addr2line::gimli::{BaseAddresses, EhFrameHdr, LittleEndian};
use framehop::ExplicitModuleSectionInfo;
use object::elf::{ELF_NOTE_GNU, FileHeader64, NT_GNU_BUILD_ID};
use object::read::elf::NoteIterator;
use pti_os::LoadedObject;
use std::ffi::OsStr;
use std::ops::{Deref, Range};
use std::os::unix::ffi::OsStrExt;
use std::path::{self, Path, PathBuf};
use std::{env, slice};

/// A program or library.
pub struct Module {
    /// As it was named when it was loaded. Empty for the program.
    name: PathBuf,
    pub build_id: Vec<u8>,
    /// What was added to the addresses in its file.
    pub base: u64,
    pub range: Range<u64>,
}

/// Bytes of a module. They are read only to unwind one of its frames, so it is still loaded.
pub struct Section(Range<usize>);

impl Default for Section {
    /// No bytes, at an address that is not null.
    fn default() -> Self {
        Self(1..1)
    }
}

impl Deref for Section {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the range is empty, or lies in a readable segment of a loaded module.
        unsafe { slice::from_raw_parts(self.0.start as *const u8, self.0.len()) }
    }
}

/// All modules by rising address, each with its tables for unwinding.
pub fn all() -> Vec<(Module, framehop::Module<Section>)> {
    let mut all = Vec::new();
    pti_os::find_object(|object| {
        if let Some(module) = Module::of(object) {
            let sections = unwind_sections(object).unwrap_or_default();
            let tables =
                framehop::Module::new(String::new(), module.range.clone(), module.base, sections);
            all.push((module, tables));
        }
        None::<()>
    });
    all.sort_by_key(|(module, _)| module.range.start);
    all
}

impl Module {
    fn of(object: &LoadedObject) -> Option<Self> {
        let segments = || object.segments(libc::PT_LOAD).map(|segment| object.range(segment));
        Some(Self {
            name: OsStr::from_bytes(object.path.to_bytes()).into(),
            build_id: build_id(object).unwrap_or_default(),
            base: object.base as u64,
            range: segments().next()?.start as u64..segments().last()?.end as u64,
        })
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.name.file_name().is_some_and(|name| name.as_bytes().starts_with(prefix.as_bytes()))
    }

    /// Where another process finds its file.
    pub fn path(&self) -> PathBuf {
        let is_program = self.name == Path::new("");
        let path = if is_program { env::current_exe() } else { path::absolute(&self.name) };
        path.unwrap_or_default()
    }
}

fn build_id(object: &LoadedObject) -> Option<Vec<u8>> {
    type Header = FileHeader64<object::LittleEndian>;
    let endian = object::LittleEndian;
    object.segments(libc::PT_NOTE).find_map(|segment| {
        let range = object.range(segment);
        // A tool that edits a library can leave its notes outside of what is loaded.
        let bytes = (range.end <= readable_end(object, range.start)?).then_some(Section(range))?;
        let notes = NoteIterator::<Header>::new(endian, segment.p_align, &bytes).ok()?;
        let mut notes = notes.map_while(Result::ok);
        let id = notes.find(|it| it.name() == ELF_NOTE_GNU && it.n_type(endian) == NT_GNU_BUILD_ID);
        Some(id?.desc().to_vec())
    })
}

/// The end of the readable segment that holds `address`.
fn readable_end(object: &LoadedObject, address: usize) -> Option<usize> {
    let readable = object.segments(libc::PT_LOAD).filter(|it| it.p_flags & libc::PF_R != 0);
    Some(readable.map(|it| object.range(it)).find(|range| range.contains(&address))?.end)
}

/// `.eh_frame_hdr`, and `.eh_frame` with the rest of its segment, since nothing tells its end.
fn unwind_sections(object: &LoadedObject) -> Option<ExplicitModuleSectionInfo<Section>> {
    let header = object.range(object.segments(libc::PT_GNU_EH_FRAME).next()?);
    let header = (header.end <= readable_end(object, header.start)?).then_some(Section(header))?;
    let bases = BaseAddresses::default().set_eh_frame_hdr(header.0.start as u64);
    let parsed = EhFrameHdr::new(&header, LittleEndian).parse(&bases, 8).ok()?;
    let start = parsed.eh_frame_ptr().direct().ok()? as usize;
    let frames = Section(start..readable_end(object, start)?);
    let in_file = |Section(range): &Section| {
        Some(
            range.start.wrapping_sub(object.base) as u64
                ..range.end.wrapping_sub(object.base) as u64,
        )
    };
    Some(ExplicitModuleSectionInfo {
        eh_frame_hdr_svma: in_file(&header),
        eh_frame_svma: in_file(&frames),
        eh_frame_hdr: Some(header),
        eh_frame: Some(frames),
        ..Default::default()
    })
}
