//! The command line of `run`.

use super::system;
use crate::time::time;
use anyhow::ensure;
use clap::builder::{EnumValueParser, PossibleValue, TypedValueParser};
use clap::{Arg, Command, Error, ValueEnum};
use pti_abi::pti_view_kind::*;
use pti_abi::{PTIX_VIEW_MEMORY, PTIX_VIEW_RANGE};
use pti_trace_request::{Request, now};
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

const PLACEHOLDERS: &str = "\
In FILE and FOLDER, %r is the MPI rank, %h the host, %p the process id, %q{NAME} an environment
variable, and %% a percent sign. A TIME is a number of seconds, or has a unit: 500ms, 2min.";

/// Trace a program, and summarise what it did on the GPU
#[derive(clap::Args)]
#[command(after_help = PLACEHOLDERS)]
pub struct Options {
    /// Also write the timeline: .pftrace (Perfetto), .json (Chrome trace) or .csv. With .pticap,
    /// keep the captures in one file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Keep the captures in this folder, for `pti-trace report`
    #[arg(long, value_name = "FOLDER")]
    pub captures: Option<PathBuf>,

    #[command(flatten)]
    pub choice: crate::report::Choice,

    /// What to record, separated by commas
    #[arg(long, value_name = "VIEW", value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = TrimmedView, default_value = "all")]
    views: Vec<View>,

    /// Keep only kernels with this text in their name; may be repeated
    #[arg(long = "kernel", value_name = "TEXT", value_parser = one_line)]
    kernels: Vec<String>,

    /// Leave out kernels with this text in their name; may be repeated
    #[arg(long = "exclude-kernel", value_name = "TEXT", value_parser = one_line)]
    excluded_kernels: Vec<String>,

    /// Start tracing this long after the command starts
    #[arg(long, value_name = "TIME", value_parser = time)]
    delay: Option<Duration>,

    /// Stop tracing after this long; the command runs on
    #[arg(long, value_name = "TIME", value_parser = positive_time)]
    duration: Option<Duration>,

    /// Record nothing until the program or `pti-trace resume` says so
    #[arg(long)]
    pub start_paused: bool,

    /// Record only while a range with exactly this name is open
    #[arg(long, value_name = "NAME", value_parser = one_line)]
    capture_range: Option<String>,

    /// Record only the first so many of those ranges, in each process
    #[arg(long, value_name = "COUNT", value_parser = count, requires = "capture_range")]
    capture_count: Option<u32>,

    /// Record the Python and native stack of each launch, copy, wait and allocation
    #[arg(long, hide = !system::HAS_STACKS)]
    pub stacks: bool,

    /// Sample these groups of counters, separated by commas; `pti-trace metrics` lists them
    #[arg(long, value_name = "GROUP", value_delimiter = ',', value_parser = group)]
    pub metrics: Vec<String>,

    /// The time between samples of the counters
    #[arg(long, value_name = "TIME", value_parser = interval, default_value = "1ms")]
    #[arg(requires = "metrics")]
    metrics_interval: u32,

    /// Measure this group of counters for each kernel, which makes kernels run one at a time
    #[arg(long, value_name = "GROUP", value_delimiter = ',', value_parser = group)]
    pub kernel_metrics: Vec<String>,

    /// Sample the instructions at which kernels stall, and why
    #[arg(long)]
    pub stalls: bool,

    /// Check the names of the groups, and run nothing.
    #[arg(long, hide = true)]
    pub check_metrics: bool,

    /// Take one step for a program that records itself, and run nothing.
    #[arg(long, hide = true)]
    pub embedded: Option<Step>,

    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

/// What `pti_rs.profile()` asks of `run`.
#[derive(Clone, Copy, ValueEnum)]
pub enum Step {
    /// Check the options, and print the request's variables, with an empty folder.
    Request,
    /// Name the native frames of the finished captures that stand in the command's place.
    NameFrames,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum View {
    /// Kernels, with their launch geometry
    #[value(alias = "kernel")]
    Kernels,
    /// Copies and fills
    Memory,
    /// Barriers, and waits of the host
    Sync,
    /// Level Zero calls
    Driver,
    /// SYCL runtime calls
    Runtime,
    /// oneCCL collectives
    #[value(hide = !system::HAS_ONECCL)]
    Communication,
    /// The phases that the program names, and its external ids
    Ranges,
    /// Allocations and frees
    Allocations,
    /// All of these
    All,
}

/// Parses a view's name. A list may have spaces after its commas.
#[derive(Clone)]
struct TrimmedView;

impl TypedValueParser for TrimmedView {
    type Value = View;

