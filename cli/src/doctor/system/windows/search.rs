//! Where a program finds its DLLs. This reads the import tables, and follows the search order that
//! Microsoft documents. No code of the program runs.

use super::shell;
use crate::child_check::Limit;
use anyhow::{Context, Result};
use object::read::{ReadCache, pe::PeFile64};
use object::{LittleEndian, pe::IMAGE_FILE_MACHINE_AMD64};
use pti_os::registry::unwide;
use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{env, fmt, fs::File, io};
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;

/// The names of the library.
pub const NAMES: &[&str] = &["pti_view-1.dll", "pti_view-0.dll"];

/// How a program or a library begins.
pub const MAGIC: &[u8] = b"MZ";

/// What a shell adds to the name of a program, and the interpreter of each sort of script.
pub const EXTENSIONS: &[(&str, Option<&str>)] =
    &[(".exe", None), (".bat", Some("cmd.exe")), (".cmd", Some("cmd.exe"))];

/// The names of Python's programs, before any version.
pub const PYTHONS: &[&str] = &["python", "pythonw", "py"];

/// The parts of PyTorch that can hold its profiler.
pub const TORCH: [&str; 2] = [r"torch\lib\torch_cpu.dll", r"torch\lib\torch_xpu.dll"];

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    OwnFolder,
    Python,
    System,
    CurrentFolder,
    Path,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::OwnFolder => "the program's own folder, which outranks PATH",
            Self::Python => "the folders that PyTorch adds, which outrank PATH",
            Self::System => "the system's folders, which outrank PATH",
            Self::CurrentFolder => "the current folder, which outranks PATH",
            Self::Path => "PATH",
        })
    }
}

pub struct Found {
    pub file: PathBuf,
    pub reason: Reason,
}

/// The path of a program, as its search for libraries sees it.
pub fn real_path(program: &Path) -> io::Result<PathBuf> {
    std::path::absolute(program)
}

/// Each PTI library that `file` needs, by name, also through other DLLs. `pythons` are the prefixes
/// of the Python in which it runs.
pub fn needed(file: &Path, pythons: &[PathBuf], _: Limit) -> Result<Vec<(String, Option<Found>)>> {
    let folders = folders(Some(file), pythons);
    let unreadable = || format!("{} is no program or DLL for x86-64", file.display());
    let mut waiting = VecDeque::from(imports(file).with_context(unreadable)?);
    let (mut seen, mut libraries) = (HashSet::new(), Vec::new());
    while let Some(name) = waiting.pop_front() {
        if !seen.insert(name.clone()) {
            continue;
        }
        match find(&name, &folders) {
            found if name.starts_with("pti_view") => libraries.push((name, found)),
            Some(Found { file, reason }) if reason != Reason::System => {
                waiting.extend(imports(&file).unwrap_or_default());
            }
            _ => {}
        }
    }
    Ok(libraries)
}

/// The library that `file` would get if it opened that name. Without a file, any program is meant.
pub fn opened(
    name: &str,
    file: Option<&Path>,
    pythons: &[PathBuf],
    _: Limit,
) -> Result<Option<Found>> {
    Ok(find(name, &folders(file, pythons)))
}

/// The variables with which a library finds what lies beside it, as it would in its program.
pub fn variables_to_load(library: &Path) -> Vec<(&'static str, String)> {
    let folder = library.parent().unwrap_or(library).display();
    vec![("PATH", format!("{folder};{}", env::var_os("PATH").unwrap_or_default().display()))]
}

/// The remedy that puts `ours` ahead of the way in which another library was found.
pub fn outrank(ours: &Path, rival: Option<Reason>) -> String {
    let folder = ours.parent().unwrap_or(ours);
    match rival {
        None | Some(Reason::Path) => {
            format!("To use pti-rs:\n{}", shell::put_first_on_path(folder))
        }
        Some(_) => format!(
            "No variable outranks that. To use pti-rs, copy both pti_view DLLs from {} into the \
             program's folder, in place of any that are there.",
            folder.display()
        ),
    }
}

pub(super) fn system_folder() -> PathBuf {
    let mut folder = [0; 1024];
    // SAFETY: the buffer has the stated length.
    unsafe { GetSystemDirectoryW(folder.as_mut_ptr(), folder.len() as u32) };
    unwide(&folder).into()
}

/// The folders that are searched, in their order. Python looks in neither the current folder nor
/// `PATH`, but PyTorch tries again with both.
fn folders(file: Option<&Path>, pythons: &[PathBuf]) -> Vec<(PathBuf, Reason)> {
    let system = system_folder();
    let windows = system.parent().unwrap_or(&system).to_owned();
    let own = file.and_then(Path::parent).map(|folder| (folder.to_owned(), Reason::OwnFolder));
    let added = pythons.iter().map(|prefix| (prefix.join(r"Library\bin"), Reason::Python));
    let path = env::var_os("PATH").unwrap_or_default();
    (own.into_iter().chain(added))
        .chain([system, windows.join("System"), windows].map(|folder| (folder, Reason::System)))
        .chain(env::current_dir().map(|folder| (folder, Reason::CurrentFolder)))
        .chain(env::split_paths(&path).map(|folder| (folder, Reason::Path)))
        .collect()
}

fn find(name: &str, folders: &[(PathBuf, Reason)]) -> Option<Found> {
    let mut all =
        folders.iter().map(|(folder, reason)| Found { file: folder.join(name), reason: *reason });
    all.find(|found| found.file.is_file())
}

/// The DLLs that a file imports, at its start or on first use, in lower case.
fn imports(file: &Path) -> Result<Vec<String>> {
    let data = ReadCache::new(File::open(file)?);
    let image = PeFile64::parse(&data)?;
    let machine = image.nt_headers().file_header.machine.get(LittleEndian);
    anyhow::ensure!(machine == IMAGE_FILE_MACHINE_AMD64, "it is for another processor");
    let mut names = Vec::new();
    if let Some(table) = image.import_table()? {
        for descriptor in table.descriptors()? {
            names.push(table.name(descriptor?.name.get(LittleEndian))?);
        }
    }
    let sections = image.section_table();
    if let Some(table) = image.data_directories().delay_load_import_table(&data, &sections)? {
        for descriptor in table.descriptors()? {
            names.push(table.name(descriptor?.dll_name_rva.get(LittleEndian))?);
        }
    }
    Ok(names.iter().map(|name| String::from_utf8_lossy(name).to_lowercase()).collect())
}
