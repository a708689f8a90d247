//! What `pti-trace run` asks of its agents, and what the two must agree on.
//!
//! The request travels in the environment. Its variables are no public interface: launcher and
//! agent are always of one release.

pub mod control;
pub mod groups;
mod identity;
pub mod system;

pub use identity::{Identity, RANK_VARIABLES, earlier_capture, is_of_run};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, percent_encode};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

const PREFIX: &str = "PTIX_TRACE_";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The file of our library.
    pub library: PathBuf,
    /// Where the captures go. Absolute, since the program may change its directory.
    pub folder: PathBuf,
    /// Tells this launcher's captures from others in the folder.
    pub run: String,
    /// Values of `pti_view_kind`, and the library's own kinds of view.
    pub views: Vec<u32>,
    /// A kernel is kept if its name has one of these in it, or if there are none.
    pub kernels: Vec<String>,
    pub excluded_kernels: Vec<String>,
    pub metric_groups: Vec<String>,
    /// Nanoseconds between samples.
    pub metric_interval: u32,
    /// The groups that are measured for each kernel.
    pub kernel_metric_groups: Vec<String>,
    /// Whether to sample the instructions at which kernels stall.
    pub stalls: bool,
    /// Whether to take the stack of each launch, copy, wait and allocation.
    pub stacks: bool,
    /// When tracing begins, on the clock of [`now`]; 0 for at once.
    pub from: u64,
    /// When tracing ends; `u64::MAX` for never.
    pub until: u64,
    pub starts_paused: bool,
    /// The name of the ranges outside which nothing is recorded.
    pub range: Option<String>,
    /// How many of those each process records.
    pub range_count: Option<u32>,
    /// The run's [`control`] file, or empty.
    pub control: PathBuf,
}

impl Request {
    /// No entry of a list may have a line break in it.
    pub fn variables(&self) -> impl Iterator<Item = (String, OsString)> {
        fn lines(list: &[impl ToString]) -> OsString {
            list.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n").into()
        }
        let values = [
            ("LIBRARY", self.library.clone().into()),
            ("FOLDER", self.folder.clone().into()),
            ("RUN", self.run.clone().into()),
            ("VIEWS", lines(&self.views)),
            ("KERNELS", lines(&self.kernels)),
            ("EXCLUDED_KERNELS", lines(&self.excluded_kernels)),
            ("METRIC_GROUPS", lines(&self.metric_groups)),
            ("METRIC_INTERVAL", lines(&[self.metric_interval])),
            ("KERNEL_METRIC_GROUPS", lines(&self.kernel_metric_groups)),
            ("STACKS", lines(&[self.stacks])),
            ("STALLS", lines(&[self.stalls])),
            ("FROM", lines(&[self.from])),
            ("UNTIL", lines(&[self.until])),
            ("STARTS_PAUSED", lines(&[self.starts_paused])),
            ("RANGE", lines(self.range.as_slice())),
            ("RANGE_COUNT", lines(self.range_count.as_slice())),
            ("CONTROL", self.control.clone().into()),
        ];
        values.into_iter().map(|(name, value)| (format!("{PREFIX}{name}"), escape(&value)))
    }

    /// None in a process that no launcher has started.
    pub fn read(variable: impl Fn(&str) -> Option<OsString>) -> Option<Self> {
        fn list<T: FromStr>(text: OsString) -> Option<Vec<T>> {
            text.to_str()?.split_terminator('\n').map(|entry| entry.parse().ok()).collect()
        }
        let value = |name| unescape(&variable(&format!("{PREFIX}{name}")).unwrap_or_default());
        Some(Self {
            run: list(value("RUN"))?.pop()?,
            library: value("LIBRARY").into(),
            folder: value("FOLDER").into(),
            views: list(value("VIEWS"))?,
            kernels: list(value("KERNELS"))?,
            excluded_kernels: list(value("EXCLUDED_KERNELS"))?,
            metric_groups: list(value("METRIC_GROUPS"))?,
            metric_interval: list(value("METRIC_INTERVAL"))?.pop()?,
            kernel_metric_groups: list(value("KERNEL_METRIC_GROUPS"))?,
            stacks: list(value("STACKS"))?.pop()?,
            stalls: list(value("STALLS"))?.pop()?,
            from: list(value("FROM"))?.pop()?,
            until: list(value("UNTIL"))?.pop()?,
            starts_paused: list(value("STARTS_PAUSED"))?.pop()?,
            range: list(value("RANGE"))?.pop(),
            range_count: list(value("RANGE_COUNT"))?.pop(),
            control: value("CONTROL").into(),
        })
    }

    /// Whether some kernels, copies or fills may run without a record.
    pub fn omits_work(&self) -> bool {
        use pti_abi::pti_view_kind::{PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY};
        let kinds = [PTI_VIEW_DEVICE_GPU_KERNEL, PTI_VIEW_DEVICE_GPU_MEM_COPY];
        let has_views = kinds.iter().all(|&kind| self.views.contains(&(kind as u32)));
        !(has_views && self.kernels.is_empty() && self.excluded_kernels.is_empty())
    }

    pub fn keeps_kernel(&self, name: &str) -> bool {
        let matches = |parts: &[String]| parts.iter().any(|part| name.contains(part));
        (self.kernels.is_empty() || matches(&self.kernels)) && !matches(&self.excluded_kernels)
    }
}

/// Job launchers and scripts pass the environment on line by line, or unquoted.
fn escape(value: &OsStr) -> OsString {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-');
    percent_encode(value.as_encoded_bytes(), ESCAPED).to_string().into()
}

fn unescape(value: &OsStr) -> OsString {
    system::string_of(percent_decode(value.as_encoded_bytes()).collect())
}

/// Nanoseconds on the clock of the records.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashMap;

    #[test]
    fn a_request_survives_the_environment() {
        let request = Request {
            folder: system::string_of(b"/a b/%41\n\xff".to_vec()).into(),
            run: "run".into(),
            views: vec![1, 8],
            kernels: vec!["f<int, 2>".into(), " 100% ".into()],
            until: u64::MAX,
            range: Some("aten::mm, 2".into()),
            ..Request::default()
        };
        let variables: HashMap<_, _> = request.variables().collect();
        assert!(
            variables
                .values()
                .all(|value| value.as_encoded_bytes().iter().all(u8::is_ascii_graphic))
        );
        assert_eq!(Request::read(|name| variables.get(name).cloned()), Some(request));
        assert_eq!(Request::read(|_| None), None);
    }
}
