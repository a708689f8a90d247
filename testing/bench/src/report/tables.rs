//! The results as tables, each figure beside its target.

use super::Table;
use super::statistics::{CPU, Estimate, Figure, OTHERS, THREAD, WALL, grouped, microseconds};
use crate::Tracer;
use crate::rounds::Measured;
use crate::workloads::{Device, Goal, Limit};
use anyhow::{Context, Result};

/// The dearest point of a level curve over its reference point.
const FLATNESS: f64 = 1.5;
/// The reference point has this many kernels in flight, as the launch workloads do.
const USUAL_IN_FLIGHT: u64 = 100;
/// A cost is not measurable within the spread, or below this share of the untraced time.
const NOISE: f64 = 0.05;
const MEMORY_GROWTH_MB: f64 = 8.0;

const LIBRARIES: [Tracer; 2] = [Tracer::Intel, Tracer::Ours];
const COMMANDS: Figure = |sample| sample.commands;
const SUBMISSIONS: Figure = |sample| sample.submissions;

/// The README's rows, by the name of their workload.
const HEADLINE: [(&str, &str); 5] = [
    ("sycl-2025-in-order", "A SYCL submit with PyTorch's views"),
    ("launch-no-event", "A launch on an immediate list"),
    ("regular-list", "A launch on a regular list"),
    ("graph-replay", "A replay of a graph of 1,000 kernels"),
    ("driver-call", "A cheap driver call"),
];

type Row = Vec<String>;

/// Leaves out a table that has no rows.
pub fn tables(results: &[Measured]) -> Vec<Table> {
    let table = |caption, headings: &str, rows: &dyn Fn(&Measured) -> Option<Vec<Row>>| {
        let mut table = Table::new(caption, &headings.split(" | ").collect::<Vec<_>>());
        results.iter().filter_map(rows).flatten().for_each(|row| table.push(row));
        table
    };
    let tables = [
        table(
            "On Intel's driver, in µs for each operation. A pair is what Intel's library adds, then what pti-rs adds",
            "Workload | Untraced | Intel adds | pti-rs adds | Ratio | Other threads | GPU commands | Submissions | Target",
            &|result| Some(vec![costs(result, Device::Emulated)?]),
        ),
        table(
            "A Jacobi solver in dpnp with 64 × 64 arrays, on Intel's driver",
            "Tracer | Wall time of a sweep, µs | Slowdown | Slowdown of Python's thread | \
             Added to that thread for each launch, µs",
            &slowdowns,
        ),
        table(
            "On the software device, in µs of wall time for each launch",
            "Workload | Untraced | Intel adds | pti-rs adds | Ratio | CPU time of all threads | Target",
            &|result| Some(vec![costs(result, Device::Software)?]),
        ),
        table(
            "With no view on, in µs of the launching thread",
            "State | Untraced | Intel adds | pti-rs adds | With `PTIX_WATCH=0` | Target",
            &idle,
        ),
        table(
            "As the load grows, in µs of the launching thread for each launch",
            "Load | Untraced | pti-rs adds | CPU time of all threads | Growth | Target",
            &|point| Some(vec![scaling(point, results)?]),
        ),
        table("Start and memory", "Figure | Intel | pti-rs | Target", &start_and_memory),
    ];
    tables.into_iter().filter(|table| !table.is_empty()).collect()
}

/// The README's figures.
pub(super) fn headline(results: &[Measured]) -> Result<String> {
    let named =
        |name: &str| results.iter().find(|it| it.workload.name == name).context(name.to_owned());
    let caption = "Time added to the launching thread, on Intel's driver and an emulated Arc B580";
    let mut table = Table::new(caption, &["", "Intel's 1.2.0", "pti-rs", "Ratio"]);
    for (name, title) in HEADLINE {
        let result = named(name)?;
        let [intel, ours] = LIBRARIES.map(|t| microseconds(result.added(t, THREAD).median) + " µs");
        table.push([title.to_owned(), intel, ours, shown_ratio(result)]);
    }
    let dpnp = named("dpnp")?;
    let [intel, ours] = LIBRARIES.map(|tracer| dpnp.slowdown(tracer, WALL).median);
    Ok(format!(
        "{table}\nA dpnp program with small arrays takes {intel:.2} times as long under Intel's \
         library, and {ours:.2} times under pti-rs.\n"
    ))
}

