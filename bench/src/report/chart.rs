//! A bar chart of the added wall time.

use super::statistics::{WALL, grouped};
use crate::Tracer;
use crate::rounds::Measured;
use crate::workloads::Goal;

const BARS: [(Tracer, &str, &str); 4] = [
    (Tracer::Intel, "Intel's PTI 1.2.0", "#c8702a"),
    (Tracer::Ours, "pti-rs", "#1f6fb5"),
    (Tracer::Bare, "Bare timer", "#6b757e"),
    (Tracer::Empty, "Empty tracer", "#b9c0c6"),
];
const WIDTH: usize = 820;
const LEFT: usize = 280;
const LONGEST_BAR: f64 = 450.0;
const TOP: usize = 66;
const BAR_HEIGHT: usize = 13;
const ROW_HEIGHT: usize = 66;

/// The workloads differ a thousandfold, so each has its own scale.
pub fn svg(results: &[Measured]) -> String {
    let is_charted = |result: &&Measured| matches!(result.workload.goal, Goal::Ratio(_));
    let rows: Vec<_> = results.iter().filter(is_charted).collect();
    let height = TOP + rows.len() * ROW_HEIGHT;
    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12" fill="#222">"##
        ),
        rectangle(0, 0, WIDTH, height, "#fff"),
        r#"<text x="16" y="24" font-size="15" font-weight="bold">Wall time added to each operation (each workload on its own scale)</text>"#.into(),
    ];
    for (place, (_, name, colour)) in BARS.into_iter().enumerate() {
        let x = LEFT + place * 130;
        lines.extend([rectangle(x, 39, 12, 12, colour), text(x + 18, 49, "start", name)]);
    }
    for (row, result) in rows.into_iter().enumerate() {
        let top = TOP + row * ROW_HEIGHT;
        lines.push(text(LEFT - 10, top + 29, "end", &result.workload.title));
        let bars = BARS.into_iter().filter(|(tracer, ..)| result.samples.contains_key(tracer));
        let bars = bars.map(|(tracer, _, colour)| (result.added(tracer, WALL).median, colour));
        let scale = LONGEST_BAR / bars.clone().map(|(cost, _)| cost).fold(1.0, f64::max);
        for (place, (cost, colour)) in bars.enumerate() {
            let (y, length) = (top + place * BAR_HEIGHT, (cost * scale).ceil() as usize);
            lines.push(rectangle(LEFT, y, length, BAR_HEIGHT - 1, colour));
            lines.push(text(LEFT + length + 5, y + 10, "start", &format!("{} ns", grouped(cost))));
        }
    }
    lines.join("\n") + "\n</svg>\n"
}

fn rectangle(x: usize, y: usize, width: usize, height: usize, colour: &str) -> String {
    format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{colour}"/>"#)
}

fn text(x: usize, y: usize, anchor: &str, words: &str) -> String {
    format!(r#"<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>"#)
}
