//! Draws a trace twice: all its work on the device, and the launches of one round from close up.

use super::trace::{Event, Trace};
use anyhow::{Context, Result};
use std::ops::Range;
use svg::node::element::{Group, Marker, Path, Rectangle, Text};
use svg::{Document, Node};

const WIDTH: f64 = 900.0;
/// Where the time axis lies. The names of the tracks stand to its left.
const PLOT: Range<f64> = 186.0..WIDTH - 16.0;
const BAR: f64 = 22.0;
/// More than the mean letter of any common sans-serif font.
const LETTER: f64 = 6.4;

const INK: &str = "#24292f";
const FAINT: &str = "#6e7781";
const RULE: &str = "#e1e4e8";
const ZOOM: &str = "#fff8dc";
const ZOOM_EDGE: &str = "#e3b341";

/// Each category of slice: its name in the legend, its colour, and that of its text.
const STYLES: [(&str, &str, &str, &str); 4] = [
    ("driver", "call", "#4c9a6a", "#fff"),
    ("wait", "wait", "#d0d7de", INK),
    ("copy", "copy", "#d9822b", "#fff"),
    ("kernel", "kernel", "#1f6fb5", "#fff"),
];

/// It is a percentage.
const COUNTER: &str = "GPU 0 ComputeBasic.GPU_BUSY";

pub fn draw(trace: &Trace) -> Result<Document> {
    let (all, round) = windows(trace).context("the trace has no launches between two waits")?;
    let mut whole = Panel::new(trace, all, 34.0);
    whole.tracks(BAR + 6.0);
    whole.counter();
    let mut close = Panel::new(trace, round.clone(), whole.bottom + 46.0);
    close.tracks(BAR + 26.0);
    close.arrows();

    let (from, to) = (whole.x(round.start), whole.x(round.end));
    let funnel = format!(
        "M{from},{} H{to} V{} L{},{} H{} L{from},{} Z",
        whole.top,
        whole.bottom + 18.0,
        PLOT.end,
        close.top,
        PLOT.start,
        whole.bottom + 18.0
    );
    let height = close.bottom + 26.0;
    let head = Marker::new()
        .set("id", "head")
        .set("viewBox", (0, 0, 6, 6))
        .set("refX", 6)
        .set("refY", 3)
        .set("markerWidth", 6)
        .set("markerHeight", 6)
        .set("orient", "auto")
        .add(Path::new().set("d", "M0,0 L6,3 L0,6 Z").set("fill", INK));
    Ok(Document::new()
        .set("viewBox", (0, 0, WIDTH, height))
        .set("width", WIDTH)
        .set("font-family", "Helvetica, Arial, DejaVu Sans, sans-serif")
        .set("font-size", 11)
        .add(head)
        .add(rectangle(0.0..WIDTH, 0.0, height, "#fff").set("rx", 6))
        .add(Path::new().set("d", funnel).set("fill", ZOOM).set("stroke", ZOOM_EDGE))
        .add(legend())
        .add(whole.finish("All rounds"))
        .add(close.finish("The start of one round")))
}

/// From the first launch to the last operation; and from a round's first launch until its last
/// kernel has run for a while. The quickest round is that which other programs disturbed least.
fn windows(trace: &Trace) -> Option<(Range<f64>, Range<f64>)> {
    let operations = || trace.slices().filter(|slice| slice.flow_in);
    let launched = |operation| Some(trace.launch_of(operation)?.ts);
    let waits: Vec<_> = trace.slices().filter(|slice| slice.cat == "wait").collect();
    let starts = waits.windows(2).filter_map(|pair| {
        let round = || operations().filter(|it| (pair[0].end()..pair[1].end()).contains(&it.ts));
        let kernel = round().rfind(|it| it.cat == "kernel")?;
        Some(launched(round().next()?)?..kernel.ts.max(pair[1].ts))
    });
    let length = |times: &Range<f64>| times.end - times.start;
    let quickest = starts.min_by(|a, b| length(a).total_cmp(&length(b)))?;
    let all = launched(operations().next()?)?..operations().next_back()?.end();
    let padded = |times: Range<f64>, before: f64, after: f64| {
        times.start - length(&times) * before..times.end + length(&times) * after
    };
    Some((padded(all, 0.0, 0.005), padded(quickest, 0.01, 0.3)))
}

/// Tracks over one stretch of time.
struct Panel<'a> {
    trace: &'a Trace,
    times: Range<f64>,
    top: f64,
    bottom: f64,
    /// The id and the top of each track.
    rows: Vec<(u32, f64)>,
    content: Group,
}

impl<'a> Panel<'a> {
    fn new(trace: &'a Trace, times: Range<f64>, top: f64) -> Self {
        Self { trace, times, top, bottom: top, rows: Vec::new(), content: Group::new() }
    }

    fn x(&self, time: f64) -> f64 {
        let part = (time - self.times.start) / (self.times.end - self.times.start);
        rounded(PLOT.start + part.clamp(0.0, 1.0) * (PLOT.end - PLOT.start))
    }

    fn shows(&self, slice: &Event) -> bool {
        slice.ts < self.times.end && slice.end() > self.times.start
    }

