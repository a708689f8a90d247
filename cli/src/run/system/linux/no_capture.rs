//! Why a command left no capture.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

pub fn explain_no_capture(program: &OsStr) -> String {
    let reason = match open(program).as_ref().and_then(obstacle) {
        Some(obstacle) => {
            format!("{} {obstacle}, so the agent cannot be loaded into it", program.display())
        }
        None => "no process of the command started Level Zero. Work on the CPU or through OpenCL \
                 is not traced, nor is a process that loses its environment, as under sudo, ssh, \
                 `env -i` or a container: put pti-trace inside such a wrapper"
            .into(),
    };
    format!("the trace is empty: {reason}.")
}

fn open(program: &OsStr) -> Option<File> {
    if Path::new(program).components().count() > 1 {
        return File::open(program).ok();
    }
    env::split_paths(&env::var_os("PATH")?).find_map(|folder| File::open(folder.join(program)).ok())
}

fn obstacle(program: &File) -> Option<&'static str> {
    const PT_INTERP: u64 = 3;
    let number = |offset: u64, length: usize| {
        let mut bytes = [0; 8];
        program.read_exact_at(&mut bytes[..length], offset).ok()?;
        Some(u64::from_le_bytes(bytes))
    };
    if number(0, 5)? != u64::from_le_bytes(*b"\x7fELF\x02\0\0\0") {
        return None;
    }
    if program.metadata().ok()?.mode() & (libc::S_ISUID | libc::S_ISGID) != 0 {
        return Some("is setuid or setgid");
    }
    let (table, entry_size, entries) = (number(32, 8)?, number(54, 2)?, number(56, 2)?);
    let mut segments = (0..entries).map(|index| number(table.checked_add(index * entry_size)?, 4));
    (!segments.any(|kind| kind == Some(PT_INTERP))).then_some("is linked statically")
}
