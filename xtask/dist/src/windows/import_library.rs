//! Writes a DLL's import library, with the code that rustc uses for its own.

use super::image::Image;
use anyhow::{Context, Result};
use ar_archive_writer::{COFFShortExport, MachineTypes, write_import_library};
use std::{fs, io::Cursor, path::Path};

/// The library names the DLL by its file's name. Every export must be a function.
pub fn write(dll: &Path, library: &Path) -> Result<()> {
    let function = |name| COFFShortExport {
        name,
        ext_name: None,
        symbol_name: None,
        import_name: None,
        export_as: None,
        ordinal: 0,
        noname: false,
        data: false,
        private: false,
        constant: false,
    };
    let exports = Vec::from_iter(Image::read(dll)?.exports.into_iter().map(function));
    let name = dll.file_name().context("a DLL is a file")?.to_string_lossy();
    let (mut bytes, is_for_mingw, suits_whole_archive) = (Cursor::new(Vec::new()), false, true);
    let machine = MachineTypes::AMD64;
    write_import_library(
        &mut bytes,
        &name,
        &exports,
        machine,
        is_for_mingw,
        suits_whole_archive,
        &[],
    )?;
    fs::write(library, bytes.into_inner()).with_context(|| format!("writing {}", library.display()))
}
