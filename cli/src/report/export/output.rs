//! The file that `-o` names.

use super::draft::Draft;
use super::{chrome::Chrome, csv::Csv, perfetto::Perfetto, timeline};
use crate::report::text::of_path;
use crate::report::{tell, trace::Trace};
use anyhow::{Context, Result, bail, ensure};
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};

pub struct Output {
    path: PathBuf,
    kind: Kind,
}

enum Kind {
    Perfetto,
    Chrome,
    Csv,
}

impl Output {
    /// Checks all that can be known before there is anything to write.
    pub fn new(path: &Path) -> Result<Self> {
        let check = || {
            let kind = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
                Some("pftrace") => Kind::Perfetto,
                Some("json") => Kind::Chrome,
                Some("csv") => Kind::Csv,
                _ => {
                    bail!("the name must end in .pftrace (Perfetto), .json (Chrome trace) or .csv")
                }
            };
            ensure!(
                !path.is_dir() && !path.as_os_str().as_encoded_bytes().ends_with(b"/"),
                "it is a folder"
            );
            if path.is_file() {
                let existing = File::options().read(true).write(true).open(path)?;
                let is_capture = matches!(
                    pti_capture::Reader::new(existing),
                    Ok(_) | Err(pti_capture::Error::Newer(_))
                );
                ensure!(!is_capture, "it is a capture, which would be lost");
            }
            if !is_stream(path) {
                Draft::new(path)?;
            }
            Ok(Self { path: path.to_owned(), kind })
        };
        check().with_context(|| cannot_write(path))
    }

    /// If this fails, a file that was there is as it was.
    pub(in crate::report) fn write(&self, trace: &Trace) -> Result<()> {
        let write = || {
            if is_stream(&self.path) {
                return self.encode(trace, &File::create(&self.path)?);
            }
            Draft::new(&self.path)?.publish(|file| self.encode(trace, file))
        };
        write().with_context(|| cannot_write(&self.path))?;
        tell(&format!("wrote {}", of_path(&self.path)));
        Ok(())
    }

    fn encode(&self, trace: &Trace, file: &File) -> Result<()> {
        let file = BufWriter::with_capacity(1 << 18, file);
        match self.kind {
            Kind::Perfetto => timeline::write(trace, &mut Perfetto::new(file, trace)?),
            Kind::Chrome => timeline::write(trace, &mut Chrome::new(file, trace)?),
            Kind::Csv => timeline::write(trace, &mut Csv::new(file, trace)?),
        }
    }
}

/// A named pipe or a device is written to, not replaced.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", of_path(path))
}
