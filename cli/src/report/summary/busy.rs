//! How long each device was busy: the union of its operations' times, which come in any order.
//!
//! It is exact for any number of them, since what outgrows memory is sorted in a temporary file.

use crate::report::trace::DeviceId;
use itertools::Itertools;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// Device, start and end.
type Interval = [u64; 3];

const SIZE: u64 = size_of::<Interval>() as u64;

/// How many intervals are read back from a run at once.
const BATCH: u64 = 512;

pub struct Intervals {
    /// The intervals in memory. Each queue gives long stretches in order, of which only the stable
    /// sort takes advantage.
    held: Vec<Interval>,
    most_held: usize,
    file: Option<File>,
    /// The sorted stretches of the file, in bytes.
    runs: Vec<Range<u64>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Busy {
    pub time: u64,
    pub first_start: u64,
    pub last_end: u64,
}

impl Default for Intervals {
    fn default() -> Self {
        Self { held: Vec::new(), most_held: 1 << 21, file: None, runs: Vec::new() }
    }
}

impl Intervals {
    pub fn add(&mut self, device: DeviceId, start: u64, end: u64) -> io::Result<()> {
        if self.held.len() == self.most_held {
            self.spill()?;
        }
        self.held.push([device as u64, start, end]);
        Ok(())
    }

    pub fn unite(mut self) -> io::Result<BTreeMap<DeviceId, Busy>> {
        if self.file.is_none() {
            self.held.sort();
            return unite_sorted(self.held.into_iter().map(Ok));
        }
        self.spill()?;
        let file = self.file.as_ref().expect("it was spilled to");
        let runs = self.runs.iter().map(|run| read_run(file, run.clone()));
        unite_sorted(runs.kmerge_by(|a, b| a.as_ref().ok() < b.as_ref().ok()))
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + self.held.len() as u64 * SIZE);
        self.held.sort();
        let mut file = BufWriter::with_capacity(1 << 16, file);
        self.held
            .drain(..)
            .flatten()
            .try_for_each(|number| file.write_all(&number.to_ne_bytes()))?;
        file.flush()
    }
}

fn read_run(file: &File, run: Range<u64>) -> impl Iterator<Item = io::Result<Interval>> {
    let end = run.end;
    let batches = run.step_by((BATCH * SIZE) as usize).map(move |offset| {
        let mut bytes = vec![0; (end - offset).min(BATCH * SIZE) as usize];
        file.read_exact_at(&mut bytes, offset)?;
        let intervals = bytes.as_chunks().0.as_chunks().0.iter();
        Ok(intervals.map(|interval| interval.map(u64::from_ne_bytes)).collect_vec())
    });
    batches.flatten_ok()
}

fn unite_sorted(
    intervals: impl Iterator<Item = io::Result<Interval>>,
) -> io::Result<BTreeMap<DeviceId, Busy>> {
    let mut devices = BTreeMap::new();
    for interval in intervals {
        let [device, start, end] = interval?;
        let busy = devices.entry(device as DeviceId).or_insert(Busy {
            time: 0,
            first_start: start,
            last_end: start,
        });
        busy.time += end.saturating_sub(start.max(busy.last_end));
        busy.last_end = busy.last_end.max(end);
    }
    Ok(devices)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_union_is_exact_in_memory_and_through_the_file() -> io::Result<()> {
        for most_held in [1, 7, 600, 5000] {
            let mut random = fastrand::Rng::with_seed(most_held as u64);
            let mut intervals = Intervals { most_held, ..Intervals::default() };
            let mut ticks = [[false; 20_020]; 2];
            for _ in 0..2000 {
                let (device, start) = (random.usize(..2), random.usize(..20_000));
                let end = start + random.usize(1..20);
                ticks[device][start..end].fill(true);
                intervals.add(device, start as u64, end as u64)?;
                assert!(intervals.held.len() <= most_held);
            }
            let expected = ticks.map(|ticks| Busy {
                time: ticks.iter().filter(|&&busy| busy).count() as u64,
                first_start: ticks.iter().position(|&busy| busy).unwrap() as u64,
                last_end: ticks.iter().rposition(|&busy| busy).unwrap() as u64 + 1,
            });
            assert_eq!(intervals.unite()?.into_values().collect_vec(), expected);
        }
        Ok(())
    }
}
