//! Holds the analysis of random captures against a count of their nanoseconds, one by one.

use super::Analysis;
use crate::report::inputs;
use crate::report::trace::Trace;
use anyhow::Result;
use fastrand::Rng;
use itertools::Itertools;
use pti_capture::*;
use std::fs::File;

const START: u64 = 1_000_000;
const LENGTH: u64 = 600;
const FUNCTIONS: [&str; 5] =
    ["zeModuleCreate", "zeMemAllocHost", "zeMemFree", "urEventWait", "zeKernelSetGroupSize"];

/// Two devices, each with the queue of its id, and a range.
fn definitions() -> Vec<Record> {
    let names = (1..).zip(FUNCTIONS).map(|(id, text)| Record::Name(Name { id, text: text.into() }));
    let devices = [1, 2].into_iter().flat_map(|id| {
        let device = Device { id, pci_address: id.to_string(), ..Device::default() };
        [Record::Device(device), Record::Queue(Queue { id, device: id, ..Queue::default() })]
    });
    let range = Range { id: 1, name: 1, start: START + 100, ..Range::default() };
    let end = RangeEnd { id: 1, time: START + 300 };
    names.chain(devices).chain([Record::Range(range), Record::RangeEnd(end)]).collect()
}

fn happenings(random: &mut Rng) -> Vec<Record> {
    let mut records = Vec::new();
    for _ in 0..random.usize(..40) {
        records.push(Record::Operation(Operation {
            kind: random.i32(1..=4),
            name: random.u32(1..4),
            queue: random.u32(1..=2),
            thread: random.u32(1..3),
            start: START + random.u64(50..LENGTH - 50),
            duration: random.u64(..30),
            since_submit: random.bool().then(|| random.u64(..50)),
            range: random.u32(..2),
            ..Operation::default()
        }));
        records.push(Record::Call(Call {
            kind: random.i32(1..=4),
            name: random.u32(1..=5),
            thread: random.u32(1..4),
            start: START + random.u64(..LENGTH - 50),
            duration: random.u64(..50),
            ..Call::default()
        }));
    }
    let times = (0..random.usize(..5)).map(|_| START + random.u64(1..LENGTH)).sorted().dedup();
    let states = [false, true].into_iter().cycle();
    records
        .extend(times.zip(states).map(|(time, is_open)| Record::Window(Window { time, is_open })));
    records
}

/// The busy time and the span of the device that has this queue.
fn count(records: &[Record], queue: u32, (from, to): (u64, u64), in_range: bool) -> (u64, u64) {
    let operations = records.iter().filter_map(|record| match record {
        Record::Operation(it) if it.queue == queue && it.kind() != OperationKind::Barrier => {
            Some(it)
        }
        _ => None,
    });
    let operations = operations.collect_vec();
    let is_selected = |it: &Operation| {
        (it.range == 1 || !in_range)
            && it.start < to
            && (it.start >= from || it.start + it.duration > from)
    };
    let (mut busy, mut span) = (0, 0);
    for now in from..to {
        let runs = |it: &Operation| (it.start..it.start + it.duration).contains(&now);
        let is_pending =
            |it: &Operation| (it.start - it.since_submit.unwrap_or(0)..it.start).contains(&now);
        let switches =
            records.iter().filter(|it| matches!(it, Record::Window(it) if it.time <= now));
        let is_wanted = !in_range
            || (START + 100..START + 300).contains(&now)
            || operations.iter().any(|it| is_selected(it) && is_pending(it));
        let counts = switches.count() % 2 == 0 && is_wanted
            || operations.iter().any(|it| is_selected(it) && runs(it));
        let is_inside = operations.iter().any(|it| it.start <= now)
            && operations.iter().any(|it| it.start + it.duration > now);
        span += u64::from(counts && is_inside);
        busy += u64::from(counts && operations.iter().any(|it| runs(it)));
    }
    (busy, span)
}

#[test]
fn work_and_causes_add_up_to_the_span_in_any_order_of_records() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("random.pticap");
    for seed in 0..150 {
        let mut random = Rng::with_seed(seed);
        let mut records = happenings(&mut random);
        let cuts = [random.u64(..200), random.u64(300..LENGTH)].map(|time| START + time);
        let window = if random.bool() { (cuts[0], cuts[1]) } else { (START, START + LENGTH) };
        let in_range = random.bool();
        let mut first_causes = None;
        for _ in 0..2 {
            random.shuffle(&mut records);
            let process = Process { pid: 1, start: START, ..Process::default() };
            let mut writer = Writer::new(File::create(&path)?, process)?;
            let end = Record::End(End { time: START + LENGTH, ..End::default() });
            definitions()
                .iter()
                .chain(&records)
                .chain([&end])
                .try_for_each(|it| writer.write(it))?;
            writer.flush()?;

            let inputs = inputs::find(std::slice::from_ref(&path))?.warn();
            let mut trace = Trace::read(&inputs)?;
            (trace.selection.from, trace.selection.to) = window;
            trace.selection.paths = in_range.then(|| vec![false, true]);
            let idle = Analysis::of(&trace)?.idle;
            for device in 0..2 {
                let time = idle.devices.get(&device).copied().unwrap_or_default();
                let expected = count(&records, device as u32 + 1, window, in_range);
                assert_eq!((time.busy, time.span), expected, "seed {seed}");
                let parts = idle.groups.iter().filter(|(group, _)| group.device == device);
                let gaps = idle.longest.iter().filter(|gap| gap.device == device);
                assert_eq!(
                    time.busy + parts.map(|it| it.1.total).sum::<u64>(),
                    time.span,
                    "seed {seed}"
                );
                assert_eq!(
                    time.busy + gaps.map(|it| it.duration).sum::<u64>(),
                    time.span,
                    "seed {seed}"
                );
            }
            let causes =
                idle.causes().into_iter().map(|it| (it.0, it.1.total)).sorted().collect_vec();
            assert_eq!(&causes, first_causes.get_or_insert(causes.clone()), "seed {seed}");
        }
    }
    Ok(())
}
