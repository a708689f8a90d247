//! What the user probably meant by a command that cannot be started.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;

pub fn advice(program: &OsStr, error: ErrorKind) -> Option<String> {
    let (path, text) = (Path::new(program), program.to_string_lossy());
    let is_assignment = text.split_once('=').is_some_and(|(name, _)| !name.contains([' ', '/']));
    Some(match error {
        ErrorKind::NotFound if path.is_file() && text.contains('/') => {
            "the file is there, so its interpreter is missing".into()
        }
        ErrorKind::NotFound if path.is_file() => format!("for the file here, write ./{text}"),
        ErrorKind::NotFound if is_assignment => "set variables before `pti-trace`".into(),
        ErrorKind::NotFound if text.contains(' ') => {
            "give a command and its arguments without quotes, or after `sh -c`".into()
        }
        ErrorKind::PermissionDenied if path.is_file() => {
            "make it executable, or name its interpreter before it".into()
        }
        _ => return None,
    })
}
