//! The results as Markdown tables, each figure beside its target.

use super::statistics::{CPU, Figure, WALL, grouped};
use crate::Tracer;
use crate::rounds::Measured;
use crate::workloads::Goal;

/// Intel's added CPU time over ours, in every workload that launches kernels.
const CPU_RATIO: f64 = 2.0;
/// The dearest point of a level curve over its reference point.
const FLATNESS: f64 = 1.5;
/// The reference point has this many kernels in flight, as the launch workloads do.
const USUAL_IN_FLIGHT: u64 = 100;
/// A cost is not measurable within the spread, or below this share of the untraced time.
const NOISE: f64 = 0.05;
const MEMORY_GROWTH_MB: f64 = 8.0;

type Row = Vec<String>;

/// Leaves out a table that has no rows.
pub fn tables(results: &[Measured]) -> String {
    let rows = |row: &dyn Fn(&Measured) -> Option<Row>| results.iter().filter_map(row).collect();
    let costs = [
        "Workload",
        "Untraced",
        "Empty tracer",
        "Bare timer",
        "Intel",
        "Ours",
        "Intel / bare",
        "Intel / ours",
        "Target",
    ];
    [
        table("Wall time added to each operation, in ns", &costs, rows(&wall_time)),
        table("Process CPU time added to each operation, in ns", &costs, rows(&cpu_time)),
        table(
            "Wall time added to each launch with no view on, in ns",
            &["State", "Untraced", "Intel", "Ours", "Target"],
            rows(&idle),
        ),
        table(
            "Wall time added to each launch as the load grows, in ns",
            &[
                "Load",
                "Untraced",
                "Bare timer",
                "Ours",
                "Ours, CPU",
                "Growth, bare",
                "Growth, ours",
                "Target",
            ],
            rows(&|point| scaling(point, results)),
        ),
        table("Start and memory", &["Figure", "Intel", "Ours", "Target"], rows(&start_and_memory)),
    ]
    .into_iter()
    .flatten()
    .collect::<Vec<_>>()
    .join("\n")
}

fn verdict(target: &str, met: bool) -> String {
    format!("{target}: {}", if met { "met" } else { "MISSED" })
}

fn wall_time(result: &Measured) -> Option<Row> {
    let Goal::Ratio(target) = result.workload.goal else { return None };
    Some(costs(result, WALL, Some(target)))
}

fn cpu_time(result: &Measured) -> Option<Row> {
    let Goal::Ratio(_) = result.workload.goal else { return None };
    Some(costs(result, CPU, result.workload.work.launches_kernels().then_some(CPU_RATIO)))
}

fn costs(result: &Measured, figure: Figure, target: Option<f64>) -> Row {
    let added = |tracer| result.added(tracer, figure).to_string();
    let shown = |ratio: Option<f64>| ratio.map_or("lost in noise".into(), |it| format!("{it:.1}"));
    let has_bare = result.samples.contains_key(&Tracer::Bare);
    let ratio = result.ratio(Tracer::Ours, figure);
    vec![
        result.workload.title.clone(),
        result.total(Tracer::None, figure).to_string(),
        added(Tracer::Empty),
        if has_bare { added(Tracer::Bare) } else { String::new() },
        added(Tracer::Intel),
        added(Tracer::Ours),
        if has_bare { shown(result.ratio(Tracer::Bare, figure)) } else { String::new() },
        shown(ratio),
        target.zip(ratio).map_or(String::new(), |(target, ratio)| {
            verdict(&format!("≥ {target}"), ratio >= target)
        }),
    ]
}

fn idle(result: &Measured) -> Option<Row> {
    let Goal::NoCost = result.workload.goal else { return None };
    let (untraced, ours) = (result.total(Tracer::None, WALL), result.added(Tracer::Ours, WALL));
    Some(vec![
        result.workload.title.clone(),
        untraced.to_string(),
        result.added(Tracer::Intel, WALL).to_string(),
        ours.to_string(),
        verdict("not measurable", ours.median <= ours.spread.max(NOISE * untraced.median)),
    ])
}

