//! The variables that the command gets. The user's own settings stay.

use pti_abi::pti_view_kind::{self, *};
use pti_trace_request::Request;
use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

const COLLECTOR: &str = "INTEL_LIBITTNOTIFY64";

/// A warning if the request counts on ITT, and the user has given that to another tool.
pub fn check_collector(request: &Request) -> Option<String> {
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

pub fn variables(agent: &Path, request: &Request, has_counters: bool) -> Vec<(String, OsString)> {
    let has = |view: pti_view_kind| request.views.contains(&(view as u32));
    let library = request.library.as_os_str();
    let mut variables = vec![
        appended("LD_PRELOAD", b": ", agent.as_os_str(), b"libpti_trace_agent"),
        // AddressSanitizer refuses to start behind any preloaded library.
        appended("ASAN_OPTIONS", b":", "verify_asan_link_order=0".as_ref(), b"verify_asan_link"),
        // Whatever the views, the program may pause the recording through ITT.
        unless_set(COLLECTOR, library),
    ];
    // The library sets these when it is loaded, but the runtimes read them before that.
    if has(PTI_VIEW_RUNTIME_API) {
        variables.extend([
            appended("XPTI_SUBSCRIBERS", b",", library, b"libpti_view"),
            // To a list of the user's, the library adds its layer as the runtime starts.
            unless_set("UR_ENABLE_LAYERS", "UR_LAYER_TRACING"),
            unless_set("XPTI_FRAMEWORK_DISPATCHER", "libxptifw.so"),
            unless_set("XPTI_TRACE_ENABLE", "1"),
        ]);
    }
    if has(PTI_VIEW_COMMUNICATION) {
        variables.push(unless_set("CCL_ITT_LEVEL", "1"));
    }
    if request.from != 0 {
        // Lists and graphs that are built during the delay must be ready for timing.
        variables.push(unless_set("PTI_COLLECTION_MODE", "0"));
    }
    if has_counters {
        variables.push(unless_set("ZET_ENABLE_METRICS", "1"));
    }
    variables.extend(request.variables());
    variables
}

fn unless_set(name: &str, value: impl Into<OsString>) -> (String, OsString) {
    (name.into(), env::var_os(name).filter(|old| !old.is_empty()).unwrap_or(value.into()))
}

/// Puts `entry` at the end of a list, in place of those whose file name starts with `replaces`.
fn appended(name: &str, separators: &[u8], entry: &OsStr, replaces: &[u8]) -> (String, OsString) {
    let list = env::var_os(name).unwrap_or_default();
    let stays = |old: &&[u8]| {
        let file = old.rsplit(|byte| *byte == b'/').next().unwrap_or_default();
        !old.is_empty() && !file.starts_with(replaces)
    };
    let entries = list.as_bytes().split(|byte| separators.contains(byte)).filter(stays);
    let entries: Vec<_> = entries.chain([entry.as_bytes()]).collect();
    (name.into(), OsString::from_vec(entries.join(&separators[0])))
}
