//! Which process this is, and the name of its capture.

use crate::system;
use std::env;
use std::path::Path;

/// Slurm's comes last, since an MPI launcher inside a job passes it on unchanged.
pub const RANK_VARIABLES: &[&str] = &[
    "OMPI_COMM_WORLD_RANK",
    "PALS_RANKID",
    "PMI_RANK",
    "PMI_ID",
    "MV2_COMM_WORLD_RANK",
    "PMIX_RANK",
    "RANK",
    "SLURM_PROCID",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub host: String,
    pub pid: u32,
    pub rank: Option<u32>,
}

impl Identity {
    pub fn of_this_process() -> Self {
        Self {
            host: system::host_name(),
            pid: std::process::id(),
            rank: RANK_VARIABLES.iter().find_map(|name| env::var(name).ok()?.parse().ok()),
        }
    }

    /// A process writes a capture for each program that it executes: `number` tells them apart.
    pub fn capture_name(&self, run: &str, number: u32) -> String {
        let (rank, host) = (rank_prefix(self.rank), self.host.replace('/', "_"));
        format!("{rank}{host}-{}-{number}.{run}.{}", self.pid, pti_capture::EXTENSION)
    }
}

fn rank_prefix(rank: Option<u32>) -> String {
    rank.map(|rank| format!("rank{rank}@")).unwrap_or_default()
}

fn capture_stem(file: &Path) -> Option<&str> {
    (file.extension()? == pti_capture::EXTENSION).then(|| file.file_stem()?.to_str())?
}

pub fn is_of_run(file: &Path, run: &str) -> bool {
    capture_stem(file).and_then(|stem| stem.rsplit('.').next()) == Some(run)
}

/// Whether a file that a launcher of this rank finds in its folder is a capture of an earlier run.
/// Those of other ranks may be of this one.
pub fn earlier_capture(file: &Path, rank: Option<u32>) -> bool {
    capture_stem(file)
        .is_some_and(|stem| stem.starts_with(&rank_prefix(rank)) || !stem.contains('@'))
}
