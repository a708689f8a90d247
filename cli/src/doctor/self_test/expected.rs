//! What a check submitted, as the host saw it, held against the library's records.

use crate::doctor::client::{Operation, Site, What};
use anyhow::{Context, Result, ensure};
use std::collections::{HashMap, HashSet};
use std::time::{Duration, SystemTime};

/// How far a record's time may lie outside two readings of the host's clock. The library maps its
/// own clock to the real-time one piecewise, and NTP slews that.
pub const SLACK: u64 = 50_000;

/// The clock of records, read without the library.
pub fn now() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64
}

/// Formats nanoseconds for a message.
pub fn show(nanoseconds: u64) -> String {
    format!("{:.*?}", usize::from(nanoseconds >= 1000), Duration::from_nanos(nanoseconds))
}

/// The times before and after something.
#[derive(Clone, Copy)]
pub struct Span(pub u64, pub u64);

impl Span {
    pub fn of(work: impl FnOnce()) -> Self {
        let before = now();
        work();
        Self(before, now())
    }

    /// Fails unless `time` is in this span. The message reads "`what` is 3 µs before `span`".
    pub fn must_hold(self, time: u64, what: &str, span: &str) -> Result<()> {
        ensure!(time + SLACK >= self.0, "{what} is {} before {span}", show(self.0 - time));
        ensure!(time <= self.1 + SLACK, "{what} is {} after {span}", show(time - self.1));
        Ok(())
    }
}

/// One run of a kernel, a copy or a fill.
#[derive(Clone)]
pub struct Expected {
    pub what: What,
    pub site: Site,
    pub thread: u32,
    /// The call that appended it. It is unknown for a command that the library has to copy in order
    /// to time it.
    pub appended: Option<Span>,
    pub submitted: Span,
    /// When the wait for it returned.
    pub finished: u64,
    pub is_in_order: bool,
}

/// Checks that each entry has one record, which agrees with it. Entries of one queue must be in the
/// order of their submission.
pub fn compare(entries: &[Expected], records: &[Operation]) -> Result<()> {
    let (submitted, recorded) = (entries.len(), records.len());
    ensure!(submitted == recorded, "{submitted} operations ran, but {recorded} have a record");
    let mut entries: Vec<_> = entries.iter().collect();
    let mut records: Vec<_> = records.iter().collect();
    entries.sort_by_key(|entry| entry.site.queue);
    records.sort_by_key(|record| (record.site.queue, record.submit, record.append, record.id));
    let mut last_ends = HashMap::new();
    let mut runs = HashSet::new();
    for (number, (entry, record)) in (1..).zip(entries.into_iter().zip(records)) {
        let last_end = last_ends.insert(entry.site.queue, record.end).filter(|_| entry.is_in_order);
        let is_new = runs.insert((record.id, record.submit));
        agree(entry, record, last_end.unwrap_or(0), is_new)
            .with_context(|| format!("operation {number} of {submitted}, {}", entry.what))?;
    }
    Ok(())
}

fn agree(entry: &Expected, record: &Operation, last_end: u64, has_new_id: bool) -> Result<()> {
    let Operation { append, submit, start, end, .. } = *record;
    let (site, true_site) = (record.site, entry.site);
    ensure!(site.queue == true_site.queue, "its record names another queue");
    ensure!(record.what == entry.what, "its record is of {}", record.what);
    ensure!(site.context == true_site.context, "its record names another context");
    ensure!(site.uuid == true_site.uuid, "its record names another device");
    let (engine, true_engine) = (site.engine, true_site.engine);
    ensure!(engine == true_engine, "it ran on engine {true_engine:?}, not {engine:?}");
    ensure!(record.thread == entry.thread, "its record names another thread");
    ensure!(has_new_id && record.correlation != 0, "its record has no id of its own");
    ensure!(
        append <= submit && submit <= start && start < end,
        "its times are out of order: append {append}, submit {submit}, start {start}, end {end}"
    );
    if let Some(appended) = entry.appended {
        appended.must_hold(append, "its append time", "the call that appended it")?;
    }
    entry.submitted.must_hold(submit, "its submit time", "the call that submitted it")?;
    Span(0, entry.finished).must_hold(end, "its end", "the return of the wait for it")?;
    ensure!(start >= last_end, "it overlaps the one before it by {}", show(last_end - start));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: u64 = 1_000_000;

    /// Two kernels of an in-order list, with faultless records.
    fn truth() -> (Vec<Expected>, Vec<Operation>) {
        let site = Site { context: 1, queue: 2, uuid: [3; 16], engine: (0, 0) };
        let pair = |id: u64| {
            let (what, time) = (What::Kernel(format!("k{id}")), id * 10 * MS);
            let (submitted, thread) = (Span(time, time + MS), 7);
            let (appended, finished, is_in_order) = (Some(submitted), 30 * MS, true);
            let (append, submit, start, end) = (time, time, time + MS, time + 2 * MS);
            let (correlation, calls_before) = (id as u32, 0);
            #[rustfmt::skip]
            let pair = (
                Expected { what: what.clone(), site, thread, appended, submitted, finished, is_in_order },
                Operation { what, site, id, correlation, thread, append, submit, start, end, calls_before },
            );
            pair
        };
        [1, 2].map(pair).into_iter().unzip()
    }

    #[test]
    fn records_may_come_in_any_order() {
        let (entries, mut records) = truth();
        records.reverse();
        compare(&entries, &records).unwrap();
    }

    #[test]
    fn each_fault_of_a_record_is_named() {
        type Spoil = fn(&mut Vec<Operation>);
        let faults: [(Spoil, &str); 14] = [
            (|all| drop(all.pop()), "2 operations ran, but 1 have a record"),
            (|all| all.push(all[0].clone()), "but 3 have a record"),
            (
                |all| all[1] = all[0].clone(),
                "2 of 2, the kernel k2: its record is of the kernel k1",
            ),
            (|all| all[1].site.queue = 9, "another queue"),
            (|all| all[0].site.context = 9, "another context"),
            (|all| all[0].site.uuid = [9; 16], "another device"),
            (|all| all[0].site.engine = (1, 0), "on engine (0, 0), not (1, 0)"),
            (|all| all[0].thread = 9, "another thread"),
            (|all| all[0].correlation = 0, "no id of its own"),
            (|all| all[0].end = all[0].start, "out of order"),
            (|all| all[0].append -= MS, "append time is 1.0ms before the call"),
            (|all| all[0].submit += MS + 1, "out of order"),
            (|all| all[1].end = 31 * MS, "its end is 1.0ms after the return of the wait"),
            (|all| all[0].end = 22 * MS, "overlaps the one before it by 1.0ms"),
        ];
        for (spoil, words) in faults {
            let (entries, mut records) = truth();
            spoil(&mut records);
            let message = format!("{:#}", compare(&entries, &records).unwrap_err());
            assert!(message.contains(words), "{message}");
        }
    }
}
