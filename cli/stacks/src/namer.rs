//! Appends the names of native frames to captures whose processes have ended.

use crate::symbols::{self, Source};
use pti_capture::{End, Ending, Error, Frame, Module, Name, Note, Process, Reader, Record, Writer};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A module's path and build id.
type ModuleFile = (Vec<u8>, Vec<u8>);

/// The names of a module's addresses, or why there are none.
type Sources = Result<HashMap<u64, Source>, String>;

/// Names the frames of several captures, and reads each library once for all of them.
#[derive(Default)]
pub struct Namer {
    captures: Vec<Capture>,
}

struct Capture {
    path: PathBuf,
    length: u64,
    names: Vec<Name>,
    /// The frames that have no name yet.
    frames: BTreeMap<ModuleFile, Vec<Frame>>,
    /// The last record, if the capture is complete.
    end: Option<End>,
}

impl Namer {
    /// Reads a capture. It is left as it is if it is damaged, or if its process still runs.
    pub fn add(&mut self, path: &Path, still_runs: impl Fn(&Process) -> bool) -> Result<(), Error> {
        let mut reader = Reader::new(File::open(path)?)?;
        let (mut names, mut modules, mut frames) = (Vec::new(), HashMap::new(), BTreeMap::new());
        let mut end = None;
        while let Some(record) = reader.read()? {
            match record {
                Record::Process(process) if still_runs(&process) => return Ok(()),
                Record::Name(name) => names.push(name),
                Record::Module(Module { id, path, build_id }) => {
                    modules.insert(id, (path, build_id));
                }
                Record::Frame(frame) => _ = frames.insert(frame.id, frame),
                Record::End(last) => end = Some(last),
                _ => {}
            }
        }
        let end = match reader.ending() {
            Ending::Complete => end,
            Ending::Unfinished => None,
            Ending::CutOff | Ending::Damaged { .. } => return Ok(()),
        };
        let length = reader.bytes_read();
        let mut capture = Capture { path: path.into(), length, names, frames: [].into(), end };
        for frame in frames.into_values().filter(|frame| frame.function == 0) {
            if let Some(module) = modules.get(&frame.module) {
                capture.frames.entry(module.clone()).or_default().push(frame);
            }
        }
        self.captures.extend((!capture.frames.is_empty()).then_some(capture));
        Ok(())
    }

    /// Appends the names. Gives the captures that could not be written, which stay as they were.
    pub fn finish(self) -> Vec<(PathBuf, io::Error)> {
        let mut wanted = HashMap::<_, BTreeSet<_>>::new();
        for (module, frames) in self.captures.iter().flat_map(|capture| &capture.frames) {
            wanted.entry(module).or_default().extend(frames.iter().map(|frame| frame.offset));
        }
        let look_up = |(module, addresses)| (module, sources(module, Vec::from_iter(addresses)));
        let sources = wanted.into_iter().map(look_up).collect();
        let failure = |it: &Capture| Some((it.path.clone(), it.append(&sources).err()?));
        self.captures.iter().filter_map(failure).collect()
    }
}

fn sources((path, build_id): &ModuleFile, addresses: Vec<u64>) -> Sources {
    let path = Path::new(OsStr::from_bytes(path));
    match symbols::look_up(path, build_id, &addresses) {
        Ok(sources) => Ok(addresses.into_iter().zip(sources).collect()),
        Err(error) => Err(format!("The frames in {} have no names: {error}.", path.display())),
    }
}

impl Capture {
    fn append(&self, sources: &HashMap<&ModuleFile, Sources>) -> io::Result<()> {
        let mut blocks = Vec::new();
        let mut writer = Writer::resume(&mut blocks, &self.names);
        for (module, frames) in &self.frames {
            match &sources[module] {
                Ok(sources) => {
                    for frame in frames {
                        let Source { function, file, line } = &sources[&frame.offset];
                        let (function, file) = (writer.name(function)?, writer.name(file)?);
                        if (function, file) != (0, 0) {
                            let named = Frame { function, file, line: *line, ..*frame };
                            writer.write(&Record::Frame(named))?;
                        }
                    }
                }
                Err(text) => {
                    writer.write(&Record::Note(Note { text: text.clone(), ..Note::default() }))?
                }
            }
        }
        self.end.iter().try_for_each(|&end| writer.write(&Record::End(end)))?;
        writer.flush()?;
        let mut file = File::options().append(true).open(&self.path)?;
        if file.metadata()?.len() != self.length {
            return Err(io::Error::other("it is still being written"));
        }
        file.write_all(&blocks).inspect_err(|_| _ = file.set_len(self.length))
    }
}