pub fn verdict(target: &str, met: bool) -> String {
    format!("{target}: {}", if met { "met" } else { "MISSED" })
}

fn with_spread(Estimate { median, spread }: Estimate) -> String {
    format!("{} ± {}", microseconds(median), microseconds(spread))
}

fn shown_ratio(result: &Measured) -> String {
    match result.ratio() {
        None => "lost in noise".into(),
        Some(ratio @ 100.0..) => grouped(ratio),
        Some(ratio) => format!("{ratio:.1}"),
    }
}

fn costs(result: &Measured, device: Device) -> Option<Row> {
    let Goal::Ratio(target, limit) = result.workload.goal else { return None };
    let time = (result.workload.device == device).then(|| result.time())?;
    let pair = |figure, show: fn(f64) -> String| {
        LIBRARIES.map(|tracer| show(result.added(tracer, figure).median)).join(" / ")
    };
    let mut row =
        vec![result.workload.title.clone(), microseconds(result.total(Tracer::None, time).median)];
    row.extend(LIBRARIES.map(|tracer| with_spread(result.added(tracer, time))));
    row.push(shown_ratio(result));
    match device {
        Device::Emulated => row.extend([
            pair(OTHERS, microseconds),
            pair(COMMANDS, count),
            pair(SUBMISSIONS, count),
        ]),
        Device::Software => row.push(pair(CPU, microseconds)),
    }
    let of_ratio = result.ratio().map(|ratio| verdict(&format!("≥ {target}"), ratio >= target));
    let of_limit = limit.map(|limit| {
        let (most, things, figure): (_, _, Figure) = match limit {
            Limit::Submissions(most) => (most, "submissions", SUBMISSIONS),
            Limit::OverheadRecords(most) => (most, "overhead records", |it| it.overhead_records),
        };
        let is_met = result.added(Tracer::Ours, figure).median <= most;
        verdict(&format!("{} {things} ≤ {most}", pair(figure, count)), is_met)
    });
    row.push(of_ratio.into_iter().chain(of_limit).collect::<Vec<_>>().join("; "));
    Some(row)
}

/// With one decimal, unless it is whole.
fn count(value: f64) -> String {
    let tenths = (value * 10.0).round();
    if tenths % 10.0 == 0.0 { grouped(value) } else { format!("{value:.1}") }
}

fn slowdowns(result: &Measured) -> Option<Vec<Row>> {
    let Goal::Slowdown = result.workload.goal else { return None };
    let titles =
        ["None", "Intel's library", "pti-rs", "`pti-trace run`", "`pti-trace run --stacks`"];
    let row = |(tracer, title): (Tracer, &str)| {
        let [wall, thread] = [WALL, THREAD].map(|figure| {
            let Estimate { median, spread } = result.slowdown(tracer, figure);
            if tracer == Tracer::None {
                String::new()
            } else {
                format!("{median:.2} ± {spread:.2}")
            }
        });
        let per_launch = (tracer != Tracer::None)
            .then(|| with_spread(result.added(tracer, |it| it.thread_ns / it.launches)));
        let total = with_spread(result.total(tracer, WALL));
        vec![title.to_owned(), total, wall, thread, per_launch.unwrap_or_default()]
    };
    Some(result.workload.tracers().iter().copied().zip(titles).map(row).collect())
}

fn idle(result: &Measured) -> Option<Vec<Row>> {
    let Goal::NoCost = result.workload.goal else { return None };
    let untraced = result.total(Tracer::None, result.time());
    let tracers = [Tracer::Intel, Tracer::Ours, Tracer::Unwatched];
    let mut row = vec![result.workload.title.clone(), with_spread(untraced)];
    row.extend(tracers.map(|tracer| with_spread(result.added(tracer, result.time()))));
    let verdicts =
        [("library", Tracer::None), ("watcher", Tracer::Unwatched)].map(|(part, base)| {
            let Estimate { median, spread } = result.difference(Tracer::Ours, base, result.time());
            verdict(
                &format!("{part} not measurable"),
                median <= spread.max(NOISE * untraced.median),
            )
        });
    row.push(verdicts.join("; "));
    Some(vec![row])
}

