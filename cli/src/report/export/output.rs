//! The file that `-o` names.

use super::draft::Draft;
use super::{bundle, chrome::Chrome, csv::Csv, perfetto::Perfetto, timeline};
use crate::report::analysis::Analysis;
use crate::report::text::{of_path, tell};
use crate::report::trace::Trace;
use crate::report::units;
use anyhow::{Context, Result, bail, ensure};
use pti_capture::{EXTENSION, Error, Reader};
use std::fs::{self, File};
use std::io::{BufWriter, Seek};
use std::path::{Path, PathBuf};

pub struct Output {
    path: PathBuf,
    kind: Kind,
}

enum Kind {
    Perfetto,
    Chrome,
    Csv,
    Capture,
}

/// About the largest file that chrome://tracing opens.
const CHROME_LIMIT: u64 = 256_000_000;
/// The same for Perfetto. A browser gives Perfetto's page about 2 GB, and a trace can grow fourfold
/// as it is loaded.
const PERFETTO_LIMIT: u64 = 500_000_000;
/// The same for JSON in Perfetto, which is too wordy to grow, but must fit.
const PERFETTO_JSON_LIMIT: u64 = 1_000_000_000;

impl Kind {
    /// The viewer that may not open a file of that size, and what to do.
    fn size_warning(&self, size: u64) -> Option<String> {
        const SERVE: &str =
            "run Perfetto's `trace_processor --httpd FILE` and then open ui.perfetto.dev";
        let (viewer, remedy) = match self {
            Self::Perfetto if size > PERFETTO_LIMIT => ("ui.perfetto.dev alone", SERVE),
            Self::Chrome if size > PERFETTO_JSON_LIMIT => ("a browser", SERVE),
            Self::Chrome if size > CHROME_LIMIT => {
                ("chrome://tracing", "open it in ui.perfetto.dev")
            }
            _ => return None,
        };
        let smaller = if matches!(self, Self::Chrome) { ", write a .pftrace" } else { "" };
        Some(format!(
            "at {} it may be too large for {viewer}: {remedy}{smaller}, or keep the capture with -o NAME.pticap and write a part of it, as with `report --from 1s --to 2s`",
            units::bytes(size as f64)
        ))
    }
}

impl Output {
    /// Checks all that can be known before there is anything to write.
    pub fn new(path: &Path) -> Result<Self> {
        Self::checked(path, false)
    }

    /// The same for `run`, whose capture replaces that of an earlier run.
    pub fn of_run(path: &Path) -> Result<Self> {
        Self::checked(path, true)
    }

    fn checked(path: &Path, renews_capture: bool) -> Result<Self> {
        let check = || {
            let kind = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
                Some("pftrace") => Kind::Perfetto,
                Some("json") => Kind::Chrome,
                Some("csv") => Kind::Csv,
                Some(EXTENSION) => Kind::Capture,
                _ => bail!(
                    "the name must end in .pftrace (Perfetto), .json (Chrome trace), .csv or \
                     .{EXTENSION} (the capture)"
                ),
            };
            ensure!(
                !path.is_dir() && !path.to_string_lossy().ends_with(std::path::is_separator),
                "it is a folder"
            );
            if path.is_file() {
                let existing = File::options().read(true).write(true).open(path)?;
                let is_renewed = renews_capture && matches!(kind, Kind::Capture);
                ensure!(
                    is_renewed || !holds_captures(&existing)?,
                    "it is a capture, which would be lost"
                );
            }
            if !is_stream(path) {
                Draft::new(path)?;
            }
            Ok(Self { path: path.to_owned(), kind })
        };
        check().with_context(|| cannot_write(path))
    }

    pub(in crate::report) fn is_capture(&self) -> bool {
        matches!(self.kind, Kind::Capture)
    }

    /// Writes the timeline. If that fails, a file that was there is as it was.
    pub(in crate::report) fn write(&self, trace: &Trace, analysis: &Analysis) -> Result<()> {
        let write = || {
            if is_stream(&self.path) {
                return self.encode(trace, analysis, &File::create(&self.path)?);
            }
            Draft::new(&self.path)?.publish(|file| self.encode(trace, analysis, file))
        };
        write().with_context(|| cannot_write(&self.path))?;
        tell(&format!("wrote {}", of_path(&self.path)));
        let size = fs::metadata(&self.path).map_or(0, |metadata| metadata.len());
        if let Some(warning) = self.kind.size_warning(size) {
            tell(&format!("warning: {}: {warning}", of_path(&self.path)));
        }
        Ok(())
    }

    fn encode(&self, trace: &Trace, analysis: &Analysis, file: &File) -> Result<()> {
        let file = BufWriter::with_capacity(1 << 18, file);
        match self.kind {
            Kind::Perfetto => timeline::write(trace, analysis, &mut Perfetto::new(file, trace)?),
            Kind::Chrome => timeline::write(trace, analysis, &mut Chrome::new(file, trace)?),
            Kind::Csv => timeline::write(trace, analysis, &mut Csv::new(file, trace)?),
            Kind::Capture => bundle::write(trace, file),
        }
    }
}

fn holds_captures(mut file: &File) -> Result<bool> {
    let is_bundle = !matches!(pti_capture::bundle::members(file), Ok(None));
    file.rewind()?;
    Ok(is_bundle || matches!(Reader::new(file), Ok(_) | Err(Error::Newer(_))))
}

/// Whether it is a named pipe or a device, which is written to and not replaced.
fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", of_path(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_format_is_held_against_its_own_viewers() {
        let warning = |kind: Kind, megabytes: u64| kind.size_warning(megabytes * 1_000_000);
        assert_eq!(warning(Kind::Chrome, 256), None);
        assert_eq!(warning(Kind::Perfetto, 500), None);
        assert_eq!(warning(Kind::Csv, 100_000), None);
        assert!(warning(Kind::Chrome, 257).unwrap().contains("chrome://tracing"));
        for (kind, megabytes) in [(Kind::Perfetto, 501), (Kind::Chrome, 1001)] {
            assert!(warning(kind, megabytes).unwrap().contains("trace_processor --httpd"));
        }
    }
}