    fn parse_ref(&self, run: &Command, option: Option<&Arg>, text: &OsStr) -> Result<View, Error> {
        EnumValueParser::new().parse_ref(run, option, text.to_string_lossy().trim().as_ref())
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(View::value_variants().iter().filter_map(View::to_possible_value)))
    }
}

impl View {
    fn is_available(&self) -> bool {
        system::HAS_ONECCL || *self != Self::Communication
    }

    fn kinds(&self) -> &'static [u32] {
        match self {
            Self::Kernels => &[PTI_VIEW_DEVICE_GPU_KERNEL as u32],
            Self::Memory => &[
                PTI_VIEW_DEVICE_GPU_MEM_COPY as u32,
                PTI_VIEW_DEVICE_GPU_MEM_COPY_P2P as u32,
                PTI_VIEW_DEVICE_GPU_MEM_FILL as u32,
            ],
            Self::Sync => &[PTI_VIEW_DEVICE_SYNCHRONIZATION as u32],
            Self::Driver => &[PTI_VIEW_DRIVER_API as u32],
            Self::Runtime => &[PTI_VIEW_RUNTIME_API as u32],
            Self::Communication => &[PTI_VIEW_COMMUNICATION as u32],
            Self::Ranges => &[PTIX_VIEW_RANGE, PTI_VIEW_EXTERNAL_CORRELATION as u32],
            Self::Allocations => &[PTIX_VIEW_MEMORY],
            Self::All => &[],
        }
    }
}

impl Options {
    /// Refuses what this system lacks.
    pub fn check_system(&self) -> anyhow::Result<()> {
        ensure!(
            system::HAS_STACKS || !self.stacks,
            "--stacks is not available on {}",
            system::NAME
        );
        ensure!(
            self.views.iter().all(View::is_available),
            "--views communication is not available on {}, which oneCCL does not run on",
            system::NAME
        );
        Ok(())
    }

    pub fn records_kernels(&self) -> bool {
        self.views.iter().any(|view| matches!(view, View::Kernels | View::All))
    }

    /// What the options ask of the agents. The window counts from this call.
    pub fn request(&self, library: PathBuf, folder: PathBuf, run: String) -> Request {
        let is_all = self.views.contains(&View::All);
        let views = if is_all { View::value_variants() } else { &self.views[..] };
        let after = |start: u64, time: Duration| {
            start.saturating_add(time.as_nanos().try_into().unwrap_or(u64::MAX))
        };
        let from = after(now(), self.delay.unwrap_or_default());
        Request {
            library,
            folder,
            run,
            views: views
                .iter()
                .filter(|it| it.is_available())
                .flat_map(View::kinds)
                .copied()
                .collect(),
            kernels: self.kernels.clone(),
            excluded_kernels: self.excluded_kernels.clone(),
            metric_groups: self.metrics.clone(),
            metric_interval: self.metrics_interval,
            kernel_metric_groups: self.kernel_metrics.clone(),
            stalls: self.stalls,
            stacks: self.stacks,
            from: if self.delay.is_some_and(|delay| !delay.is_zero()) { from } else { 0 },
            until: self.duration.map_or(u64::MAX, |duration| after(from, duration)),
            starts_paused: self.start_paused,
            range: self.capture_range.clone(),
            range_count: self.capture_count,
            control: PathBuf::new(),
        }
    }
}

fn one_line(text: &str) -> Result<String, &'static str> {
    let is_line = !text.is_empty() && !text.contains('\n');
    is_line.then(|| text.into()).ok_or("it must be one line of text, and not empty")
}

fn group(text: &str) -> Result<String, &'static str> {
    one_line(text.trim())
}

fn count(text: &str) -> Result<u32, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("it must be a whole number above zero")
}

fn positive_time(text: &str) -> Result<Duration, &'static str> {
    Some(time(text)?).filter(|time| !time.is_zero()).ok_or("it must be above zero")
}

fn interval(text: &str) -> Result<u32, &'static str> {
    match time(text)? {
        time if time < Duration::from_micros(10) => Err("it must be 10us at least"),
        time if time > Duration::from_secs(4) => {
            Err("it can be 4s at most; for milliseconds, write 10ms")
        }
        time => Ok(time.as_nanos() as u32),
    }
}
