//! The machine and the environment: what a bug report needs, and the variables that get in the way.

use super::finding::Finding;
use super::system::{advice, machine, shell};
use std::env;

/// The beginnings of the names of the variables that are shown.
const RELEVANT: &[&str] = &[
    "INTEL_LIBITTNOTIFY",
    "NEO_",
    "NEOReadDebugKeys",
    "ONEAPI_DEVICE_SELECTOR",
    "PTI_",
    "PTILOG_",
    "PTIX_",
    "SYCL_",
    "TRITON_XPUPTI_",
    "UR_",
    "XPTI_",
    "ZE_",
    "ZEL_",
    "ZES_",
    "ZET_",
];

/// The words that hide a variable's value if one is in its name, whatever that begins with.
const SECRET: &[&str] = &["AUTH", "CREDENTIAL", "KEY", "PASS", "SECRET", "TOKEN"];

/// A variable, whether a value of it gets in the way, and how.
type Obstacle = (&'static str, fn(&str) -> bool, &'static str);

const OBSTACLES: &[Obstacle] = &[
    ("ZE_AFFINITY_MASK", |_| true, "hides the devices that it does not list"),
    ("ZE_ENABLE_NULL_DRIVER", |value| value == "1", "adds a driver that runs nothing"),
    ("ZE_ENABLE_VALIDATION_LAYER", |value| value == "1", "slows every call"),
    (
        "ZE_ENABLE_HANDLE_LIFETIME",
        |value| value == "1",
        "makes the validation layer refuse work on immediate lists",
    ),
    ("ZET_ENABLE_API_TRACING_EXP", |value| value == "1", "asks for a tracer that drivers dropped"),
    ("ZET_ENABLE_PROGRAM_DEBUGGING", |value| value != "0", "slows kernels, for a debugger"),
    ("PTI_SYSMAN_ZESINIT", is_off, "lets a program's own zesInit end tracing, and hides engines"),
    ("PTI_VIEW_DRIVER_API", is_off, "stops all records of Level Zero calls"),
    ("PTI_VIEW_RUNTIME_API", is_off, "stops all records of SYCL calls"),
    (
        "PTIX_COPY_OLD_WORK",
        is_own_on,
        "can crash the driver when a graph built before tracing runs",
    ),
    (
        "XPTI_TRACE_ENABLE",
        |value| matches!(value, "0" | "false"),
        "stops all records of SYCL calls",
    ),
    (
        "UR_ENABLE_LAYERS",
        |value| value.contains(';'),
        "has a semicolon, as SYCL 2025 wants; SYCL 2026.2 hangs on it, and wants a comma",
    ),
    (
        "INTEL_LIBITTNOTIFY64",
        |value| !value.contains("pti_view"),
        "gives oneCCL's notifications to another tool, so they have no records",
    ),
    (
        "ONEAPI_DEVICE_SELECTOR",
        |value| value.starts_with("opencl:") && !value.contains("level_zero:"),
        "makes SYCL use OpenCL, whose kernels are not traced",
    ),
];

/// Whether a value means "off", as the library reads a switch of Intel's.
fn is_off(value: &str) -> bool {
    value.parse::<i64>().map_or(value == "OFF", |number| number != 1)
}

fn is_own_on(value: &str) -> bool {
    !is_off(value) && !["off", "false", "no"].contains(&&*value.to_lowercase())
}

pub fn findings() -> Vec<Finding> {
    let [system, processor] = machine::description();
    let mut findings = vec![
        Finding::note("pti-trace", env!("CARGO_PKG_VERSION")),
        Finding::note("system", system),
        Finding::note("processor", processor),
    ];
    let lossy = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
    findings.extend(variables(env::vars_os().map(|(n, v)| (lossy(n), lossy(v))).collect()));
    findings
}

fn is_relevant(name: &str) -> bool {
    let name = shell::comparable(name);
    RELEVANT
        .iter()
        .chain(advice::VARIABLES)
        .any(|start| name.starts_with(&shell::comparable(start)))
}

fn variables(mut all: Vec<(String, String)>) -> Vec<Finding> {
    all.retain(|(name, _)| is_relevant(name));
    all.sort();
    let describe = |(name, value): (String, String)| {
        let known = shell::comparable(&name);
        let is_secret = SECRET.iter().any(|word| name.contains(word));
        let setting = format!("{name}={}", if is_secret { "(hidden)" } else { &value });
        let value = value.trim();
        match OBSTACLES.iter().find(|row| row.0 == known && !value.is_empty() && row.1(value)) {
            Some((.., effect)) => {
                let remedy = format!("Unless you mean that:\n{}", shell::unset(&name));
                Finding::warn("variable", format!("{setting} {effect}"), remedy)
            }
            None => Finding::note("variable", setting),
        }
    };
    all.into_iter().map(describe).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_an_obstacle_only_with_a_value_that_harms() {
        for (name, harmless, harmful) in [
            ("PTI_VIEW_DRIVER_API", "ON", " OFF"),
            ("PTI_SYSMAN_ZESINIT", "1", "0"),
            ("PTIX_COPY_OLD_WORK", "off", "on"),
            ("ZE_AFFINITY_MASK", "", "1"),
            ("INTEL_LIBITTNOTIFY64", "/x/libpti_view.so.1", "/vtune/libittnotify_collector.so"),
            ("ONEAPI_DEVICE_SELECTOR", "opencl:cpu;level_zero:*", "opencl:gpu"),
        ] {
            let warns =
                |value: &str| variables(vec![(name.into(), value.into())])[0].remedy.is_some();
            assert_eq!((warns(harmless), warns(harmful)), (false, true), "{name}");
        }
    }

    #[test]
    fn each_obstacle_is_among_the_relevant_variables() {
        for (name, ..) in OBSTACLES {
            assert!(is_relevant(name), "{name}");
        }
    }
}
