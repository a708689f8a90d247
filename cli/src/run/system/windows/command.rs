//! Finds the program as a shell would, and gives it the command line that the user wrote.

use pti_trace_request::Request;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use windows_sys::Win32::System::Environment::GetCommandLineW;

/// The kinds of file that can be started, in the order in which `cmd.exe` tries them.
const EXTENSIONS: [&str; 4] = ["com", "exe", "bat", "cmd"];

/// The arguments must be the last of this process's own. They are passed on as they were written,
/// because each program splits its command line by rules of its own.
pub fn command(program: &OsStr, arguments: &[OsString], _agent: &Path, _: &Request) -> Command {
    let mut command = Command::new(find(program.as_ref()).unwrap_or(program.into()));
    if !arguments.is_empty() {
        let skipped = env::args_os().len() - arguments.len();
        command.raw_arg(OsString::from_wide(after_words(own_command_line(), skipped)));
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

fn own_command_line() -> &'static [u16] {
    // SAFETY: the string has a terminator, and lasts as long as the process.
    unsafe {
        let line = GetCommandLineW();
        std::slice::from_raw_parts(line, (0..).take_while(|&index| *line.add(index) != 0).count())
    }
}

/// The rest of a command line after so many words, by the rules of the C runtime and of Rust.
fn after_words(mut line: &[u16], count: usize) -> &[u16] {
    let is_blank = |unit: &u16| [b' ', b'\t'].map(u16::from).contains(unit);
    for word in 0..count {
        let (mut is_quoted, mut is_escaped) = (false, false);
        let is_inside = |unit: &&u16| {
            is_quoted ^= **unit == u16::from(b'"') && !is_escaped;
            // The name of the program has no escapes.
            is_escaped = **unit == u16::from(b'\\') && !is_escaped && word > 0;
            is_quoted || !is_blank(unit)
        };
        line = &line[line.iter().take_while(is_inside).count()..];
        line = &line[line.iter().take_while(|unit| is_blank(unit)).count()..];
    }
    line
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rest_of_a_command_line_is_left_as_it_was_written() {
        for (line, count, rest) in [
            (r#"a b  "c d"  e"#, 2, r#""c d"  e"#),
            (r#""C:\a b\" run x"#, 2, "x"),
            (r#"a "b\" c" d"#, 2, "d"),
            (r#"a "b\\" c d"#, 2, "c d"),
            (r#"a "b"" c" "" d"#, 3, "d"),
            ("a\tb", 3, ""),
        ] {
            let units = Vec::from_iter(line.encode_utf16());
            assert_eq!(String::from_utf16_lossy(after_words(&units, count)), rest, "{line}");
        }
    }
}