    /// Gives the new row's top.
    fn row(&mut self, name: &str, pitch: f64) -> f64 {
        let top = self.bottom + if self.bottom == self.top { 4.0 } else { pitch - BAR - 4.0 };
        self.bottom = top + BAR + 4.0;
        self.content.append(text(name, PLOT.start - 10.0, top + 15.0, "end", INK));
        top
    }

    fn tracks(&mut self, pitch: f64) {
        for (id, name) in self.trace.tracks() {
            let styled =
                self.trace.slices().filter(|it| STYLES.iter().any(|style| style.0 == it.cat));
            let slices: Vec<_> = styled.filter(|it| it.tid == id && self.shows(it)).collect();
            let Some(first) = slices.first() else { continue };
            let name = if first.flow_in { name.into() } else { format!("thread {name}") };
            let top = self.row(&name, pitch);
            self.rows.push((id, top));
            slices.into_iter().for_each(|slice| self.slice(slice, top));
        }
    }

    fn slice(&mut self, slice: &Event, top: f64) {
        let Some(&(.., fill, ink)) = STYLES.iter().find(|style| style.0 == slice.cat) else {
            return;
        };
        // Neighbours stay apart, and the shortest stays visible.
        let left = self.x(slice.ts);
        let width = (self.x(slice.end()) - left - 0.6).max(0.8);
        self.content.append(rectangle(left..left + width, top, BAR, fill));
        let call = slice.name.trim_start_matches("zeCommandList").trim_start_matches("Append");
        let fits = |name: &&str| name.len() as f64 * LETTER + 4.0 < width;
        if let Some(name) = [&slice.name, call].into_iter().find(fits) {
            self.content.append(text(name, left + width / 2.0, top + 15.0, "middle", ink));
        }
    }

    /// A value holds until the next, as in Perfetto.
    fn counter(&mut self) {
        let base = self.row("GPU 0 GPU_BUSY, 0 to 100%", BAR + 6.0) + BAR;
        let samples = self.trace.samples(COUNTER).filter(|(time, _)| self.times.contains(time));
        let y = |percent: f64| rounded(base - percent / 100.0 * BAR);
        let steps: String =
            samples.map(|(time, value)| format!(" H{} V{}", self.x(time), y(value))).collect();
        let outline = format!("M{},{base}{steps} V{base} Z", PLOT.start);
        self.content.append(Path::new().set("d", outline).set("fill", "#b9a5e0"));
    }

    fn arrows(&mut self) {
        let top = |slice: &Event| Some(self.rows.iter().find(|row| row.0 == slice.tid)?.1);
        let started = self.trace.slices().filter(|slice| self.times.contains(&slice.ts));
        let curves = started.filter_map(|operation| {
            let launch = self.trace.launch_of(operation)?;
            let (x0, y0) = (self.x(launch.ts + launch.dur / 2.0), top(launch)? + BAR);
            let (x1, y1) = (self.x(operation.ts), top(operation)?);
            Some(format!("M{x0},{y0} C{x0},{} {x1},{} {x1},{y1}", y0 + 14.0, y1 - 22.0))
        });
        for curve in curves.collect::<Vec<_>>() {
            let line = Path::new().set("d", curve).set("fill", "none").set("stroke", INK);
            self.content.append(line.set("marker-end", "url(#head)"));
        }
    }

    /// Adds the title, and a grid that counts from the left edge.
    fn finish(self, title: &str) -> Group {
        let length = self.times.end - self.times.start;
        let steps = (0..).flat_map(|power| [1.0, 2.0, 5.0].map(|step| step * 10f64.powi(power)));
        let step = steps.into_iter().find(|step| length / step < 9.0).expect("they never end");
        let (scale, unit) = if step < 1000.0 { (1.0, "µs") } else { (1000.0, "ms") };
        let mut panel = Group::new();
        for time in (0..=(length / step) as u32).map(|tick| f64::from(tick) * step) {
            let x = self.x(self.times.start + time);
            panel.append(rectangle(x..x + 1.0, self.top, self.bottom - self.top, RULE));
            let anchor = if x > PLOT.end - 10.0 { "end" } else { "middle" };
            let label = format!("{} {unit}", time / scale);
            panel.append(text(&label, x, self.bottom + 13.0, anchor, FAINT));
        }
        let title = text(title, 16.0, self.top - 10.0, "start", INK);
        panel.add(title.set("font-weight", "bold").set("font-size", 12)).add(self.content)
    }
}

fn legend() -> Group {
    let mut legend = Group::new();
    for (place, (_, name, fill, _)) in (0..).zip(STYLES) {
        let x = PLOT.end - 250.0 + f64::from(place) * 66.0;
        legend.append(rectangle(x..x + 10.0, 15.0, 10.0, fill));
        legend.append(text(name, x + 15.0, 24.0, "start", INK));
    }
    legend
}

fn rectangle(x: Range<f64>, top: f64, height: f64, fill: &str) -> Rectangle {
    let shape = Rectangle::new().set("x", x.start).set("width", rounded(x.end - x.start));
    shape.set("y", top).set("height", height).set("fill", fill)
}

fn text(words: &str, x: f64, y: f64, anchor: &str, fill: &str) -> Text {
    Text::new(words).set("x", rounded(x)).set("y", y).set("text-anchor", anchor).set("fill", fill)
}

fn rounded(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0
}
