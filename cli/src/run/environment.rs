//! The variables that the command gets. The user's own settings stay.

use pti_abi::pti_view_kind::{self, *};
use pti_trace_request::Request;
use pti_trace_request::system::string_of;
use std::env::{self, consts::DLL_PREFIX, consts::DLL_SUFFIX};
use std::ffi::{OsStr, OsString};
use std::path::is_separator;

pub fn variables(request: &Request, has_counters: bool) -> Vec<(String, OsString)> {
    let has = |view: pti_view_kind| request.views.contains(&(view as u32));
    let library = request.library.as_os_str();
    let mut variables = Vec::new();
    // The library sets these when it is loaded, but the runtimes read them before that.
    if has(PTI_VIEW_RUNTIME_API) {
        variables.extend([
            appended("XPTI_SUBSCRIBERS", b",", library, format!("{DLL_PREFIX}pti_view").as_bytes()),
            // To a list of the user's, the library adds its layer as the runtime starts.
            unless_set("UR_ENABLE_LAYERS", "UR_LAYER_TRACING"),
            unless_set("XPTI_FRAMEWORK_DISPATCHER", format!("{DLL_PREFIX}xptifw{DLL_SUFFIX}")),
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

pub fn unless_set(name: &str, value: impl Into<OsString>) -> (String, OsString) {
    (name.into(), env::var_os(name).filter(|old| !old.is_empty()).unwrap_or(value.into()))
}

/// Puts `entry` at the end of a list, in place of those whose file name starts with `replaces`.
pub fn appended(
    name: &str,
    separators: &[u8],
    entry: &OsStr,
    replaces: &[u8],
) -> (String, OsString) {
    let list = env::var_os(name).unwrap_or_default();
    let stays = |old: &&[u8]| {
        let file = old.rsplit(|&byte| is_separator(byte.into())).next().unwrap_or_default();
        !old.is_empty() && !file.starts_with(replaces)
    };
    let entries = list.as_encoded_bytes().split(|byte| separators.contains(byte)).filter(stays);
    let entries: Vec<_> = entries.chain([entry.as_encoded_bytes()]).collect();
    (name.into(), string_of(entries.join(&separators[0])))
}
