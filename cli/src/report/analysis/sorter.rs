//! Sorts any number of entries. What outgrows memory is sorted in a temporary file.

use anyhow::{Context, Result};
use itertools::Itertools;
use pti_trace_request::system::TEMPORARY_VARIABLE;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

/// How many bytes of entries stay in memory.
const MOST_BYTES: usize = 48 << 20;

/// How many entries are read back from a run at once.
const BATCH: usize = 512;

pub struct Sorter<const N: usize> {
    /// The entries in memory. Each queue and thread gives long stretches in order, of which only
    /// the stable sort takes advantage.
    held: Vec<[u64; N]>,
    most_held: usize,
    file: Option<File>,
    /// The sorted stretches of the file, in bytes.
    runs: Vec<Range<u64>>,
}

impl<const N: usize> Default for Sorter<N> {
    fn default() -> Self {
        Self { held: Vec::new(), most_held: MOST_BYTES / Self::SIZE, file: None, runs: Vec::new() }
    }
}

impl<const N: usize> Sorter<N> {
    const SIZE: usize = size_of::<[u64; N]>();

    pub fn add(&mut self, entry: [u64; N]) -> Result<()> {
        if self.held.len() == self.most_held {
            self.spill().with_context(no_scratch)?;
        }
        self.held.push(entry);
        Ok(())
    }

    /// Visits the entries in rising order.
    pub fn drain(mut self, mut visit: impl FnMut([u64; N])) -> Result<()> {
        if self.file.is_none() {
            self.held.sort();
            self.held.into_iter().for_each(visit);
            return Ok(());
        }
        self.spill().with_context(no_scratch)?;
        drop(self.held);
        let file = self.file.as_ref().expect("it was spilled to");
        let runs = self.runs.iter().map(|run| Self::read_run(file, run.clone()));
        let mut merged = runs.kmerge_by(|a, b| a.as_ref().ok() < b.as_ref().ok());
        merged.try_for_each(|entry| entry.map(&mut visit)).with_context(no_scratch)
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + (self.held.len() * Self::SIZE) as u64);
        self.held.sort();
        let mut file = BufWriter::with_capacity(1 << 16, file);
        self.held
            .drain(..)
            .flatten()
            .try_for_each(|number| file.write_all(&number.to_ne_bytes()))?;
        file.flush()
    }

    fn read_run(mut file: &File, run: Range<u64>) -> impl Iterator<Item = io::Result<[u64; N]>> {
        let (end, batch) = (run.end, BATCH * Self::SIZE);
        let batches = run.step_by(batch).map(move |offset| {
            let mut bytes = vec![0; batch.min((end - offset) as usize)];
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(&mut bytes)?;
            let entries = bytes.as_chunks().0.as_chunks().0.iter();
            Ok(entries.map(|entry| entry.map(u64::from_ne_bytes)).collect_vec())
        });
        batches.flatten_ok()
    }
}

fn no_scratch() -> String {
    format!("cannot use a temporary file; {TEMPORARY_VARIABLE} chooses its folder")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_is_exact_in_memory_and_through_the_file() -> Result<()> {
        for most_held in [1, 7, 600, 5000] {
            let mut random = fastrand::Rng::with_seed(most_held as u64);
            let mut sorter = Sorter { most_held, ..Sorter::default() };
            let entries = (0..2000).map(|_| [random.u64(..50), random.u64(..)]).collect_vec();
            for &entry in &entries {
                sorter.add(entry)?;
                assert!(sorter.held.len() <= most_held);
            }
            let mut sorted = Vec::new();
            sorter.drain(|entry| sorted.push(entry))?;
            assert_eq!(sorted, entries.into_iter().sorted().collect_vec());
        }
        Ok(())
    }
}
