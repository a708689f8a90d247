//! Names the agent to the dynamic linker, and the library to ITT.

use crate::run::captures::Captures;
use crate::run::environment::{appended, unless_set};
use crate::terminal::say;
use anyhow::{Context, Result, ensure};
use pti_trace_request::Request;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const COLLECTOR: &str = "INTEL_LIBITTNOTIFY64";

pub fn command(
    program: &OsStr,
    arguments: &[OsString],
    agent: &Path,
    request: &Request,
) -> Command {
    check_collector(request).into_iter().for_each(say);
    let mut command = Command::new(program);
    command.args(arguments).envs([
        appended("LD_PRELOAD", b": ", agent.as_os_str(), b"libpti_trace_agent"),
        // AddressSanitizer refuses to start behind any preloaded library.
        appended("ASAN_OPTIONS", b":", "verify_asan_link_order=0".as_ref(), b"verify_asan_link"),
        // Whatever the views, the program may pause the recording through ITT.
        unless_set(COLLECTOR, &request.library),
    ]);
    command
}

/// A warning if the request counts on ITT, and the user has given that to another tool.
fn check_collector(request: &Request) -> Option<String> {
    let tool =
        env::var_os(COLLECTOR).filter(|_| request.starts_paused || request.range.is_some())?;
    let name = Path::new(&tool).file_name()?;
    (!name.as_bytes().starts_with(b"libpti_view")).then(|| {
        format!(
            "warning: {COLLECTOR} names another tool, so the program's ITT calls cannot start the \
             recording; unset it if they should"
        )
    })
}

/// A path to `file` that can stand in `LD_PRELOAD` and `XPTI_SUBSCRIBERS`, which have no quoting.
pub fn listable(file: PathBuf, captures: &mut Captures) -> Result<PathBuf> {
    let is_plain =
        |path: &Path| !path.as_os_str().as_bytes().iter().any(|byte| b" :,$".contains(byte));
    if is_plain(&file) {
        return Ok(file);
    }
    let link = captures.temporary()?.join(file.file_name().unwrap_or_default());
    ensure!(
        is_plain(&link),
        "{} cannot be preloaded, because both its path and TMPDIR have a space, colon, comma \
         or dollar sign; set TMPDIR to a folder that has none",
        file.display()
    );
    std::os::unix::fs::symlink(file, &link)
        .with_context(|| format!("cannot make the link {}", link.display()))?;
    Ok(link)
}