fn scaling(point: &Measured, results: &[Measured]) -> Option<Row> {
    let Goal::Flat(curve, load) = point.workload.goal else { return None };
    let reference = results.iter().find(|other| {
        matches!(other.workload.goal, Goal::Flat(name, _) if name == curve)
            && other.workload.work.batch() == USUAL_IN_FLIGHT
    });
    let added = |result: &Measured| result.added(Tracer::Ours, THREAD);
    let growth = reference.map(|other| added(point).median / added(other).median);
    Some(vec![
        format!("{curve}: {}", grouped(load as f64)),
        with_spread(point.total(Tracer::None, THREAD)),
        with_spread(added(point)),
        with_spread(point.added(Tracer::Ours, CPU)),
        growth.map_or(String::new(), |growth| format!("{growth:.2}")),
        growth.map_or(String::new(), |it| verdict(&format!("≤ {FLATNESS}"), it <= FLATNESS)),
    ])
}

fn start_and_memory(result: &Measured) -> Option<Vec<Row>> {
    let title = &result.workload.title;
    let row = match result.workload.goal {
        Goal::QuickEnable => {
            let [intel, ours] = LIBRARIES.map(|tracer| result.total(tracer, |it| it.enable_ns));
            let verdict = verdict("below Intel's", ours.median < intel.median);
            vec![format!("{title}, in µs"), with_spread(intel), with_spread(ours), verdict]
        }
        Goal::FlatMemory => {
            let growth = result.total(Tracer::Ours, |sample| sample.growth_bytes / 1e6).median;
            let verdict = verdict(&format!("< {MEMORY_GROWTH_MB}"), growth < MEMORY_GROWTH_MB);
            vec![format!("{title}, in MB"), "not run".into(), format!("{growth:.1}"), verdict]
        }
        _ => return None,
    };
    Some(vec![row])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Sample, workloads};

    /// Untraced, under Intel's library and under ours.
    fn measured(name: &str, samples: [Sample; 3]) -> Measured {
        let samples = Tracer::ALL.into_iter().zip(samples.map(|sample| vec![sample])).collect();
        Measured { workload: workloads::named(name).unwrap(), samples }
    }

    fn thread(thread_ns: f64) -> Sample {
        Sample { thread_ns, ..Sample::default() }
    }

    #[test]
    fn a_ratio_is_of_added_times_and_is_held_against_its_target() {
        let judge = |ours| {
            let result = measured("launch-no-event", [100.0, 2100.0, ours].map(thread));
            let row = costs(&result, Device::Emulated).unwrap();
            format!("{} {}", row[4], row[8])
        };
        assert_eq!(judge(600.0), "4.0 ≥ 4: met");
        assert_eq!(judge(900.0), "2.5 ≥ 4: MISSED");
        assert_eq!(judge(90.0), "lost in noise ");
    }

    #[test]
    fn a_limit_has_a_verdict_of_its_own() {
        let samples = [(1.0, 1.0), (1001.0, 1001.0), (2.0, 5.0)];
        let samples = samples.map(|(time, submissions)| Sample { submissions, ..thread(time) });
        let row = costs(&measured("graph-replay", samples), Device::Emulated).unwrap();
        assert_eq!(row[8], "≥ 100: met; 1,000 / 4 submissions ≤ 3: MISSED");
    }

    #[test]
    fn a_curve_is_held_against_its_own_reference_point() {
        let point = |(name, ours)| measured(name, [100.0, 0.0, ours].map(thread));
        let results =
            [("flat-in-flight-100", 1100.0), ("flat-lists-10", 300.0), ("flat-lists-1000", 500.0)];
        let results = results.map(point);
        assert_eq!(scaling(&results[2], &results).unwrap()[4..], ["2.00", "≤ 1.5: MISSED"]);
    }
}
