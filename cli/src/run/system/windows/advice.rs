//! Why a command did not start, or left no capture.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;

/// What the user probably meant by a command that cannot be started.
pub fn advice(program: &OsStr, error: ErrorKind) -> Option<String> {
    let (path, text) = (Path::new(program), program.to_string_lossy());
    let is_program = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("exe"));
    Some(match error {
        _ if path.is_file() && !is_program => "name its interpreter before it".into(),
        ErrorKind::NotFound if text.contains(' ') && !is_program => {
            "give a command and its arguments without quotes, or after `cmd /c`".into()
        }
        _ => return None,
    })
}

pub fn explain_no_capture(_program: &OsStr) -> String {
    "the trace is empty: no traced process of the command started Level Zero. Work on the CPU or \
     through OpenCL is not traced, nor is a process that a service starts for the command, as with \
     runas, ssh or WSL: put pti-trace inside such a wrapper."
        .into()
}
