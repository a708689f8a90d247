//! Medians and their spread.

use crate::rounds::Measured;
use crate::{Sample, Tracer};
use std::fmt;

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

impl fmt::Display for Estimate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} ± {}", grouped(self.median), grouped(self.spread))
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
pub const CPU: Figure = |sample| sample.cpu_ns;

impl Measured {
    pub(super) fn total(&self, tracer: Tracer, figure: Figure) -> Estimate {
        Estimate::of(self.samples[&tracer].iter().map(figure))
    }

    /// Traced minus untraced, round by round.
    pub(super) fn added(&self, tracer: Tracer, figure: Figure) -> Estimate {
        let pairs = self.samples[&tracer].iter().zip(&self.samples[&Tracer::None]);
        Estimate::of(pairs.map(|(traced, untraced)| figure(traced) - figure(untraced)))
    }

    /// Intel's added time over this tracer's. There is none if noise swallowed either.
    pub(super) fn ratio(&self, tracer: Tracer, figure: Figure) -> Option<f64> {
        let [intel, other] = [Tracer::Intel, tracer].map(|t| self.added(t, figure).median);
        (intel > 0.0 && other > 0.0).then_some(intel / other)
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