fn scaling(point: &Measured, results: &[Measured]) -> Option<Row> {
    let Goal::Flat(curve, load) = point.workload.goal else { return None };
    let reference = results.iter().find(|other| {
        matches!(other.workload.goal, Goal::Flat(name, _) if name == curve)
            && other.workload.work.batch() == USUAL_IN_FLIGHT
    });
    let [bare, ours] = [Tracer::Bare, Tracer::Ours].map(|tracer| {
        reference.map(|other| point.added(tracer, WALL).median / other.added(tracer, WALL).median)
    });
    Some(vec![
        format!("{curve}: {}", grouped(load as f64)),
        point.total(Tracer::None, WALL).to_string(),
        point.added(Tracer::Bare, WALL).to_string(),
        point.added(Tracer::Ours, WALL).to_string(),
        point.added(Tracer::Ours, CPU).to_string(),
        bare.map_or(String::new(), |growth| format!("{growth:.2}")),
        ours.map_or(String::new(), |growth| format!("{growth:.2}")),
        ours.map_or(String::new(), |f| verdict(&format!("≤ {FLATNESS}"), f <= FLATNESS)),
    ])
}

fn start_and_memory(result: &Measured) -> Option<Row> {
    let title = &result.workload.title;
    match result.workload.goal {
        Goal::QuickEnable => {
            let microseconds = |tracer| result.total(tracer, |sample| sample.enable_ns / 1e3);
            let (intel, ours) = (microseconds(Tracer::Intel), microseconds(Tracer::Ours));
            let verdict = verdict("below Intel's", ours.median < intel.median);
            Some(vec![format!("{title}, in µs"), intel.to_string(), ours.to_string(), verdict])
        }
        Goal::FlatMemory => {
            let growth = result.total(Tracer::Ours, |sample| sample.growth_bytes / 1e6).median;
            let verdict = verdict(&format!("< {MEMORY_GROWTH_MB}"), growth < MEMORY_GROWTH_MB);
            Some(vec![format!("{title}, in MB"), "not run".into(), format!("{growth:.1}"), verdict])
        }
        _ => None,
    }
}

/// Padded, so that it reads well in a terminal too.
fn table(caption: &str, headings: &[&str], mut rows: Vec<Row>) -> Option<String> {
    if rows.is_empty() {
        return None;
    }
    rows.insert(0, headings.iter().map(|&heading| heading.to_owned()).collect());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..headings.len()).filter_map(width).collect();
    let rule = |(column, &width): (usize, &usize)| match column {
        0 => "-".repeat(width),
        _ => "-".repeat(width - 1) + ":",
    };
    rows.insert(1, widths.iter().enumerate().map(rule).collect());
    let line = |row: &Row| {
        let pad = |(column, (cell, &width)): (usize, (&String, &usize))| match column {
            0 => format!("{cell:<width$}"),
            _ => format!("{cell:>width$}"),
        };
        let cells: Vec<_> = row.iter().zip(&widths).enumerate().map(pad).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    Some(format!("{caption}:\n\n{}", rows.iter().map(line).collect::<String>()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Sample, workloads};

    fn measured(name: &str, nanoseconds: [f64; 5]) -> Measured {
        let samples = nanoseconds.map(|wall_ns| vec![Sample { wall_ns, ..Sample::default() }]);
        let samples = Tracer::ALL.into_iter().zip(samples).collect();
        Measured { workload: workloads::named(name).unwrap(), samples }
    }

    #[test]
    fn a_ratio_is_of_added_times_and_is_held_against_its_target() {
        let end = |ours| {
            let row = wall_time(&measured("launch-no-event", [100.0, 200.0, 300.0, 2100.0, ours]));
            row.unwrap()[6..].join(" ")
        };
        assert_eq!(end(500.0), "10.0 5.0 ≥ 5: met");
        assert_eq!(end(600.0), "10.0 4.0 ≥ 5: MISSED");
        assert_eq!(end(90.0), "10.0 lost in noise ");
    }

    #[test]
    fn a_curve_is_held_against_its_own_reference_point() {
        let point = |(name, ours)| measured(name, [100.0, 0.0, 200.0, 0.0, ours]);
        let results =
            [("flat-in-flight-100", 1100.0), ("flat-lists-10", 300.0), ("flat-lists-1000", 500.0)];
        let results = results.map(point);
        assert_eq!(scaling(&results[2], &results).unwrap()[5..], ["1.00", "2.00", "≤ 1.5: MISSED"]);
    }
}
