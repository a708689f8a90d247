//! Medians and their spread.

use crate::rounds::Measured;
use crate::workloads::{Device, Goal, Views};
use crate::{Sample, Tracer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub median: f64,
    /// Half the distance between the quartiles.
    pub spread: f64,
}

impl Estimate {
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = values.collect();
        values.sort_by(f64::total_cmp);
        let quantile = |fraction: f64| {
            let place = fraction * (values.len() - 1) as f64;
            let (below, above) = (values[place.floor() as usize], values[place.ceil() as usize]);
            below + (above - below) * place.fract()
        };
        Self { median: quantile(0.5), spread: (quantile(0.75) - quantile(0.25)) / 2.0 }
    }
}

/// Rounded, with commas between the thousands.
pub fn grouped(value: f64) -> String {
    match value.round() as i64 {
        whole @ -999..=999 => whole.to_string(),
        whole => format!("{},{:03}", grouped((whole / 1000) as f64), whole.abs() % 1000),
    }
}

pub type Figure = fn(&Sample) -> f64;
pub const WALL: Figure = |sample| sample.wall_ns;
pub const THREAD: Figure = |sample| sample.thread_ns;
pub const OTHERS: Figure = |sample| sample.others_ns;
pub const CPU: Figure = |sample| sample.thread_ns + sample.others_ns;

/// Nanoseconds as microseconds, to three digits or to the nanosecond.
pub fn microseconds(nanoseconds: f64) -> String {
    let value = nanoseconds / 1e3;
    match value.abs() {
        ..0.1 => format!("{value:.3}"),
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => grouped(value),
    }
}

impl Measured {
    pub(super) fn total(&self, tracer: Tracer, figure: Figure) -> Estimate {
        Estimate::of(self.samples[&tracer].iter().map(figure))
    }

    pub(super) fn added(&self, tracer: Tracer, figure: Figure) -> Estimate {
        self.difference(tracer, Tracer::None, figure)
    }

    /// Turn by turn.
    pub(super) fn difference(&self, tracer: Tracer, base: Tracer, figure: Figure) -> Estimate {
        let pairs = self.samples[&tracer].iter().zip(&self.samples[&base]);
        Estimate::of(pairs.map(|(sample, base)| figure(sample) - figure(base)))
    }

    /// Traced over untraced, turn by turn.
    pub(super) fn slowdown(&self, tracer: Tracer, figure: Figure) -> Estimate {
        let pairs = self.samples[&tracer].iter().zip(&self.samples[&Tracer::None]);
        Estimate::of(pairs.map(|(traced, untraced)| figure(traced) / figure(untraced)))
    }

    /// The time that the workload is judged by.
    pub(super) fn time(&self) -> Figure {
        match (self.workload.device, self.workload.goal, self.workload.views) {
            // A thread that waits for another's lock takes no CPU time.
            (Device::Software, Goal::Ratio(..), _) => WALL,
            // Enabling and flushing may wait for another thread's work.
            (_, _, Views::SecondProfile) => CPU,
            _ => THREAD,
        }
    }

    /// Intel's added time over ours. There is none if noise swallowed either.
    pub(super) fn ratio(&self) -> Option<f64> {
        let [intel, ours] =
            [Tracer::Intel, Tracer::Ours].map(|t| self.added(t, self.time()).median);
        (intel > 0.0 && ours > 0.0).then_some(intel / ours)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_moves_neither_median_nor_spread() {
        let estimate = Estimate::of([30.0, 9000.0, 10.0, 40.0, 20.0].into_iter());
        assert_eq!(estimate, Estimate { median: 30.0, spread: 10.0 });
        assert_eq!(Estimate::of([1.0, 3.0].into_iter()), Estimate { median: 2.0, spread: 0.5 });
    }

    #[test]
    fn thousands_are_grouped() {
        let values = [-0.2, 999.6, -1_020.0, 1_002_003.0];
        assert_eq!(values.map(grouped), ["0", "1,000", "-1,020", "1,002,003"]);
    }
}
