//! Holds records against what the device says it ran.

use crate::client::{Operation, Records, view};
use crate::device::is_emulated;
use soft_device_control::{CommandKind, Executed, settings};
use std::collections::{BTreeMap, BTreeSet};

/// The error from counting in ticks: two of the slowest clock of any profile, 12 MHz.
const TICK_ERROR_NS: u64 = 167;
/// How long drift can act. The library reads the device's clock again at this age.
const DRIFT_WINDOW_NS: u64 = 5_000_000;
/// The drift of any profile, unless the case sets one.
const DEFAULT_DRIFT_PPM: u64 = 50;
/// The error of pairing the client's clock with the raw one.
const PAIRING_ERROR_NS: u64 = 1000;

/// How far a time may be from the truth, in nanoseconds.
pub fn error_bound() -> u64 {
    let drift = std::env::var(settings::CLOCK_DRIFT_PPM)
        .map_or(DEFAULT_DRIFT_PPM, |ppm| ppm.parse::<i64>().expect("a number").unsigned_abs());
    TICK_ERROR_NS + DRIFT_WINDOW_NS * drift / 1_000_000 + PAIRING_ERROR_NS
}

/// The commands that give an [`Operation`]. A copy of what a timestamp query has just written is
/// taken for a tracer's own, since no program here makes one.
pub fn operations(mut commands: Vec<Executed>) -> Vec<Executed> {
    let mut query_results = BTreeSet::new();
    commands.retain(|command| match command.kind {
        CommandKind::QueryKernelTimestamps => {
            query_results.insert(command.address);
            false
        }
        CommandKind::Copy => !query_results.remove(&command.address),
        _ => identity_of_command(command).is_some(),
    });
    commands
}

/// What an operation is, and where it ran.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Identity {
    Kernel { queue: usize, name: &'static str },
    Copy { queue: usize, bytes: u64 },
    Fill { queue: usize, bytes: u64 },
}

fn identity_of_command(command: &Executed) -> Option<Identity> {
    let Executed { queue, name, bytes, .. } = *command;
    match command.kind {
        CommandKind::Kernel => Some(Identity::Kernel { queue, name }),
        CommandKind::Fill => Some(Identity::Fill { queue, bytes }),
        CommandKind::Copy | CommandKind::CopyRegion | CommandKind::ImageCopy => {
            Some(Identity::Copy { queue, bytes })
        }
        _ => None,
    }
}

fn identity_of_record(record: &Operation) -> Identity {
    let Operation { queue, name, bytes, .. } = *record;
    // The emulated GPU sees no handles.
    let queue = if is_emulated() { 0 } else { queue };
    match record.kind {
        view::KERNEL => Identity::Kernel { queue, name },
        view::FILL => Identity::Fill { queue, bytes },
        _ => Identity::Copy { queue, bytes },
    }
}

/// How many more copies were recorded than the emulated GPU ran. Intel's driver makes some small
/// copies on the host.
pub fn host_copies(records: &Records, commands: &[Executed]) -> usize {
    let is_copy = |identity: &Identity| matches!(identity, Identity::Copy { .. });
    let recorded = records.operations().into_iter().map(identity_of_record).filter(is_copy);
    let ran = commands.iter().filter_map(identity_of_command).filter(is_copy);
    if is_emulated() { recorded.count().saturating_sub(ran.count()) } else { 0 }
}

/// Checks that each record has the times of a command of its own. Commands may lack a record.
#[track_caller]
pub fn check_some(records: &Records, commands: &[Executed]) {
    let mut left = commands.to_vec();
    let mut nearest = |record: &Operation| {
        let identity = Some(identity_of_record(record));
        let alike = (0..left.len()).filter(|&index| identity_of_command(&left[index]) == identity);
        let index = alike.min_by_key(|&index| left[index].start_ns.abs_diff(record.start));
        left.swap_remove(index.unwrap_or_else(|| panic!("nothing ran for {record:?}")))
    };
    check(records, &records.operations().into_iter().map(&mut nearest).collect::<Vec<_>>());
}

/// Checks that each command has exactly one record, whose start and end are within [`error_bound`].
#[track_caller]
pub fn check(records: &Records, commands: &[Executed]) {
    let (mut records, mut commands) = (records.operations(), Vec::from_iter(commands));
    if is_emulated() {
        let transfers = records.extract_if(.., |record| record.kind != view::KERNEL).collect();
        check_transfers(transfers, commands.extract_if(.., |c| c.kind != CommandKind::Kernel));
    }
    let mut groups = BTreeMap::<Identity, (Vec<&Operation>, Vec<&Executed>)>::new();
    for record in records {
        groups.entry(identity_of_record(record)).or_default().0.push(record);
    }
    for command in commands {
        let identity = identity_of_command(command).expect("the command is an operation");
        groups.entry(identity).or_default().1.push(command);
    }
    let bound = error_bound() as i64;
    for (identity, (mut records, mut commands)) in groups {
        assert_eq!(records.len(), commands.len(), "records and executions of {identity:x?}");
        records.sort_by_key(|record| record.start);
        commands.sort_by_key(|command| command.start_ns);
        for (record, command) in records.into_iter().zip(commands) {
            let times = [record.append, record.submit, record.start, record.end];
            assert!(times.is_sorted() && record.append > 0, "times out of order: {record:?}");
            let late_start = record.start.wrapping_sub(command.start_ns) as i64;
            let late_end = record.end.wrapping_sub(command.end_ns) as i64;
            let is_right = late_start.abs() <= bound && late_end.abs() <= bound;
            assert!(
                is_right && record.end > record.start,
                "start off by {late_start} ns, end by {late_end} ns, bound {bound}:\n{record:?}\n{command:?}"
            );
        }
    }
}

/// Checks the records of copies and fills. Intel's driver times most transfers with commands around
/// them, so on the emulated GPU each needs a record that encloses it. Only a copy may have a record
/// and not have run there.
#[track_caller]
fn check_transfers<'a>(mut records: Vec<&Operation>, commands: impl Iterator<Item = &'a Executed>) {
    let bound = error_bound();
    // Where transfers on two lists overlap, each takes the shortest record that encloses it.
    records.sort_by_key(|record| record.end - record.start);
    for command in commands {
        let own = records.iter().position(|record| {
            let is_same = match command.kind {
                CommandKind::ImageCopy => record.kind != view::FILL,
                _ => Some(identity_of_record(record)) == identity_of_command(command),
            };
            is_same
                && record.start <= command.start_ns + bound
                && record.end + bound >= command.end_ns
        });
        let Some(own) = own else { panic!("no record encloses {command:?}: {records:#?}") };
        records.remove(own);
    }
    assert!(records.iter().all(|record| record.kind != view::FILL), "never ran: {records:#?}");
}

/// Checks that the operations do not overlap, as on one in-order list.
#[track_caller]
pub fn check_in_order(records: &Records) {
    let mut operations = records.operations();
    operations.sort_by_key(|operation| (operation.submit, operation.append));
    for pair in operations.windows(2) {
        assert!(pair[0].end <= pair[1].start, "overlap on an in-order list: {pair:#?}");
    }
}
