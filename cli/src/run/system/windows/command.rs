//! Finds the program as a shell would, and gives it the command line that the user wrote.

use crate::system::written_arguments;
use pti_trace_request::Request;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The kinds of file that can be started, in the order in which `cmd.exe` tries them.
const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];

/// The arguments must be the last of this process's own. They are passed on as they were written,
/// because each program splits its command line by rules of its own.
pub fn command(program: &OsStr, arguments: &[OsString], _agent: &Path, _: &Request) -> Command {
    let mut command = Command::new(find(program.as_ref()).unwrap_or(program.into()));
    if !arguments.is_empty() {
        command.raw_arg(written_arguments(arguments.len()));
    }
    command
}

/// Looks in the current folder and along `PATH`. Windows itself would look beside `pti-trace` first,
/// and would not find a batch file.
fn find(program: &Path) -> Option<PathBuf> {
    let is_bare = program.components().count() == 1;
    let path = env::var_os("PATH").filter(|_| is_bare).unwrap_or_default();
    let looks_here = !is_bare || env::var_os("NoDefaultCurrentDirectoryInExePath").is_none();
    let listed = env::split_paths(&path).filter(|folder| !folder.as_os_str().is_empty());
    let is_startable = |it: &OsStr| EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known));
    let names = match program.extension() {
        Some(extension) if is_startable(extension) => vec![program.into()],
        _ => EXTENSIONS.map(|extension| program.with_added_extension(extension)).into(),
    };
    let folders = looks_here.then(|| ".".into()).into_iter().chain(listed);
    let mut files = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    // The programs of the Microsoft Store are links that cannot be followed.
    let found = files.find(|file| file.symlink_metadata().is_ok_and(|it| !it.is_dir()))?;
    std::path::absolute(found).ok()
}
