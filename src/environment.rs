//! The variables through which the SYCL runtime and oneCCL find us. The user's settings stay.

use crate::os::{self, names};
use std::ffi::{OsStr, OsString};
use std::path::Path;

const SUBSCRIBERS: &str = "XPTI_SUBSCRIBERS";
pub const DISPATCHER: &str = "XPTI_FRAMEWORK_DISPATCHER";
const TRACE_ENABLE: &str = "XPTI_TRACE_ENABLE";
const LAYERS: &str = "UR_ENABLE_LAYERS";
const COLLECTOR: &str = "INTEL_LIBITTNOTIFY64";
const TRACING_LAYER: &str = "UR_LAYER_TRACING";

/// The variables to set, for the library at `own`. A PTI library that a parent process named gives
/// way to this one.
pub fn changes(
    own: &Path,
    variable: impl Fn(&'static str) -> Option<OsString>,
) -> Vec<(&'static str, OsString)> {
    let value = |name| variable(name).filter(|value| !value.is_empty());
    let list = |name| value(name).unwrap_or_default().to_string_lossy().into_owned();
    // A list has no way to quote a comma, but the system also knows a loaded library by its name.
    let path = os::path_for_variable(own).filter(|path| !path.contains(','));
    let listed = path.as_deref().unwrap_or(names::LIBRARY);
    let collector = value(COLLECTOR).filter(|collector| !is_pti(collector));
    let wanted = [
        (SUBSCRIBERS, joined(&list(SUBSCRIBERS), ',', listed, |entry| is_pti(entry.as_ref()))),
        (DISPATCHER, value(DISPATCHER).unwrap_or(names::XPTI_DISPATCHER.into())),
        (TRACE_ENABLE, value(TRACE_ENABLE).unwrap_or("1".into())),
        // A list of the user's gets ours only once the runtime is known: see `with_tracing_layer`.
        (LAYERS, value(LAYERS).unwrap_or(TRACING_LAYER.into())),
    ];
    let for_itt = cfg!(has_itt).then(|| (COLLECTOR, collector.unwrap_or(own.into())));
    wanted
        .into_iter()
        .chain(for_itt)
        .filter(|(name, wanted)| value(name).as_ref() != Some(wanted))
        .collect()
}

/// The variable to set as the runtime starts, if its list of layers lacks ours. SYCL 2025 puts `;`
/// between layers. SYCL 2026.2 puts `,`, and hangs on a `;`.
pub fn with_tracing_layer(
    is_sycl_2025: bool,
    variable: impl Fn(&'static str) -> Option<OsString>,
) -> Option<(&'static str, OsString)> {
    // A program that has removed the variable wants no layer.
    let list = variable(LAYERS)?.into_string().ok().filter(|list| !list.is_empty())?;
    let separator = if is_sycl_2025 { ';' } else { ',' };
    let is_listed = list.split([';', ',']).any(|layer| layer == TRACING_LAYER);
    (!is_listed).then(|| (LAYERS, joined(&list, separator, TRACING_LAYER, |_| false)))
}

fn entries(list: &str, separator: char) -> impl Iterator<Item = &str> {
    list.split(separator).filter(|entry| !entry.is_empty())
}

fn joined(list: &str, separator: char, ours: &str, gives_way: impl Fn(&str) -> bool) -> OsString {
    let kept = entries(list, separator).filter(|entry| !gives_way(entry));
    kept.chain([ours]).collect::<Vec<_>>().join(&separator.to_string()).into()
}

fn is_pti(path: &OsStr) -> bool {
    Path::new(path)
        .file_name()
        .is_some_and(|name| name.to_string_lossy().starts_with(names::LIBRARY_PREFIX))
}

pub fn has_other_subscriber() -> bool {
    let list = std::env::var_os(SUBSCRIBERS).unwrap_or_default();
    entries(&list.to_string_lossy(), ',').any(|entry| !is_pti(entry.as_ref()))
}

pub fn has_other_collector() -> bool {
    std::env::var_os(COLLECTOR).is_some_and(|collector| !is_pti(&collector))
}

/// Whether the user has switched XPTI off.
pub fn forbids_xpti() -> bool {
    std::env::var_os(TRACE_ENABLE).is_some_and(|value| value == "0" || value == "false")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(own: &str, name: &str, before: &str) -> Option<OsString> {
        let changes = changes(Path::new(own), |asked| (asked == name).then(|| before.into()));
        changes.into_iter().find_map(|(changed, value)| (changed == name).then_some(value))
    }

    #[test]
    fn only_another_pti_library_is_replaced() {
        let (own, old) =
            (&*format!("/new/{}", names::LIBRARY), &*format!("/old/{}", names::LIBRARY));
        let other = format!("/{}/a", names::LIBRARY_PREFIX);
        for (name, before, wanted) in [
            (SUBSCRIBERS, "", Some(own)),
            (SUBSCRIBERS, own, None),
            (SUBSCRIBERS, &format!("{old},{other}"), Some(&format!("{other},{own}"))),
            (LAYERS, "UR_LAYER_TRACING", None),
            (LAYERS, "", Some("UR_LAYER_TRACING")),
            (LAYERS, "A", None),
            (TRACE_ENABLE, "0", None),
            (DISPATCHER, "/mine", None),
            (COLLECTOR, "/other", None),
            (COLLECTOR, old, cfg!(has_itt).then_some(own)),
        ] {
            assert_eq!(after(own, name, before), wanted.map(Into::into), "{name}={before}");
        }
    }

    #[test]
    fn our_layer_follows_the_users_with_the_runtimes_separator() {
        for (is_sycl_2025, before, wanted) in [
            (true, "A;", Some("A;UR_LAYER_TRACING")),
            (false, "A,B", Some("A,B,UR_LAYER_TRACING")),
            (false, "UR_LAYER_TRACING,A", None),
            (true, "", None),
        ] {
            let after = with_tracing_layer(is_sycl_2025, |_| Some(before.into()));
            assert_eq!(after, wanted.map(|list| (LAYERS, list.into())), "{before}");
        }
    }

    #[test]
    fn a_path_with_a_comma_is_listed_by_its_name() {
        assert_eq!(after("/a,b/ours", SUBSCRIBERS, ""), Some(names::LIBRARY.into()));
    }
}
